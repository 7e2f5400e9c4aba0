/** Paths from a signer's certificate to a configured root (RFC 5280, section 6). Revocation is not checked. */
import { X509Certificate } from 'node:crypto';
import * as asn1js from 'asn1js';
import * as pkijs from 'pkijs';
import { sha256 } from '#crypto';
import { certificatesIn } from './pem.ts';

/** pkijs follows issuers without looking out for circles. */
const MOST_ISSUER_SEARCHES = 32;
/** `digitalSignature` and `nonRepudiation`, in the first byte of a key usage. */
const MAY_SIGN = 0xc0;
const CODE_SIGNING = '1.3.6.1.5.5.7.3.3';
const ANY_PURPOSE = '2.5.29.37.0';

/** Why a time stamp, or a signer's certificate, is not to be believed. */
export class SignatureFault extends Error {}

export interface KnownCertificate {
  /** The SHA-256 of its bytes. */
  id: string;
  native: X509Certificate;
  parsed: pkijs.Certificate;
}

export function extensionOf({ extensions = [] }: pkijs.Certificate, id: string): pkijs.Extension | undefined {
  return extensions.find(({ extnID }) => extnID === id);
}

export function parseCertificate(der: Uint8Array): KnownCertificate {
  return { id: sha256(der), native: new X509Certificate(der), parsed: pkijs.Certificate.fromBER(new Uint8Array(der)) };
}

export function subjectOf({ native }: KnownCertificate): string {
  return (native.subject ?? '').split('\n').join(', ');
}

/** RFC 5280, section 4.2.1.3. */
export function maySign(certificate: pkijs.Certificate): boolean {
  const usage: unknown = extensionOf(certificate, pkijs.id_KeyUsage)?.parsedValue;
  return !(usage instanceof asn1js.BitString) || ((usage.valueBlock.valueHexView[0] ?? 0) & MAY_SIGN) !== 0;
}

/** The extended key usages; undefined if the certificate is not limited to any. */
export function purposesOf(certificate: pkijs.Certificate): string[] | undefined {
  const extension = extensionOf(certificate, pkijs.id_ExtKeyUsage);
  return extension && (extension.parsedValue instanceof pkijs.ExtKeyUsage ? extension.parsedValue.keyPurposes : []);
}

/** RFC 5280, section 4.2.1.12: a web server's certificate from the same root signs no skill. */
export function maySignCode(certificate: pkijs.Certificate): boolean {
  const purposes = purposesOf(certificate) ?? [ANY_PURPOSE];
  return maySign(certificate) && (purposes.includes(CODE_SIGNING) || purposes.includes(ANY_PURPOSE));
}

export function refuseSha1(hash: string, use: string): void {
  if (hash === 'SHA-1') throw new SignatureFault(`${use} uses SHA-1, which is refused: collisions can be made for it`);
}

/** The signatures of one signer repeat the same certificates, so each is parsed once and each path is built once. */
export class CertificatePaths {
  readonly configured: KnownCertificate[];
  private readonly roots: KnownCertificate[];
  private readonly known = new Map<string, KnownCertificate>();
  private readonly paths = new Map<string, pkijs.Certificate[]>();

  constructor(ca: string, chain: string | undefined) {
    const read = (pem: string, source: string): KnownCertificate[] =>
      certificatesIn(pem, source).map(({ raw }) => this.certificate(raw));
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
      findIssuer: async (certificate) => {
        const child = [signer, ...candidates].find(({ parsed }) => parsed === certificate)?.native;
        if (!child || ++searches > MOST_ISSUER_SEARCHES) return [];
        const issuers = candidates.filter(
          ({ parsed, native }) =>
            isValidAt(parsed, time) && child.checkIssued(native) && child.verify(native.publicKey),
        );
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
