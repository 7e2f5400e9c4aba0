/** Compares two versions of a file, line by line. */
import { diffArrays } from 'diff/lib/diff/array.js';
import { exactText, plainText } from '../base/bytes.ts';
import { LIMITS } from '../base/limits.ts';
import type { LineEdit } from '../chain/write-details.ts';
import { canonicalContent } from './version.ts';

/** Why a version has no lines to show. */
export type NoLines = 'unavailable' | 'binary' | 'too-large';

/** A version's lines, each with its line feed if it has one. */
export type Lines = readonly string[];

/** A stretch of lines that two versions share. Positions count from 0. */
export interface Match {
  before: number;
  after: number;
  length: number;
}

export interface Alignment {
  matches: Match[];
  /** The search took too long, so more lines may be shared than `matches` says. */
  rough: boolean;
}

export interface DiffLine {
  mark: ' ' | '+' | '-';
  /** Without its line feed. It is someone else's text: pass it through `visible`. */
  text: string;
  /** Its number in the later version or, if it was removed, in the earlier. */
  number: number;
  /** The file ends here, with no line feed. */
  unterminated?: true;
}

export interface Hunk {
  /** As in a unified diff: `@@ -1,3 +1,4 @@`. */
  header: string;
  lines: DiffLine[];
}

/** An event holds the positions of at most so many edits. Past that it has none. */
export const MOST_EDITS = 2000;

const CONTEXT = 3;
/** The search is quadratic in the number of edits. */
const PATIENCE_MS = 1000;

/** An agent reads a file that has a stray NUL or a stray bad byte, so one of those alone does not make it binary. */
export function linesOf(path: string, bytes: Uint8Array): Lines | NoLines {
  if (bytes.length > LIMITS.comparedBytes) return 'too-large';
  const content = canonicalContent(path, bytes);
  const exact = exactText(content);
  if (exact === undefined && content.includes(0)) return 'binary';
  const text = exact ?? plainText(content);
  const lines: string[] = [];
  for (let start = 0, end = 0; start < text.length; start = end) {
    end = text.indexOf('\n', start) + 1 || text.length;
    if (lines.push(text.slice(start, end)) > LIMITS.comparedLines) return 'too-large';
  }
  return lines;
}

export function withoutLineFeed(line: string): string {
  return line.endsWith('\n') ? line.slice(0, -1) : line;
}

export function align(before: Lines, after: Lines, patienceMs: number = PATIENCE_MS): Alignment {
  const shorter = Math.min(before.length, after.length);
  let head = 0;
  while (head < shorter && before[head] === after[head]) head++;
  let tail = 0;
  while (head + tail < shorter && before[before.length - 1 - tail] === after[after.length - 1 - tail]) tail++;

  // A line that only one side has cannot match, and leaving those out makes a rewrite quick to compare.
  const [earlier, later] = [before.slice(head, before.length - tail), after.slice(head, after.length - tail)];
  const sharedWith = (lines: Lines, others: ReadonlySet<string>): number[] =>
    lines.flatMap((line, index) => (others.has(line) ? head + index : []));
  const [left, right] = [sharedWith(earlier, new Set(later)), sharedWith(later, new Set(earlier))];
  const comparator = (a: number, b: number): boolean => before[a] === after[b];
  const changes = left.length > 0 ? diffArrays(left, right, { comparator, timeout: patienceMs }) : [];

  const matches: Match[] = [{ before: 0, after: 0, length: head }];
  let [onLeft, onRight] = [0, 0];
  for (const { added, removed, count } of changes ?? []) {
    for (let offset = 0; !added && !removed && offset < count; offset++)
      extend(matches, left[onLeft + offset] ?? 0, right[onRight + offset] ?? 0);
    if (!added) onLeft += count;
    if (!removed) onRight += count;
  }
  matches.push({ before: before.length - tail, after: after.length - tail, length: tail });
  return { matches, rough: changes === undefined };
}

function extend(matches: Match[], before: number, after: number): void {
  const last = matches.at(-1);
  if (last && last.before + last.length === before && last.after + last.length === after) last.length++;
  else matches.push({ before, after, length: 1 });
}

/** Which lines changed, by position; undefined if the search took too long. A last line is the same line once another follows it. */
export function lineEdits(before: Lines, after: Lines, patienceMs?: number): LineEdit[] | undefined {
  const ended = (lines: Lines): Lines =>
    lines.at(-1)?.endsWith('\n') === false ? lines.with(-1, `${lines.at(-1)}\n`) : lines;
  const { matches, rough } = align(ended(before), ended(after), patienceMs);
  const edits: LineEdit[] = [];
  let [from, to] = [0, 0];
  for (const match of matches) {
    if (match.before > from || match.after > to) edits.push([from, match.before - from, match.after - to]);
    [from, to] = [match.before + match.length, match.after + match.length];
  }
  return rough ? undefined : edits;
}

/** Gives for a line of the later version its position in the earlier; undefined if these edits added it. */
export function positionsBefore(edits: readonly LineEdit[]): (after: number) => number | undefined {
  let grown = 0;
  const spans = edits.map(([at, removed, added]) => {
    const start = at + grown;
    grown += added - removed;
    return { start, end: start + added, grown };
  });
  return (after) => {
    let [low, high] = [0, spans.length];
    while (low < high) {
      const middle = (low + high) >> 1;
      if ((spans[middle]?.start ?? 0) <= after) low = middle + 1;
      else high = middle;
    }
    const span = spans[low - 1];
    return !span ? after : after < span.end ? undefined : after - span.grown;
  };
}

/** The changes, each with up to `context` shared lines around it. */
export function hunksOf(before: Lines, after: Lines, context: number = CONTEXT): Hunk[] {
  const hunks: Hunk[] = [];
  const at = { before: 0, after: 0 };
  let start = { ...at };
  let lines: DiffLine[] = [];
  const take = (mark: DiffLine['mark'], count: number): void => {
    for (let taken = 0; taken < count; taken++) {
      if (mark !== '+') at.before++;
      if (mark !== '-') at.after++;
      const number = mark === '-' ? at.before : at.after;
      const line = (mark === '-' ? before : after)[number - 1] ?? '';
      lines.push({ mark, text: withoutLineFeed(line), number, ...(!line.endsWith('\n') && { unterminated: true }) });
    }
  };
  const { matches } = align(before, after);
  for (const match of matches) {
    take('-', match.before - at.before);
    take('+', match.after - at.after);
    const trailing = lines.length > 0 ? Math.min(context, match.length) : 0;
    const isLast = match === matches.at(-1);
    const leading = isLast ? 0 : Math.min(context, match.length - trailing);
    const skipped = match.length - trailing - leading;
    take(' ', trailing);
    if (skipped > 0 || isLast) {
      const header = `@@ -${range(start.before, at.before)} +${range(start.after, at.after)} @@`;
      if (lines.some(({ mark }) => mark !== ' ')) hunks.push({ header, lines });
      at.before += skipped;
      at.after += skipped;
      start = { ...at };
      lines = [];
    }
    take(' ', leading);
  }
  return hunks;
}

/** An empty range is named by the line before it. */
function range(start: number, end: number): string {
  return `${end === start ? start : start + 1},${end - start}`;
}
