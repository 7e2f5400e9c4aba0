/** Follows each line of a version back through its lineage, to the generation that first had it. */
import { align, type Lines, type NoLines } from '../memory/line-diff.ts';
import type { Generation } from './lineage.ts';

export interface Origin<Cause> {
  /** The earliest generation that is known to have the line. */
  generation: Generation<Cause>;
  /** False if what came before it could not be compared, so that the line may be older. */
  certain: boolean;
}

export interface Traced<Cause> {
  origins: Origin<Cause>[];
  /** The versions on the way that could not be compared. */
  gaps: Map<string, NoLines>;
}

/** A line that is still being followed: where it is in the blamed version, and in the generation at hand. */
type Thread = [blamed: number, here: number];

/** After this many comparisons that ran out of time, no more are made. */
const MOST_SETBACKS = 3;

export function traceLines<Cause>(
  from: Generation<Cause>,
  read: (version: string | null) => Lines | NoLines,
  lines: Lines,
): Traced<Cause> {
  const origins: Origin<Cause>[] = new Array(lines.length);
  const gaps = new Map<string, NoLines>();
  const waiting = new Map([[from, { lines, threads: lines.map((_, index): Thread => [index, index]) }]]);
  let setbacks = 0;
  while (waiting.size > 0) {
    const [generation, held] = [...waiting].reduce((a, b) => (a[0].order > b[0].order ? a : b));
    waiting.delete(generation);
    let { threads } = held;
    let certain = true;
    // A parent that cannot be read gives way to its own parents: what they hold is older still.
    const parents = new Set(generation.parents);
    for (const parent of parents) {
      if (threads.length === 0) break;
      if (setbacks === MOST_SETBACKS) {
        certain = false;
        break;
      }
      const earlier = parent.version === generation.version ? held.lines : read(parent.version);
      if (typeof earlier === 'string') {
        certain = false;
        gaps.set(parent.version ?? '', earlier);
        for (const grandparent of parent.parents) parents.add(grandparent);
        continue;
      }
      const { passed, kept, rough } = passBack(threads, earlier, held.lines);
      if (passed.length > 0)
        waiting.set(parent, { lines: earlier, threads: passed.concat(waiting.get(parent)?.threads ?? []) });
      if (rough) setbacks++;
      certain &&= !rough;
      threads = kept;
    }
    for (const [blamed] of threads) origins[blamed] = { generation, certain };
  }
  return { origins, gaps };
}

/** Parts the lines that the earlier version has too from those that it lacks. */
function passBack(
  threads: Thread[],
  earlier: Lines,
  later: Lines,
): { passed: Thread[]; kept: Thread[]; rough: boolean } {
  // A last line is the same line once another follows it.
  const ended = (lines: Lines): Lines =>
    lines.at(-1)?.endsWith('\n') === false ? lines.with(-1, `${lines.at(-1)}\n`) : lines;
  const { matches, rough } = align(ended(earlier), ended(later));
  const was = new Int32Array(later.length).fill(-1);
  for (const { before, after, length } of matches) {
    for (let offset = 0; offset < length; offset++) was[after + offset] = before + offset;
  }
  const passed: Thread[] = [];
  const kept: Thread[] = [];
  for (const thread of threads) {
    const position = was[thread[1]] ?? -1;
    if (position === -1) kept.push(thread);
    else passed.push([thread[0], position]);
  }
  return { passed, kept, rough };
}
