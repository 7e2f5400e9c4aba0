import type { CheckedTrail } from '../../check/check.ts';
import type { Step } from '../../memory/history.ts';
import type { FileState } from '../../memory/state.ts';

/** Whether this machine logged the writes that lead from an `unreviewed` file's signed version to its present one. */
export function wasWrittenHere(file: FileState, { trail, ledger, store }: CheckedTrail): boolean {
  if (file.local) return true;
  const isSettled = ({ segment }: Step): boolean =>
    segment !== undefined && file.live.length > 0 && file.live.every((it) => ledger.reaches(it.segment, segment));
  const steps = file.history.steps.filter((step) => !isSettled(step));
  const names = new Map(trail.attested.map(({ root, name }) => [root, name]));
  // A step with no segment is in this machine's journal.
  const isOwn = ({ segment }: Step): boolean => segment === undefined || store.copies.has(names.get(segment) ?? '');
  const foreign = new Set(steps.filter((step) => !isOwn(step)).map(({ after }) => after));
  if (foreign.size === 0) return true;

  // Another machine's run may have been discarded. A step of this one that only returns to it does not make it ours.
  const reached = new Set([file.live[0]?.digest ?? null]);
  for (const step of steps)
    if (isOwn(step) && reached.has(step.before) && !foreign.has(step.after)) reached.add(step.after);
  return file.version !== undefined && reached.has(file.version);
}
