import type { Batch } from '../home/journal.ts';
import type { ProjectStore } from '../home/project-store.ts';
import { firstOf, type SealedRuns, unsealedLines } from '../verify/repeats.ts';

/** A batch without the lines that the trail, or this machine's copy of a segment on any branch, shows as sealed. */
export function linesToSeal(store: ProjectStore, batch: Batch, inTrail?: SealedRuns): Uint8Array {
  const { journal, sealedBatches, copies } = store;
  const inHome: SealedRuns = (first) =>
    (sealedBatches.has(first) ? copies.names() : []).flatMap((name) => {
      const bytes = copies.segment(name);
      return bytes && firstOf(bytes) === first ? [bytes] : [];
    });
  return unsealedLines(journal.read(batch), (first) => [...(inTrail?.(first) ?? []), ...inHome(first)]);
}
