/** Paths from a signer's certificate to a configured root (RFC 5280, section 6). Revocation is not checked. */
import * as pkijs from 'pkijs';
import { sha256 } from '#crypto';
import {
  certificatesIn,
  extensionOf,
  isSignedWith,
  type KnownCertificate,
  parseCertificate,
  refuseSha1,
  SignatureFault,
} from './certificates.ts';

/** pkijs follows issuers without looking out for circles. */
const MOST_ISSUER_SEARCHES = 32;

/** The signatures of one signer repeat the same certificates, so each is parsed once and each path is built once. */
export class CertificatePaths {
  readonly configured: KnownCertificate[];
  private readonly roots: KnownCertificate[];
  private readonly known = new Map<string, KnownCertificate>();
  private readonly paths = new Map<string, pkijs.Certificate[]>();

  constructor(ca: string, chain: string | undefined) {
    const read = (pem: string, source: string): KnownCertificate[] =>
      certificatesIn(pem, source).map(({ der }) => this.certificate(der));
    this.roots = read(ca, 'the root');
    this.configured = [...(chain === undefined ? [] : read(chain, 'the chain')), ...this.roots];
  }

  certificate(der: Uint8Array): KnownCertificate {
    const id = sha256(der);
    const certificate = this.known.get(id) ?? parseCertificate(der);
    this.known.set(id, certificate);
    return certificate;
  }

  /** Gives the path. Every certificate on it must have been valid at `time`, whatever has expired since. */
  async check(signer: KnownCertificate, others: readonly KnownCertificate[], time: Date): Promise<pkijs.Certificate[]> {
    const key = [signer, ...others].map(({ id }) => id).join();
    const known = this.paths.get(key);
    if (known?.every((certificate) => isValidAt(certificate, time))) return known;
    const path = await this.build(signer, others, time);
    if (path[0] !== signer.parsed) throw new SignatureFault('its signer has no path of its own to the root');
    if (signer.parsed.extensions?.some(({ critical, parsedValue }) => critical && !parsedValue)) {
      throw new SignatureFault("its signer's certificate has a critical extension that is not known");
    }
    for (const certificate of path.slice(0, -1)) {
      refuseSha1(pkijs.getHashAlgorithm(certificate.signatureAlgorithm), 'a certificate of its chain');
    }
    if (!keepsPathLengths(path)) throw new SignatureFault('its chain is longer than one of its authorities allows');
    this.paths.set(key, path);
    return path;
  }

  private async build(
    signer: KnownCertificate,
    others: readonly KnownCertificate[],
    time: Date,
  ): Promise<pkijs.Certificate[]> {
    if (this.roots.includes(signer)) {
      if (isValidAt(signer.parsed, time)) return [signer.parsed];
      throw new SignatureFault(`its signer's certificate was not valid at ${time.toISOString()}`);
    }
    const candidates = [...new Set([...this.roots, ...others])].filter((it) => it !== signer);
    let searches = 0;
    const engine = new pkijs.CertificateChainValidationEngine({
      trustedCerts: this.roots.map(({ parsed }) => parsed),
      // The engine takes the last for the one to validate.
      certs: [...candidates.filter((it) => !this.roots.includes(it)), signer].map(({ parsed }) => parsed),
      checkDate: time,
      findIssuer: async (child) => {
        if (++searches > MOST_ISSUER_SEARCHES) return [];
        const issuers: KnownCertificate[] = [];
        for (const candidate of candidates) {
          if (isValidAt(candidate.parsed, time) && (await isIssuedBy(child, candidate.parsed))) issuers.push(candidate);
        }
        // Once a root has signed it, a certificate that was also signed across to another root leads nowhere.
        const trusted = issuers.filter((it) => this.roots.includes(it));
        return (trusted.length > 0 ? trusted : issuers).map(({ parsed }) => parsed);
      },
    });
    const { result, resultMessage, certificatePath } = await engine.verify();
    if (result && certificatePath) return certificatePath;
    throw new SignatureFault(`its signer has no valid chain to the root at ${time.toISOString()}: ${resultMessage}`);
  }
}

async function isIssuedBy(child: pkijs.Certificate, issuer: pkijs.Certificate): Promise<boolean> {
  const { signatureAlgorithm, tbsView, signatureValue } = child;
  return child.issuer.isEqual(issuer.subject) && isSignedWith(issuer, signatureAlgorithm, tbsView, signatureValue);
}

function isValidAt({ notBefore, notAfter }: pkijs.Certificate, time: Date): boolean {
  return notBefore.value <= time && time <= notAfter.value;
}

/** RFC 5280, section 4.2.1.9: the limit counts the authorities below, apart from self-issued ones. */
function keepsPathLengths(path: readonly pkijs.Certificate[]): boolean {
  return path.every((certificate, index) => {
    const limit: unknown = extensionOf(certificate, pkijs.id_BasicConstraints)?.parsedValue?.pathLenConstraint;
    const below = path.slice(1, index).filter(({ subject, issuer }) => !subject.isEqual(issuer));
    return typeof limit !== 'number' || below.length <= limit;
  });
}
