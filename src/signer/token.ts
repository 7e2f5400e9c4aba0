import { hmacWith } from '#crypto';
import { ensureSigningKey } from '../home/secrets.ts';

export function tokenSecret(home: string): Promise<Uint8Array> {
  return ensureSigningKey(home, 'signer_tokens');
}

/** A token is tied to the HMAC key in force, so rotating the secret ends it. */
export function requestToken(secret: Uint8Array, project: string, hmac: string): string {
  return hmacWith(secret)(`mnema request token\n${project}\n${hmac}`);
}
