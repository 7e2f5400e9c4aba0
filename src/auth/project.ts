import { sha256 } from '#crypto';
import { type PublicKey, parsePublicKey } from './public-key.ts';

/** What `project.pub` says: the founding project key, and the fingerprint of the founding HMAC key. */
export interface Project {
  /** The SHA-256 of the file. */
  id: string;
  key: PublicKey;
  hmac: string;
  text: string;
}

export function newProject(key: PublicKey, hmac: string): Project {
  const text = `${key.text} mnema-hmac:${hmac}\n`;
  return { id: sha256(text), key, hmac, text };
}

export function parseProject(text: string): Project | undefined {
  const [, keyText = '', hmac] = /^(\S+ \S+) mnema-hmac:([0-9a-f]{64})\n$/.exec(text) ?? [];
  const key = parsePublicKey(keyText);
  return key && hmac ? newProject(key, hmac) : undefined;
}
