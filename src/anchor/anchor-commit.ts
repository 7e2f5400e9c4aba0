/**
 * The one form of an anchor commit. Its message holds the statement and the signer's certificate,
 * and its tree holds the statement as its only file. So the payload shows all that a signature
 * covers, and a signer that checks it can never be made to sign a commit of code.
 */
import { hash } from 'node:crypto';
import {
  type AnchorStatement,
  type NewerStatement,
  parseNewerStatement,
  parseStatement,
  statementText,
} from '../verify/anchors/statement.ts';

/** The SSHSIG namespace in which git looks for a commit's signature. */
export const COMMIT_NAMESPACE = 'git';
export const STATEMENT_FILE = 'anchor.json';
export const AUTHOR = { name: 'mnema', email: 'anchor@mnema.invalid', timezoneOffset: 0 } as const;

const PAYLOAD =
  /^tree ([0-9a-f]{40})\n(?:parent [0-9a-f]{40}\n)?author (mnema <anchor@mnema\.invalid> (\d{1,11}) \+0000)\ncommitter \2\n\nmnema anchor\n\n([^\n]+\n)\nCertificate: ([A-Za-z0-9+/=]+)\n$/;

export interface AnchorCommit {
  statement: AnchorStatement | NewerStatement;
  /** As its file has it. It travels along, so that taking a key out of the trail does not disown its anchors. */
  certificate: string;
  /** By the signer's clock. */
  at: string;
}

export function anchorMessage(statement: AnchorStatement, certificate: string): string {
  return `mnema anchor\n\n${statementText(statement)}\nCertificate: ${Buffer.from(certificate).toString('base64')}\n`;
}

/** `payload` is a commit without its signature. Undefined unless it has exactly the form of an anchor. */
export function readAnchorCommit(payload: string): AnchorCommit | undefined {
  const [, tree, , seconds, text = '', certificate = ''] = PAYLOAD.exec(payload) ?? [];
  const statement = parseStatement(text) ?? parseNewerStatement(text);
  if (!statement || tree !== treeOf(text)) return undefined;
  const at = new Date(1000 * Number(seconds)).toISOString();
  return { statement, certificate: Buffer.from(certificate, 'base64').toString(), at };
}

/** Takes a commit object apart as git does: the `gpgsig` header, whose lines go on after a space, signs the rest. */
export function splitCommit(commit: string): { payload: string; signature: string } {
  const end = commit.indexOf('\n\n') + 1;
  const headers = commit.slice(0, end);
  const [header = '', folded = ''] = /(?<=\n)gpgsig ([^\n]*\n(?: [^\n]*\n)*)/.exec(headers) ?? [];
  return {
    payload: headers.replace(header, '') + commit.slice(end),
    signature: folded.replaceAll('\n ', '\n'),
  };
}

function treeOf(statement: string): string {
  const blob = objectId('blob', Buffer.from(statement));
  return objectId('tree', Buffer.concat([Buffer.from(`100644 ${STATEMENT_FILE}\0`), blob])).toString('hex');
}

function objectId(type: string, content: Buffer): Buffer {
  return hash('sha1', Buffer.concat([Buffer.from(`${type} ${content.length}\0`), content]), 'buffer');
}
