/** The keys that sign skills: ECDSA on the three curves of the format's algorithm registry. */
import { createPublicKey, type KeyObject } from 'node:crypto';
import { sha256 } from '#crypto';
import { MnemaError } from '../base/errors.ts';

const HASHES: Readonly<Record<string, string>> = { prime256v1: 'sha256', secp384r1: 'sha384', secp521r1: 'sha512' };

export const CURVES = 'P-256, P-384 or P-521';

/** The hash that goes with the key's curve; undefined for a key that the format does not allow. */
export function hashFor(key: KeyObject): string | undefined {
  return HASHES[key.asymmetricKeyDetails?.namedCurve ?? ''];
}

export function publicPem(key: KeyObject): string {
  return key.export({ type: 'spki', format: 'pem' }).toString();
}

/** How a signature file names a bare key. */
export function keyHint(key: KeyObject): string {
  return sha256(publicPem(key));
}

/** The public key in PEM text, which may hold a public key, a certificate or a private key. */
export function publicKeyIn(pem: string, source: string): KeyObject {
  const remedy = `Give the publisher's ${CURVES} public key, in PEM form`;
  let key: KeyObject;
  try {
    key = createPublicKey(tidyPem(pem));
  } catch (error) {
    throw new MnemaError('bad-input', `${source} holds no public key`, remedy, error);
  }
  if (hashFor(key)) return key;
  throw new MnemaError('bad-input', `${source} holds a kind of key that cannot sign skills`, remedy);
}

/** OpenSSL refuses PEM text that was indented, or spaced out, when it was pasted. */
export function tidyPem(pem: string): string {
  return pem.replace(/\s*[\r\n]\s*/g, '\n').trim();
}
