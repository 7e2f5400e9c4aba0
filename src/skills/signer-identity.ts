/** Whether a signature is valid, and which trusted publisher made it. */
import { type KeyObject, verify, X509Certificate } from 'node:crypto';
import { once } from '../base/collections.ts';
import { messageOf } from '../base/errors.ts';
import type { Publisher } from '../memory/config.ts';
import type { CertificatePaths } from '../proofs/certificate-paths.ts';
import type { KnownCertificate } from '../proofs/certificates.ts';
import { CURVES, hashFor, keyHint, publicKeyIn } from './keys.ts';
import type { SignatureFile, SignatureProblem } from './signature-file.ts';

export type SignerCheck =
  /** `signer` is the subject of the certificate, or the key's fingerprint. */
  | { state: 'published'; publisher: string; signer: string }
  /** Nothing vouches for `signer`. `bareKey` is set where there is no certificate, so that no root could. */
  | { state: 'untrusted'; problem: string; bareKey?: true }
  /** A trusted root vouches for the signer, but not at this time. */
  | { state: 'unknown'; problem: string; outOfDate: true }
  | SignatureProblem;

const INVALID: SignatureProblem = { state: 'bad', problem: 'the signature is not valid' };
const KEYLESS: SignatureProblem = {
  state: 'unknown',
  problem: "it is a keyless signature, which takes Sigstore's transparency log to check",
};

/** Skills of one publisher repeat the same certificates, so each chain is judged once. */
export class TrustedPublishers {
  private readonly publishers: readonly Publisher[];
  private readonly time: Date;
  private readonly chains = new Map<string, { key?: KeyObject; check: SignerCheck }>();

  constructor(publishers: readonly Publisher[], time: Date) {
    this.publishers = publishers;
    this.time = time;
  }

  async identify(file: SignatureFile): Promise<SignerCheck> {
    const [hinted] = this.keys().filter(({ hint }) => hint === file.keyHint);
    const holder = (hinted ? [hinted] : this.keys()).find(({ key }) => isSignedBy(key, file));
    if (holder) return { state: 'published', publisher: holder.name, signer: `key ${holder.hint.slice(0, 16)}` };
    if (hinted) return INVALID;
    if (file.keyless) return KEYLESS;
    if (file.certificates.length === 0)
      return { state: 'untrusted', problem: 'it is signed with a key that is not trusted', bareKey: true };

    const id = file.certificates.map((der) => der.toString('base64')).join();
    const chain = this.chains.get(id) ?? (await this.judgeChain(file.certificates));
    this.chains.set(id, chain);
    return !chain.key || isSignedBy(chain.key, file) ? chain.check : INVALID;
  }

  private readonly keys = once(() =>
    this.publishers.flatMap(({ name, key: pem }) => {
      const key = pem === undefined ? undefined : publicKeyIn(pem, `the key of publisher ${name}`);
      return key ? { name, key, hint: keyHint(key) } : [];
    }),
  );

  /** The certificate library takes longer to load than most commands take to run. */
  private readonly library = once(async () => {
    const { CertificatePaths } = await import('../proofs/certificate-paths.ts');
    const roots = this.publishers.flatMap(({ name, ca }) =>
      ca === undefined ? [] : { name, paths: new CertificatePaths(ca, undefined) },
    );
    return { ...(await import('../proofs/certificates.ts')), roots };
  });

  /** `key` is the one that the signature must be valid under, for `check` to hold. */
  private async judgeChain(chain: readonly Buffer[]): Promise<{ key?: KeyObject; check: SignerCheck }> {
    const { roots, parseCertificate, maySignCode, subjectOf } = await this.library();
    let leaf: KnownCertificate | undefined;
    let key: KeyObject;
    try {
      [leaf] = chain.map(parseCertificate);
      if (!leaf) return { check: INVALID };
      key = new X509Certificate(leaf.der).publicKey;
    } catch (error) {
      return { check: { state: 'bad', problem: `one of its certificates is damaged (${messageOf(error)})` } };
    }
    const signer = subjectOf(leaf);
    // Sigstore's certificates have no subject, and older bundles hold them in a chain.
    if (signer === '') return { check: KEYLESS };
    if (!hashFor(key)) return { check: { state: 'unknown', problem: `its key is not on ${CURVES}` } };

    let outOfDate: SignerCheck | undefined;
    for (const { name, paths } of roots) {
      const standing = await pathStanding(paths, chain, this.time);
      if (standing === 'none') continue;
      if (!maySignCode(leaf.parsed))
        return { key, check: { state: 'bad', problem: `the certificate of ${signer} is not one for signing` } };
      if (standing === 'valid') return { key, check: { state: 'published', publisher: name, signer } };
      outOfDate = { state: 'unknown', problem: `a certificate of ${signer} ${standing}`, outOfDate: true };
    }
    const problem = `it is signed as ${signer}, and no trusted root or key vouches for that`;
    return { key, check: outOfDate ?? { state: 'untrusted', problem } };
  }
}

function isSignedBy(key: KeyObject, { signed, signatures }: SignatureFile): boolean {
  return signatures.some((signature) => verify(hashFor(key), signed, key, signature));
}

type PathStanding = 'valid' | 'none' | `expired on ${string}` | `is not valid before ${string}`;

/** A chain that leads to the root only at another time is out of date, which is no forgery. */
async function pathStanding(paths: CertificatePaths, chain: readonly Buffer[], time: Date): Promise<PathStanding> {
  const [leaf, ...others] = chain.map((der) => paths.certificate(der));
  if (!leaf) return 'none';
  // The library throws its own errors for certificates that it cannot make sense of. None of those has a path.
  const pathAt = (when: Date) => paths.check(leaf, others, when).catch(() => undefined);
  if (await pathAt(time)) return 'valid';
  // If a path is ever valid, it is so when the youngest of its certificates begins.
  const starts = new Set([leaf, ...others, ...paths.configured].map(({ parsed }) => parsed.notBefore.value.getTime()));
  for (const start of starts) {
    const path = await pathAt(new Date(start));
    if (!path) continue;
    const end = Math.min(...path.map(({ notAfter }) => notAfter.value.getTime()));
    const day = (ms: number): string => new Date(ms).toISOString().slice(0, 10);
    return end < time.getTime() ? `expired on ${day(end)}` : `is not valid before ${day(start)}`;
  }
  return 'none';
}
