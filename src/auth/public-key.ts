import { hex } from '@scure/base';
import { fromBase64, sha256, toBase64 } from '#crypto';
import { sshStrings } from './ssh-wire.ts';

export const KEY_TYPE = 'ssh-ed25519';
const KEY_LENGTH = 32;

export interface PublicKey {
  bytes: Uint8Array;
  /** The key in SSH's wire format (RFC 8709, section 4). */
  blob: Uint8Array;
  /** `ssh-ed25519 AAAA…` */
  text: string;
  /** The SHA-256 of `blob`, in hex. `ssh-keygen -l` shows the same digest in base64. */
  fingerprint: string;
}

export function publicKey(bytes: Uint8Array): PublicKey {
  const blob = sshStrings(KEY_TYPE, bytes);
  return { bytes, blob, text: `${KEY_TYPE} ${toBase64(blob)}`, fingerprint: sha256(blob) };
}

/** Reads exactly what `PublicKey.text` holds. A point of small order is refused: anyone can sign for it. */
export function parsePublicKey(text: string): PublicKey | undefined {
  const encoded = /^ssh-ed25519 ([A-Za-z0-9+/]{68})$/.exec(text)?.[1];
  if (!encoded) return undefined;
  const key = publicKey(fromBase64(encoded).slice(-KEY_LENGTH));
  return key.text === text && isStrong(key.bytes) ? key : undefined;
}

const FIELD = 2n ** 255n - 19n;
const ORDER_EIGHT = 0x7a03ac9277fdc74ec6cc392cfa53202a0f67100d760b3cba4fd84d3d706a17c7n;
/** The y of each of the curve's eight points of small order. A test derives them again. */
const SMALL_ORDER = [0n, 1n, FIELD - 1n, ORDER_EIGHT, FIELD - ORDER_EIGHT];

/** A key is y, least significant byte first, under the sign of x (RFC 8032, section 5.1.2). */
function isStrong(bytes: Uint8Array): boolean {
  const y = BigInt.asUintN(255, BigInt(`0x${hex.encode(bytes.toReversed())}`));
  return y < FIELD && !SMALL_ORDER.includes(y);
}
