/** The primitives on `node:crypto`. `portable.ts` offers the same functions to browsers. */
import { createPrivateKey, createPublicKey, hash, randomBytes, sign, verify } from 'node:crypto';
import { startsOf } from '../base/views.ts';

const BLOCK = 64;
const DIGEST = 32;
/** The DER that precedes an Ed25519 seed in PKCS #8 (RFC 8410, section 7). */
const PKCS8_PREFIX = Buffer.from('302e020100300506032b657004220420', 'hex');

export function sha256(data: Uint8Array | string): string {
  return hash('sha256', data, 'hex');
}

/** Writes the digest into `target`. Going through a string is twice as fast as allocating a Buffer. */
export function sha256Into(data: Uint8Array, target: Uint8Array, offset: number): void {
  const digest = hash('sha256', data, 'binary');
  for (let index = 0; index < DIGEST; index++) target[offset + index] = digest.charCodeAt(index);
}

export function sha512(data: Uint8Array): Uint8Array {
  return hash('sha512', data, 'buffer');
}

/**
 * HMAC-SHA-256 (RFC 2104) under one 32-byte key, in hex. Two one-shot hashes over padded keys that
 * are laid out once cost half of what a `createHmac` object for each line does.
 */
export function hmacWith(key: Uint8Array): (data: Uint8Array | string) => string {
  const padded = (pad: number, room: number): Buffer => {
    const buffer = Buffer.alloc(BLOCK + room);
    for (let index = 0; index < BLOCK; index++) buffer[index] = (key[index] ?? 0) ^ pad;
    return buffer;
  };
  const outer = padded(0x5c, DIGEST);
  let inner = padded(0x36, 4096);
  let startOfInner = startsOf(inner);
  return (data) => {
    const most = typeof data === 'string' ? 3 * data.length : data.length;
    if (BLOCK + most > inner.length) {
      inner = padded(0x36, most);
      startOfInner = startsOf(inner);
    }
    let length = data.length;
    if (typeof data === 'string') length = inner.write(data, BLOCK);
    else inner.set(data, BLOCK);
    sha256Into(startOfInner(BLOCK + length), outer, BLOCK);
    return sha256(outer);
  };
}

export function toBase64(bytes: Uint8Array): string {
  return Buffer.from(bytes).toString('base64');
}

/** Text that `toBase64` cannot have written may throw, or give any bytes. */
export function fromBase64(text: string): Uint8Array {
  return new Uint8Array(Buffer.from(text, 'base64'));
}

export function random(length: number): Uint8Array {
  return randomBytes(length);
}

/** Importing a private key costs several signatures, and a writer signs with one key again and again. */
let lastImported: { der: Buffer; key: ReturnType<typeof createPrivateKey> } | undefined;

function privateKey(seed: Uint8Array): ReturnType<typeof createPrivateKey> {
  const der = Buffer.concat([PKCS8_PREFIX, seed]);
  if (!lastImported?.der.equals(der))
    lastImported = { der, key: createPrivateKey({ key: der, format: 'der', type: 'pkcs8' }) };
  return lastImported.key;
}

export function ed25519PublicKey(seed: Uint8Array): Uint8Array {
  return Buffer.from(createPublicKey(privateKey(seed)).export({ format: 'jwk' }).x ?? '', 'base64url');
}

export function ed25519Sign(seed: Uint8Array, message: Uint8Array): Uint8Array {
  return sign(null, message, privateKey(seed));
}

/** A few keys sign all of a trail's attestations, so each is imported once. */
const publicKeys = new Map<string, ReturnType<typeof createPublicKey>>();
const MOST_PUBLIC_KEYS = 1000;

export function ed25519Verify(publicKey: Uint8Array, message: Uint8Array, signature: Uint8Array): boolean {
  const x = Buffer.from(publicKey).toString('base64url');
  const key = publicKeys.get(x) ?? createPublicKey({ key: { kty: 'OKP', crv: 'Ed25519', x }, format: 'jwk' });
  if (publicKeys.size < MOST_PUBLIC_KEYS) publicKeys.set(x, key);
  return verify(null, message, key, signature);
}
