import { plural } from '../base/visible.ts';
import { splitLines } from '../chain/lines.ts';
import type { CheckedTrail } from '../check/check.ts';
import { strandedJournals } from '../home/stranded-journals.ts';
import type { Advice } from '../report/report.ts';
import { GRACE_DAYS } from '../workspace/adopt-journals.ts';
import type { Workspace } from '../workspace/workspace.ts';

/** The pending events that wait for a working folder to come back. */
export function strandedEvents(_: Workspace, { store }: CheckedTrail): Advice[] {
  return strandedJournals(store).map(({ path, journal }) => {
    const count = journal.batches().flatMap((batch) => [...splitLines(journal.read(batch))]).length;
    return {
      code: 'stranded-events',
      message: `${path} is gone, and has left ${plural(count, 'pending event')} that will be logged here after ${GRACE_DAYS} days`,
      remedy: 'If it was renamed, run mnema doctor there. Otherwise log them here now: mnema doctor --fix',
    };
  });
}
