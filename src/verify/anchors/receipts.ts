/** The files under `audit/anchors/`: `<id>.json` is a statement, and `<id>.tsr` or `<id>.<tag>.ots` its receipt. */
import { sha256 } from '#crypto';
import { exactText } from '../../base/bytes.ts';
import { groupBy } from '../../base/collections.ts';
import { ANCHORS, AUDIT, NAME_DIGITS } from '../../base/layout.ts';
import { LIMITS } from '../../base/limits.ts';
import { childPath, isUnreadable, type Tree } from '../../base/tree.ts';
import type { Finding } from '../../findings/finding.ts';
import {
  type AnchorStatement,
  type NewerStatement,
  parseNewerStatement,
  parseStatement,
  statementId,
  statementText,
} from './statement.ts';

const FILE = /^[0-9a-f]{16}\.(json|tsr|[0-9a-f]{16}\.ots)$/;

/** The files of one stamp. Nothing about them is verified here. */
export interface ReceiptFiles {
  /** Undefined if it is missing, or is not the one that its name claims. */
  statement?: AnchorStatement;
  /** Set instead, if it is of a newer format. */
  newer?: NewerStatement;
  paths: string[];
}

export type StampFiles = Required<Omit<ReceiptFiles, 'newer'>>;

export function receiptPath(id: string, ending: string): string {
  return `${ANCHORS}/${id}.${ending}`;
}

export function statementFile(statement: AnchorStatement): [path: string, text: string] {
  return [receiptPath(statementId(statement), 'json'), statementText(statement)];
}

export function receiptsIn(tree: Tree): ReceiptFiles[] {
  const groups = groupBy(fileNames(tree), (name) => name.slice(0, NAME_DIGITS));
  const statements = new Map<string, Omit<ReceiptFiles, 'paths'>>();
  const paths = [...groups.keys()].map((id) => receiptPath(id, 'json'));
  for (const [path, file] of tree.read(paths, LIMITS.receiptBytes)) {
    if (isUnreadable(file) || path !== receiptPath(sha256(file.bytes).slice(0, NAME_DIGITS), 'json')) continue;
    const text = exactText(file.bytes) ?? '';
    const statement = parseStatement(text);
    statements.set(path, statement ? { statement } : { newer: parseNewerStatement(text) });
  }
  return [...groups].map(([id, names]) => ({
    ...statements.get(receiptPath(id, 'json')),
    paths: names.map((name) => childPath(ANCHORS, name)),
  }));
}

export interface AnchorReceipt {
  statement: AnchorStatement;
  path: string;
  /** None if the file cannot be read, or is too large. */
  bytes: Uint8Array;
}

/** The receipts of one kind, each with its statement. */
export function* readReceipts(tree: Tree, stamps: readonly StampFiles[], ending: string): Generator<AnchorReceipt> {
  const statements = new Map(
    stamps.flatMap(({ statement, paths }) => paths.filter((it) => it.endsWith(ending)).map((it) => [it, statement])),
  );
  for (const [path, file] of tree.read([...statements.keys()], LIMITS.receiptBytes)) {
    const statement = statements.get(path);
    if (statement) yield { statement, path, bytes: new Uint8Array(isUnreadable(file) ? [] : file.bytes) };
  }
}

export function badReceipt({ path, bytes }: Pick<AnchorReceipt, 'path' | 'bytes'>, problem: string): Finding {
  return { code: 'bad-anchor', problem, where: path, subjects: [`file:${path}:${sha256(bytes)}`] };
}

/** A link in place of the folder is never followed. */
function fileNames(tree: Tree): string[] {
  const entries = tree.list(ANCHORS);
  if (isUnreadable(entries) || entries.length === 0) return [];
  const siblings = tree.list(AUDIT);
  const isFolder =
    !isUnreadable(siblings) &&
    siblings.some(({ name, type }) => type === 'folder' && childPath(AUDIT, name) === ANCHORS);
  return isFolder ? entries.flatMap(({ name }) => (FILE.test(name) ? [name] : [])).sort() : [];
}
