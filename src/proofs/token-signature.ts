/** The CMS signature of a time-stamp token (RFC 5652, section 5.6), and the certificate that it commits to. */
import * as asn1js from 'asn1js';
import * as pkijs from 'pkijs';
import { sameBytes } from '../base/bytes.ts';
import {
  extensionOf,
  isSignedWith,
  type KnownCertificate,
  maySign,
  purposesOf,
  refuseSha1,
  SignatureFault,
} from './certificates.ts';

const CONTENT_TYPE = '1.2.840.113549.1.9.3';
const MESSAGE_DIGEST = '1.2.840.113549.1.9.4';
const SIGNING_CERTIFICATE = '1.2.840.113549.1.9.16.2.12';
const SIGNING_CERTIFICATE_V2 = '1.2.840.113549.1.9.16.2.47';
const RSA_PSS = '1.2.840.113549.1.1.10';
const TIME_STAMPING = '1.3.6.1.5.5.7.3.8';

const HASHES: Readonly<Record<string, string>> = {
  [pkijs.id_sha1]: 'SHA-1',
  [pkijs.id_sha256]: 'SHA-256',
  [pkijs.id_sha384]: 'SHA-384',
  [pkijs.id_sha512]: 'SHA-512',
};

export function strongHash(id: string, use: string): string {
  const name = HASHES[id];
  if (!name) throw new SignatureFault(`${use} uses hash ${id}, not SHA-256, SHA-384 or SHA-512`);
  refuseSha1(name, use);
  return name;
}

export function childrenOf(block: unknown): asn1js.AsnType[] {
  return block instanceof asn1js.Constructed ? block.valueBlock.value : [];
}

function octets(block: unknown): Uint8Array {
  return block instanceof asn1js.OctetString ? block.valueBlock.valueHexView : new Uint8Array();
}

async function hash(name: string, bytes: Uint8Array): Promise<Uint8Array> {
  return new Uint8Array(await crypto.subtle.digest(name, new Uint8Array(bytes)));
}

/** Checks that a certificate among these signed `content` as a time-stamping authority, and gives it. */
export async function checkSigner(
  info: pkijs.SignerInfo,
  content: Uint8Array,
  candidates: readonly KnownCertificate[],
): Promise<KnownCertificate> {
  const digest = strongHash(info.digestAlgorithm.algorithmId, 'its signature');
  const contentType = attribute(info, CONTENT_TYPE);
  if (!(contentType instanceof asn1js.ObjectIdentifier) || contentType.getValue() !== pkijs.id_eContentType_TSTInfo) {
    throw new SignatureFault('what was signed is not marked as a time stamp');
  }
  if (!sameBytes(octets(attribute(info, MESSAGE_DIGEST)), await hash(digest, content))) {
    throw new SignatureFault('its content is not the one that was signed');
  }
  const named = candidates.filter(({ parsed }) => isNamedBy(info, parsed));
  if (named.length === 0) throw new SignatureFault("its signer's certificate is neither in it nor given with --chain");
  const committed = await Promise.all(named.map((it) => isCommittedTo(info, it)));
  const signer = named[committed.indexOf(true)];
  if (!signer) throw new SignatureFault("it has no ESSCertID that names its signer's certificate");
  if (!(await hasValidSignature(info, digest, signer))) throw new SignatureFault('its signature is not valid');
  if (!mayStamp(signer.parsed)) {
    throw new SignatureFault("its signer's certificate does not have time stamping as its one, critical, key usage");
  }
  return signer;
}

/** A signed attribute that stands once and has one value. */
function attribute({ signedAttrs }: pkijs.SignerInfo, type: string): unknown {
  const values = (signedAttrs?.attributes ?? []).flatMap((it) => (it.type === type ? it.values : []));
  if (values.length > 1) throw new SignatureFault(`its signed attribute ${type} stands twice`);
  return values[0];
}

function isNamedBy({ sid }: pkijs.SignerInfo, certificate: pkijs.Certificate): boolean {
  if (sid instanceof pkijs.IssuerAndSerialNumber) {
    return certificate.serialNumber.isEqual(sid.serialNumber) && certificate.issuer.isEqual(sid.issuer);
  }
  const keyId = octets(extensionOf(certificate, pkijs.id_SubjectKeyIdentifier)?.parsedValue);
  return sid instanceof asn1js.Primitive && sameBytes(sid.valueBlock.valueHexView, keyId);
}

/**
 * The first ESSCertID of each version that is there must hold the certificate's hash (RFC 5035,
 * section 5.4). Version 1 is defined with SHA-1, where it only tells certificates apart.
 */
async function isCommittedTo(info: pkijs.SignerInfo, { der }: KnownCertificate): Promise<boolean> {
  const types = [SIGNING_CERTIFICATE, SIGNING_CERTIFICATE_V2].filter((type) => attribute(info, type));
  for (const type of types) {
    const [first, second] = childrenOf(childrenOf(childrenOf(attribute(info, type))[0])[0]);
    const [algorithm] = childrenOf(first);
    const usual = type === SIGNING_CERTIFICATE ? 'SHA-1' : 'SHA-256';
    const name = algorithm instanceof asn1js.ObjectIdentifier ? HASHES[algorithm.getValue()] : usual;
    if (!name || !sameBytes(octets(algorithm ? second : first), await hash(name, der))) return false;
  }
  return types.length > 0;
}

/** `encodedValue` is the signed attributes as they arrived, tagged as the SET that was signed. */
function hasValidSignature(info: pkijs.SignerInfo, digest: string, { parsed }: KnownCertificate): Promise<boolean> {
  const { signatureAlgorithm: algorithm, signedAttrs, signature } = info;
  const signed = new Uint8Array(signedAttrs?.encodedValue ?? new ArrayBuffer(0));
  const pss = algorithm.algorithmId === RSA_PSS && new pkijs.RSASSAPSSParams({ schema: algorithm.algorithmParams });
  const named = pss ? strongHash(pss.hashAlgorithm.algorithmId, 'its signature') : pkijs.getHashAlgorithm(algorithm);
  refuseSha1(named, 'its signature');
  return isSignedWith(parsed, algorithm, signed, signature, named || digest);
}

/** RFC 3161, section 2.3. */
function mayStamp(certificate: pkijs.Certificate): boolean {
  const isCritical = extensionOf(certificate, pkijs.id_ExtKeyUsage)?.critical === true;
  return maySign(certificate) && isCritical && purposesOf(certificate)?.join() === TIME_STAMPING;
}
