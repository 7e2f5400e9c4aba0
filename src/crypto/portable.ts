/** The primitives on the noble libraries, for browsers. A test holds them equal to `node.ts`. */
import * as ed25519 from '@noble/ed25519';
import { hmac } from '@noble/hashes/hmac.js';
import * as sha2 from '@noble/hashes/sha2.js';
import { bytesToHex, concatBytes, randomBytes } from '@noble/hashes/utils.js';
import { base64 } from '@scure/base';
import { sameBytes, utf8 } from '../base/bytes.ts';
import { ed25519Delegate } from './delegate.ts';

ed25519.hashes.sha512 = sha2.sha512;

function asBytes(data: Uint8Array | string): Uint8Array {
  return typeof data === 'string' ? utf8(data) : data;
}

export function sha256(data: Uint8Array | string): string {
  return bytesToHex(sha2.sha256(asBytes(data)));
}

export function sha256Into(data: Uint8Array, target: Uint8Array, offset: number): void {
  target.set(sha2.sha256(data), offset);
}

export function sha512(data: Uint8Array): Uint8Array {
  return sha2.sha512(data);
}

export function hmacWith(key: Uint8Array): (data: Uint8Array | string) => string {
  return (data) => bytesToHex(hmac(sha2.sha256, key, asBytes(data)));
}

export function toBase64(bytes: Uint8Array): string {
  return base64.encode(bytes);
}

export function fromBase64(text: string): Uint8Array {
  return base64.decode(text);
}

export function random(length: number): Uint8Array {
  return randomBytes(length);
}

export function ed25519PublicKey(seed: Uint8Array): Uint8Array {
  return ed25519.getPublicKey(seed);
}

export function ed25519Sign(seed: Uint8Array, message: Uint8Array): Uint8Array {
  return ed25519.sign(message, seed);
}

export function ed25519Verify(publicKey: Uint8Array, message: Uint8Array, signature: Uint8Array): boolean {
  return (ed25519Delegate.verify ?? verifyAsOpenSsl)(publicKey, message, signature);
}

/** RFC 8032, section 5.1.7, without the cofactor. Noble's own `verify` uses it, and so takes signatures that Node refuses. */
function verifyAsOpenSsl(publicKey: Uint8Array, message: Uint8Array, signature: Uint8Array): boolean {
  const { Point } = ed25519;
  const order = Point.CURVE().n;
  const littleEndian = (bytes: Uint8Array): bigint => BigInt(`0x${bytesToHex(Uint8Array.from(bytes).reverse())}`);
  const [r, s] = [signature.subarray(0, 32), littleEndian(signature.subarray(32))];
  const key = pointOf(publicKey);
  if (!key || s >= order) return false;
  const k = littleEndian(sha512(concatBytes(r, publicKey, message))) % order;
  return sameBytes(Point.BASE.multiplyUnsafe(s).subtract(key.multiplyUnsafe(k)).toBytes(), r);
}

function pointOf(bytes: Uint8Array): ed25519.Point | undefined {
  try {
    return ed25519.Point.fromBytes(bytes, true);
  } catch {
    return undefined;
  }
}
