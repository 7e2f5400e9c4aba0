/** The primitives on the noble libraries, for browsers. A test holds them equal to `node.ts`. */
import * as ed25519 from '@noble/ed25519';
import { hmac } from '@noble/hashes/hmac.js';
import * as sha2 from '@noble/hashes/sha2.js';
import { bytesToHex, randomBytes } from '@noble/hashes/utils.js';
import { utf8 } from '../base/bytes.ts';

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
  return ed25519.verify(signature, message, publicKey, { zip215: false });
}
