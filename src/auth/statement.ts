/**
 * A signed statement is one line of JSON, then an SSHSIG signature of that line and its line feed.
 * Attestations, certificates and rotations all take this form, each under its own namespace.
 */
import { sha256 } from '#crypto';
import { utf8 } from '../base/bytes.ts';
import { parseJson } from '../base/json.ts';
import type { PublicKey } from './public-key.ts';
import type { Grounds, Signer } from './signer.ts';
import { verifySignature } from './sshsig.ts';

export interface Statement {
  /** The SHA-256 of the signed line. */
  id: string;
  body: unknown;
  signer: PublicKey;
  namespace: string;
}

export function statementLine(body: object): string {
  return `${JSON.stringify(body)}\n`;
}

export async function signStatement(
  signer: Signer,
  namespace: string,
  body: object,
  grounds?: Grounds,
): Promise<string> {
  const line = statementLine(body);
  return line + (await signer.sign(namespace, utf8(line), grounds));
}

/** The statement, if its signature is valid in one of the namespaces. Nothing is parsed before that. */
export function openStatement(text: string, namespaces: readonly string[]): Statement | undefined {
  const split = text.indexOf('\n') + 1;
  const line = text.slice(0, split);
  for (const namespace of namespaces) {
    const signer = verifySignature(text.slice(split), namespace, utf8(line));
    if (signer) return { id: sha256(line), body: parseJson(line), signer, namespace };
  }
  return undefined;
}
