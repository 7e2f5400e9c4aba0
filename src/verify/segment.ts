/** Judges one segment by itself: its bytes, its attestation, and the key behind that. */
import { type Attestation, attests } from '../auth/attestation.ts';
import type { Certificate } from '../auth/certificate.ts';
import type { Keyring } from '../auth/keyring.ts';
import { attestationPath, NAME_DIGITS, rootOfName, segmentName, segmentPath } from '../base/layout.ts';
import { isUnreadable } from '../base/tree.ts';
import type { Segment } from '../chain/segment.ts';
import type { Contents } from './contents.ts';
import { type Finding, unreadableFinding } from './findings.ts';
import type { Inspection } from './inspect.ts';

/** A segment whose bytes are the ones that a certified key attested. */
export interface SoundSegment extends Segment {
  name: string;
  to: number;
  certificate: Certificate;
  contents: Contents;
  inspection: Inspection;
}

export interface SegmentCheck {
  name: string;
  inspection: Inspection;
  /** What an acceptance of these exact bytes names. */
  subject: string;
  /** Set if a key that counts signed the attestation, whatever became of the segment. */
  authentic?: Attestation;
  /** Whether there is a segment file, sound or not. */
  present: boolean;
  sound?: SoundSegment;
  finding?: Finding;
}

/** The attestation, if it belongs under this name and a key that counts for it signed it. */
export function authenticate(
  name: string,
  attestation: Inspection['attestation'],
  keyring: Keyring,
): { attestation: Attestation; certificate: Certificate } | undefined {
  if (!('root' in attestation) || !belongs(name, attestation, keyring)) return undefined;
  const certificate = keyring.certificateFor(attestation.key, attestation.root);
  return certificate && { attestation, certificate };
}

function belongs(name: string, { project, sort, to, root }: Attestation, keyring: Keyring): boolean {
  return project === keyring.project.id && sort !== 'local' && name === segmentName(to, root);
}

export function checkSegment(name: string, inspection: Inspection, keyring: Keyring): SegmentCheck {
  const { attestation, segment, contents } = inspection;
  const subject = `segment:${name}:${inspection.digest}`;
  const signed = authenticate(name, attestation, keyring);
  const present = !(segment && isUnreadable(segment) && segment.unreadable === 'missing');
  const check = { name, inspection, subject, authentic: signed?.attestation, present };
  const at = { where: segmentPath(name), subjects: [subject] };
  const atAttestation = { ...at, where: attestationPath(name) };
  const fail = (finding: Finding): SegmentCheck => ({ ...check, finding });

  // The links witness reports a segment that has left its attestation behind.
  if (!present && signed) return check;
  if (isUnreadable(attestation) && attestation.unreadable !== 'missing') {
    return fail(unreadableFinding(attestationPath(name), attestation));
  }
  if ('invalid' in attestation || !present) return fail({ code: 'bad-attestation', ...atAttestation });
  if ('newer' in attestation) {
    const newer = {
      code: 'newer-format',
      format: attestation.newer,
      where: at.where,
      subjects: [] as string[],
    } as const;
    return fail(keyring.certificateFor(attestation.key) ? newer : keyFinding(attestation.key, keyring, at));
  }
  if (!segment || isUnreadable(segment)) return fail(unreadableFinding(at.where, segment ?? { unreadable: 'missing' }));
  if ('fault' in segment) {
    return fail(
      segment.fault === 'mac'
        ? { code: 'bad-mac', line: segment.line, ...at }
        : { code: 'altered', fault: segment, ...at },
    );
  }
  if ('root' in attestation && !attests(attestation, segment)) return fail({ code: 'altered', fault: 'root', ...at });
  if (!keyring.certificateFor(segment.key, segment.root)) return fail(keyFinding(segment.key, keyring, at));
  if (!keyring.knowsHmac(segment.hmac)) return fail({ code: 'altered', fault: 'hmac-key', ...at });
  if (isUnreadable(attestation) && rootOfName(name) === segment.root.slice(0, NAME_DIGITS)) {
    return fail({ code: 'unattested', ...at });
  }
  if (!signed || !contents) return fail({ code: 'altered', fault: 'name', ...at });
  const { to } = signed.attestation;
  return { ...check, sound: { ...segment, name, to, certificate: signed.certificate, contents, inspection } };
}

export function keyFinding(key: string, keyring: Keyring, at: Pick<Finding, 'where' | 'subjects'>): Finding {
  const [certificate] = keyring.certificatesOf(key);
  return { code: certificate ? 'revoked-key' : 'untrusted-key', key, actor: certificate?.actor, segments: 1, ...at };
}
