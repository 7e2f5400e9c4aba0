import { addTo, groupBy } from '../base/collections.ts';
import type { Certificate } from './certificate.ts';
import type { Project } from './project.ts';
import type { PublicKey } from './public-key.ts';
import type { Rotation } from './rotation.ts';

/**
 * Who may sign, as it follows from the project key: the line of rotations that starts at it, and
 * the certificates that a key on that line issued.
 */
export class Keyring {
  readonly project: Project;
  /** The rotations in force, oldest first. The line stops where rivals meet. */
  readonly rotations: Rotation[] = [];
  /** Rotations that each claim to end the same project key, with none chosen by name. */
  readonly rivals: Rotation[] = [];
  /** Every rotation that descends from the project key, in force or not, by id. */
  readonly endorsed = new Map<string, Rotation>();
  private readonly issuers: Set<string>;
  private readonly byKey = new Map<string, Certificate[]>();

  /** `chosen` holds the ids of the rotations that the verifier trusts by name. */
  constructor(project: Project, rotations: readonly Rotation[], chosen: readonly string[]) {
    this.project = project;
    const own = new Map(rotations.filter((it) => it.project === project.id).map((it) => [it.id, it]));
    const successors = groupBy(own.values(), (rotation) => rotation.previous);
    const introducedBy = new Map<string, Rotation>();
    this.issuers = new Set([project.key.fingerprint]);
    for (const issuer of this.issuers) {
      for (const rotation of successors.get(issuer) ?? []) {
        this.endorsed.set(rotation.id, rotation);
        if (!this.issuers.has(rotation.key.fingerprint)) introducedBy.set(rotation.key.fingerprint, rotation);
        this.issuers.add(rotation.key.fingerprint);
      }
    }

    // Trusting a rotation trusts those that led to it.
    const preferred = new Set(chosen.map((id) => this.endorsed.get(id)));
    for (const rotation of preferred) preferred.add(rotation && introducedBy.get(rotation.previous));
    for (;;) {
      const all = successors.get(this.current.key.fingerprint) ?? [];
      const named = all.filter((rotation) => preferred.has(rotation));
      const [next, ...others] = named.length > 0 ? named : all;
      if (!next || this.rotations.includes(next)) break;
      if (others.length > 0) {
        this.rivals.push(next, ...others);
        break;
      }
      this.rotations.push(next);
    }
  }

  /** The project key and the HMAC key's fingerprint that are in force. */
  get current(): { key: PublicKey; hmac: string } {
    return this.rotations.at(-1) ?? this.project;
  }

  get certificates(): Certificate[] {
    return [...this.byKey.values()].flat();
  }

  /** Whether one of this project's keys, past or present, issued the certificate. */
  issued(certificate: Certificate): boolean {
    return certificate.project === this.project.id && this.issuers.has(certificate.issuer);
  }

  /** Takes the certificate in, if this project issued it. */
  add(certificate: Certificate): boolean {
    if (!this.issued(certificate)) return false;
    const { fingerprint } = certificate.key;
    if (!this.certificatesOf(fingerprint).some((it) => it.text === certificate.text)) {
      addTo(this.byKey, fingerprint, certificate);
    }
    return true;
  }

  certificatesOf(key: string): readonly Certificate[] {
    return this.byKey.get(key) ?? [];
  }

  knowsHmac(fingerprint: string): boolean {
    return fingerprint === this.project.hmac || [...this.endorsed.values()].some((it) => it.hmac === fingerprint);
  }

  /**
   * Whether a certificate counts for the segment with this root; with no root, for new segments.
   * It must have survived every rotation since it was issued, or else the rotation that retired it
   * must list the segment.
   */
  counts(certificate: Pick<Certificate, 'id' | 'issuer'>, root?: string): boolean {
    if (this.rotations.length === 0) return certificate.issuer === this.project.key.fingerprint;
    const epoch = [this.project, ...this.rotations].findIndex(({ key }) => key.fingerprint === certificate.issuer);
    if (epoch === -1) return false;
    const retiredBy = this.rotations.slice(epoch).find((rotation) => !rotation.survivors.has(certificate.id));
    return !retiredBy || (root !== undefined && (retiredBy.retired.get(certificate.id)?.has(root) ?? false));
  }

  /** The strongest certificate that counts for a key and a segment. */
  certificateFor(key: string, root?: string): Certificate | undefined {
    let first: Certificate | undefined;
    for (const certificate of this.certificatesOf(key)) {
      if (!this.counts(certificate, root)) continue;
      if (certificate.role === 'member') return certificate;
      first ??= certificate;
    }
    return first;
  }
}

/** The same line of rotations, with more certificates. Those that the project did not issue are left out. */
export function keyringWith(
  { project, endorsed, rotations, certificates }: Keyring,
  more: readonly Certificate[],
): Keyring {
  const keyring = new Keyring(
    project,
    [...endorsed.values()],
    rotations.map(({ id }) => id),
  );
  for (const certificate of [...certificates, ...more]) keyring.add(certificate);
  return keyring;
}
