/** The files under `audit/anchors/`: `<id>.json` is a statement, and `<id>.tsr` or `<id>.<tag>.ots` its receipt. */
import { exactText } from '../base/bytes.ts';
import { groupBy } from '../base/collections.ts';
import { ANCHORS, AUDIT, NAME_DIGITS } from '../base/layout.ts';
import { LIMITS } from '../base/limits.ts';
import { childPath, isUnreadable, type Tree } from '../base/tree.ts';
import { type AnchorStatement, parseStatement, statementId } from './statement.ts';

const FILE = /^[0-9a-f]{16}\.(json|tsr|[0-9a-f]{16}\.ots)$/;

/** The files of one stamp. Nothing about them is verified here. */
export interface ReceiptFiles {
  /** Undefined if it is missing, or is not the one that its name claims. */
  statement?: AnchorStatement;
  paths: string[];
}

export function receiptPath(id: string, ending: string): string {
  return `${ANCHORS}/${id}.${ending}`;
}

export function receiptsIn(tree: Tree): ReceiptFiles[] {
  const groups = groupBy(fileNames(tree), (name) => name.slice(0, NAME_DIGITS));
  const statements = new Map<string, AnchorStatement>();
  const paths = [...groups.keys()].map((id) => receiptPath(id, 'json'));
  for (const [path, file] of tree.read(paths, LIMITS.receiptBytes)) {
    const statement = isUnreadable(file) ? undefined : parseStatement(exactText(file.bytes) ?? '');
    if (statement && path === receiptPath(statementId(statement), 'json')) statements.set(path, statement);
  }
  return [...groups].map(([id, names]) => ({
    statement: statements.get(receiptPath(id, 'json')),
    paths: names.map((name) => childPath(ANCHORS, name)),
  }));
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
