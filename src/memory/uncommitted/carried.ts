/**
 * A stash carries uncommitted writes over a pull or a rebase, and git merges them into what came. The trail takes
 * those writes to have seen what came, so it expects another text. Here the merge is worked out from the writes' changes.
 */

import type { FileHistory, Reaches, Step } from '../history.ts';
import type { Merges, RunTip } from '../runs.ts';
import { isCommitted, type UncommittedWork } from './work.ts';

export interface CarriedRun {
  /** The history without its uncommitted writes. */
  rest: FileHistory;
  /** What the run did, oldest first. Each stands for several writes in a row. */
  changes: Step[];
}

/** The latest unbroken run of the writes that no commit holds and no signature has settled. */
export function carriedRun(history: FileHistory, work: UncommittedWork, reaches: Reaches): CarriedRun | undefined {
  const { signatures, steps } = history.inFull?.() ?? history;
  const isSettled = ({ segment }: Step): boolean => !!segment && signatures.some((it) => reaches(it.segment, segment));
  const open = new Set(steps.filter((step) => !isCommitted(work, step) && !isSettled(step)));
  const run = latestRun([...open]);
  const [first] = run;
  if (!first) return undefined;
  const rest = { signatures, steps: steps.filter((step) => !open.has(step)) };
  const startsAtKnown =
    first.joined ||
    first.carried ||
    signatures.some(({ digest }) => digest === first.before) ||
    rest.steps.some(({ after }) => after === first.before);
  return startsAtKnown ? { rest, changes: changesOf(run) } : undefined;
}

/** A run starts anew at a `carried` step, and after a step back from a stash. A write that goes on from a merge continues it. */
export function latestRun(steps: readonly Step[]): Step[] {
  const start = steps.findLastIndex(({ before, joined, carried }, index) => {
    const previous = steps[index - 1];
    return carried || previous?.stashed || (!joined && previous?.after !== before);
  });
  return steps.slice(Math.max(start, 0));
}

/** Writes that follow each other directly make one change. */
export function changesOf(run: readonly Step[]): Step[] {
  const changes: Step[] = [];
  for (const step of run) {
    const last = changes.at(-1);
    if (last?.after === step.before) changes[changes.length - 1] = { ...step, before: last.before };
    else changes.push(step);
  }
  return changes;
}

/** The merge of the sides with each of the changes made to it, if all of that is clean. */
export function withChanges(sides: readonly RunTip[], changes: readonly Step[], merges: Merges): string | undefined {
  const [first, ...others] = sides;
  if (!first) return undefined;
  if (others.length === 0 && changes.length === 1 && changes[0]?.before === first.version)
    return changes[0].after ?? undefined;
  const changed = changes.map(({ before, after }) => tipAt(after, [tipAt(before)]));
  // Each change is merged from its own start, which is therefore made a version that the sides follow too.
  const starts = changed.flatMap(({ follows }) => follows);
  return merges.combine([{ ...first, follows: [...first.follows, ...starts] }, ...others, ...changed]);
}

export function tipAt(version: string | null, follows: readonly RunTip[] = []): RunTip {
  return { version, follows, builtOn: [] };
}
