/** Facts about added lines that a reviewer should see first. Every test takes linear time, and none needs a model. */
import { exactText, plainText } from '../../base/bytes.ts';
import { addTo, once } from '../../base/collections.ts';
import type { LineEdit } from '../../chain/write-details.ts';
import type { Lines } from '../line-diff.ts';
import { commandsIn, mayChangeCommands } from './commands.ts';
import { commentsIn, mayChangeComments } from './comments.ts';
import { endOfReach, runDownloadsIn } from './downloads.ts';
import { encodedRunsIn } from './encoded.ts';
import { hiddenCharactersIn } from './hidden.ts';
import { FLAGS, type Flag } from './names.ts';
import { realSecretsIn } from './secrets.ts';

export interface FlaggedLine {
  /** Its number in the later version, counted from 1. */
  line: number;
  /** Someone else's text: pass it through `visible`. */
  text: string;
  flags: Flag[];
}

/** Finds the secrets that a project's own `redact` patterns describe. */
export type OwnSecrets = (text: string) => Find[];

/** What a test found. Two finds are the same if they have the same `identity`, which is otherwise their line's text. */
export type Find = readonly [start: number, end: number, identity?: string];

const TEXT_NAME = /(?:\.(?:md|mdc|mdx|markdown|txt|jsonc?|toml|ya?ml|sh|py|[cm]?[jt]s)|rules)$/i;

const TESTS: Record<Flag, (text: string, path: string, own?: OwnSecrets) => Iterable<Find>> = {
  hidden: hiddenCharactersIn,
  'runs-download': runDownloadsIn,
  secret: (text, _, own) => [...realSecretsIn(text), ...(own?.(text) ?? [])].sort((a, b) => a[0] - b[0]),
  comment: commentsIn,
  encoded: encodedRunsIn,
  'new-command': commandsIn,
};

/**
 * The lines of `after` that have a flag which they did not have before, in order. `earlier` gives the versions to
 * compare with: none for a new file. It is called only if `after` has a flagged line at all.
 */
export function flagLines(
  path: string,
  after: Uint8Array,
  earlier: () => readonly Uint8Array[],
  own?: OwnSecrets,
): FlaggedLine[] {
  const scan = scanForFlags(path, after, own);
  return scan.finds.length > 0 ? flaggedSince(scan, earlier()) : [];
}

/** What the tests found in one version. A test that found nothing is left out. */
export interface FlagScan {
  path: string;
  text: string;
  own?: OwnSecrets;
  finds: { flag: Flag; found: ReturnType<typeof flaggedIn> }[];
}

/** The first half of `flagLines`, for a caller that must wait for the earlier versions. */
export function scanForFlags(path: string, bytes: Uint8Array, own?: OwnSecrets): FlagScan {
  const text = textOf(path, bytes);
  const finds = FLAGS.map((flag) => ({ flag, found: flaggedIn(text, TESTS[flag](text, path, own)) }));
  return { path, text, own, finds: finds.filter(({ found }) => found.length > 0) };
}

/** The second half. Only the tests that found something read the `earlier` versions. */
export function flaggedSince({ path, text, own, finds }: FlagScan, earlier: readonly Uint8Array[]): FlaggedLine[] {
  const flagsAt = new Map<number, Flag[]>();
  const before = earlier.map((bytes) => textOf(path, bytes));
  for (const { flag, found } of finds) {
    const known = new Map<string, number>();
    for (const { identity } of before.flatMap((it) => flaggedIn(it, TESTS[flag](it, path, own))))
      known.set(identity, (known.get(identity) ?? 0) + 1);
    for (const { start, identity } of found) {
      const left = known.get(identity) ?? 0;
      if (left > 0) known.set(identity, left - 1);
      else if (flagsAt.get(start)?.at(-1) !== flag) addTo(flagsAt, start, flag);
    }
  }
  let [line, counted] = [1, 0];
  return [...flagsAt]
    .sort((a, b) => a[0] - b[0])
    .map(([start, flags]) => {
      for (; counted < start; line++) counted = endOfLine(text, counted) + 1;
      return { line, text: lineAt(text, start), flags };
    });
}

/** Whether some edits leave a file with exactly the flagged lines that it had. That is much quicker to tell than which they are. */
export function keepsFlaggedLines(
  path: string,
  before: Lines,
  after: Lines,
  edits: readonly LineEdit[],
  own?: OwnSecrets,
): boolean {
  const [[first = 0] = [], [last = 0, removed = 0] = []] = [edits[0], edits.at(-1)];
  const head = endOfReach(before, first, -1);
  const tail = before.length - endOfReach(before, last + removed, 1);
  const near = [before, after].map((lines) => lines.slice(head, lines.length - tail).join(''));
  const whole = once(() => [before, after].map((lines) => lines.join('').replace(/^\ufeff/, '')));
  const changed = [before, after].flatMap((lines) =>
    lines.slice(first, lines.length - (before.length - last - removed)),
  );
  // Two tests must read a file from its start, where they have to read it at all.
  const texts: Partial<Record<Flag, string[]>> = {
    comment: mayChangeComments(before.slice(0, first), changed) ? whole() : [],
    'new-command': mayChangeCommands(path, before, first) ? whole() : [],
  };
  return FLAGS.every((flag) => {
    const [earlier, later] = (texts[flag] ?? near).map((text) =>
      flaggedIn(text, TESTS[flag](text, path, own)).map(({ identity }) => identity),
    );
    return JSON.stringify(earlier) === JSON.stringify(later);
  });
}

/** The flags that any of these lines has, most serious first. */
export function flagsOf(lines: readonly Pick<FlaggedLine, 'flags'>[]): Flag[] {
  return FLAGS.filter((flag) => lines.some(({ flags }) => flags.includes(flag)));
}

/** Binary content has no lines to flag. A file whose name says that it is text cannot escape by holding bad bytes. */
function textOf(path: string, bytes: Uint8Array): string {
  const isBinary = bytes.includes(0) && !TEXT_NAME.test(path) && exactText(bytes) === undefined;
  return isBinary ? '' : plainText(bytes);
}

/** Each line that the finds reach, by its start. `finds` are in order, so that no line is measured twice. */
function flaggedIn(text: string, finds: Iterable<Find>): { start: number; identity: string }[] {
  const lines: { start: number; identity: string }[] = [];
  let [start, end] = [0, -1];
  for (const [from, to, identity] of finds) {
    if (from <= end && identity !== undefined) lines.push({ start, identity });
    for (let at = Math.max(from, end + 1); at < to; at = end + 1) {
      [start, end] = [at === 0 ? 0 : text.lastIndexOf('\n', at - 1) + 1, endOfLine(text, at)];
      const line = lineAt(text, start);
      if (line.trim() !== '' || at === from) lines.push({ start, identity: identity ?? line });
    }
  }
  return lines;
}

function endOfLine(text: string, from: number): number {
  const end = text.indexOf('\n', from);
  return end === -1 ? text.length : end;
}

function lineAt(text: string, start: number): string {
  const end = endOfLine(text, start);
  return text.slice(start, text[end - 1] === '\r' ? end - 1 : end);
}
