/** X.509 certificates (RFC 5280), read with pkijs and checked with WebCrypto, so that a browser can too. */
import { base64 } from '@scure/base';
import * as asn1js from 'asn1js';
import * as pkijs from 'pkijs';
import { ed25519Verify, sha256 } from '#crypto';
import { MnemaError, messageOf } from '../base/errors.ts';

const PEM_BLOCK = /-----BEGIN CERTIFICATE-----([^-]*)-----END CERTIFICATE-----/g;
const ED25519 = '1.3.101.112';
const CODE_SIGNING = '1.3.6.1.5.5.7.3.3';
const ANY_PURPOSE = '2.5.29.37.0';
/** `digitalSignature` and `nonRepudiation`, in the first byte of a key usage. */
const MAY_SIGN = 0xc0;

const NAME_PARTS: Readonly<Record<string, string>> = {
  '2.5.4.3': 'CN',
  '2.5.4.6': 'C',
  '2.5.4.7': 'L',
  '2.5.4.8': 'ST',
  '2.5.4.10': 'O',
  '2.5.4.11': 'OU',
  '2.5.4.13': 'description',
  '1.2.840.113549.1.9.1': 'emailAddress',
};

/** Why a time stamp, or a signer's certificate, is not to be believed. */
export class SignatureFault extends Error {}

export interface KnownCertificate {
  /** The SHA-256 of its bytes. */
  id: string;
  der: Uint8Array;
  parsed: pkijs.Certificate;
}

export function parseCertificate(der: Uint8Array): KnownCertificate {
  return { id: sha256(der), der, parsed: pkijs.Certificate.fromBER(new Uint8Array(der)) };
}

/** The certificates in PEM text (RFC 7468). Whatever else it holds, such as a private key, is left behind. */
export function certificatesIn(pem: string, source: string): KnownCertificate[] {
  try {
    const bodies = [...pem.matchAll(PEM_BLOCK)].map(([, body = '']) => body.replace(/\s/g, ''));
    if (bodies.length === 0) throw new Error('there is no BEGIN CERTIFICATE block');
    return bodies.map((body) => parseCertificate(base64.decode(body)));
  } catch (error) {
    const remedy = 'Give certificates in PEM form. To convert one: openssl x509 -inform DER -in <file>';
    throw new MnemaError('bad-input', `${source} holds no valid certificate: ${messageOf(error)}`, remedy, error);
  }
}

/** As OpenSSL writes it. */
export function certificatePem({ der }: KnownCertificate): string {
  return `-----BEGIN CERTIFICATE-----\n${base64.encode(der).replace(/.{1,64}/g, '$&\n')}-----END CERTIFICATE-----\n`;
}

/** Commas in a value are escaped as RFC 4514 says, so that no value poses as another part. */
export function subjectOf({ parsed }: KnownCertificate): string {
  const part = ({ type, value }: pkijs.AttributeTypeAndValue): string =>
    `${NAME_PARTS[type] ?? type}=${String(value.valueBlock.value).replace(/[\\,]/g, '\\$&')}`;
  return parsed.subject.typesAndValues.map(part).join(', ');
}

export function extensionOf({ extensions = [] }: pkijs.Certificate, id: string): pkijs.Extension | undefined {
  return extensions.find(({ extnID }) => extnID === id);
}

/** Section 4.2.1.3. */
export function maySign(certificate: pkijs.Certificate): boolean {
  const usage: unknown = extensionOf(certificate, pkijs.id_KeyUsage)?.parsedValue;
  return !(usage instanceof asn1js.BitString) || ((usage.valueBlock.valueHexView[0] ?? 0) & MAY_SIGN) !== 0;
}

/** The extended key usages; undefined if the certificate is not limited to any. */
export function purposesOf(certificate: pkijs.Certificate): string[] | undefined {
  const extension = extensionOf(certificate, pkijs.id_ExtKeyUsage);
  return extension && (extension.parsedValue instanceof pkijs.ExtKeyUsage ? extension.parsedValue.keyPurposes : []);
}

/** Section 4.2.1.12: a web server's certificate from the same root signs no skill. */
export function maySignCode(certificate: pkijs.Certificate): boolean {
  const purposes = purposesOf(certificate) ?? [ANY_PURPOSE];
  return maySign(certificate) && (purposes.includes(CODE_SIGNING) || purposes.includes(ANY_PURPOSE));
}

export function refuseSha1(hash: string, use: string): void {
  if (hash === 'SHA-1') throw new SignatureFault(`${use} uses SHA-1, which is refused: collisions can be made for it`);
}

/** Whether the certificate's key made this signature. `hash` is for an algorithm that does not name its own. */
export async function isSignedWith(
  { subjectPublicKeyInfo: key }: pkijs.Certificate,
  algorithm: pkijs.AlgorithmIdentifier,
  signed: Uint8Array,
  signature: asn1js.BitString | asn1js.OctetString,
  hash?: string,
): Promise<boolean> {
  try {
    if (algorithm.algorithmId !== ED25519 || key.algorithm.algorithmId !== ED25519)
      return await pkijs.getCrypto(true).verifyWithPublicKey(new Uint8Array(signed), signature, key, algorithm, hash);
    return ed25519Verify(key.subjectPublicKey.valueBlock.valueHexView, signed, signature.valueBlock.valueHexView);
  } catch {
    // WebCrypto throws for a key that does not suit the algorithm, which is one more way not to have signed.
    return false;
  }
}
