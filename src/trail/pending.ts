import type { HmacKey } from '../chain/event.ts';
import { type LineFault, walkChain } from '../chain/lines.ts';
import { CHECKPOINT } from '../chain/segment.ts';
import type { Batch, Journal } from '../store/journal.ts';
import { ContentsReader, type LooseCalls, type WriteStep } from '../verify/contents.ts';
import type { Finding } from '../verify/findings.ts';

/** What the journal holds. */
export interface Pending {
  count: number;
  steps: WriteStep[];
  calls: LooseCalls;
  findings: Finding[];
}

export function keyOfBatch(batch: Batch, keys: readonly HmacKey[]): HmacKey | undefined {
  return keys.find(({ fingerprint }) => fingerprint === batch.hmac);
}

export function damagedBatch(batch: Batch, { line }: LineFault): Finding {
  return { code: 'journal-damaged', line, where: batch.path, subjects: [] };
}

export function readPending(journal: Journal, keys: readonly HmacKey[]): Pending {
  const reader = new ContentsReader();
  const findings: Finding[] = [];
  let count = 0;
  for (const batch of journal.batches()) {
    const key = keyOfBatch(batch, keys);
    const fault = walkChain(journal.read(batch), key, (event) => {
      if (event.kind === CHECKPOINT) return 'checkpoint';
      count++;
      // Without its key a batch can be counted, and not believed.
      if (key) reader.add(event, 'activity');
      return undefined;
    });
    if (fault) findings.push(damagedBatch(batch, fault));
  }
  return { count, steps: reader.contents().steps ?? [], calls: reader.looseCalls(), findings };
}
