/** Signatures in OpenSSH's SSHSIG form (PROTOCOL.sshsig), for Ed25519 keys over SHA-512. */
import { concatBytes } from '@noble/hashes/utils.js';
import { ed25519Verify, fromBase64, sha512, toBase64 } from '#crypto';
import { utf8 } from '../base/bytes.ts';
import { KEY_TYPE, type PublicKey, publicKey } from './public-key.ts';
import { sshStrings } from './ssh-wire.ts';

const MAGIC = utf8('SSHSIG');
const VERSION = Uint8Array.of(0, 0, 0, 1);
const RESERVED = '';
const HASH = 'sha512';
const ARMORED = /^-----BEGIN SSH SIGNATURE-----\n([A-Za-z0-9+/=\n]{200,600})-----END SSH SIGNATURE-----\n$/;
/** The key's 32 bytes follow the magic, the version, the blob's length, the key type and their own length. */
const KEY_OFFSET = MAGIC.length + VERSION.length + 4 + 4 + KEY_TYPE.length + 4;

/** What the private key actually signs. */
export function signedData(namespace: string, message: Uint8Array): Uint8Array {
  return concatBytes(MAGIC, sshStrings(namespace, RESERVED, HASH, sha512(message)));
}

export function armorSignature(key: PublicKey, namespace: string, signature: Uint8Array): string {
  const fields = sshStrings(key.blob, namespace, RESERVED, HASH, sshStrings(KEY_TYPE, signature));
  const lines = toBase64(concatBytes(MAGIC, VERSION, fields)).replace(/.{1,70}/g, '$&\n');
  return `-----BEGIN SSH SIGNATURE-----\n${lines}-----END SSH SIGNATURE-----\n`;
}

/**
 * The key that made a signature, if it is valid. Whether that key counts is the caller's question.
 * Only the key and the signature vary, so those two are lifted out and the rest must encode back to
 * the very same text: there is one valid spelling, and every byte of it is checked.
 */
export function verifySignature(armored: string, namespace: string, message: Uint8Array): PublicKey | undefined {
  const blob = decode(ARMORED.exec(armored)?.[1]);
  if (!blob) return undefined;
  const key = publicKey(blob.slice(KEY_OFFSET, KEY_OFFSET + 32));
  const signature = blob.slice(-64);
  if (armorSignature(key, namespace, signature) !== armored) return undefined;
  return ed25519Verify(key.bytes, signedData(namespace, message), signature) ? key : undefined;
}

function decode(lines: string | undefined): Uint8Array | undefined {
  try {
    return lines === undefined ? undefined : fromBase64(lines.replaceAll('\n', ''));
  } catch {
    return undefined;
  }
}
