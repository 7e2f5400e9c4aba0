import type { HmacKey } from '../chain/event.ts';
import { type LineFault, walkChain } from '../chain/lines.ts';
import { CHECKPOINT } from '../chain/segment.ts';
import type { TestData } from '../chain/test-data.ts';
import type { Finding } from '../findings/finding.ts';
import type { WithEvent } from './contents.ts';
import { ContentsReader, type LooseCalls, type WriteStep } from './contents.ts';
import type { JournalBatch } from './evidence.ts';

/** What the journal holds. */
export interface Pending {
  count: number;
  steps: WriteStep[];
  tests: WithEvent<TestData>[];
  calls: LooseCalls;
  findings: Finding[];
}

export function keyOfBatch(batch: Pick<JournalBatch, 'hmac'>, keys: readonly HmacKey[]): HmacKey | undefined {
  return keys.find(({ fingerprint }) => fingerprint === batch.hmac);
}

export function damagedBatch(batch: Pick<JournalBatch, 'path'>, { line }: LineFault): Finding {
  return { code: 'journal-damaged', line, where: batch.path, subjects: [] };
}

export function readPending(batches: Iterable<JournalBatch>, keys: readonly HmacKey[]): Pending {
  const reader = new ContentsReader();
  const findings: Finding[] = [];
  let count = 0;
  for (const batch of batches) {
    const key = keyOfBatch(batch, keys);
    const fault = walkChain(batch.bytes, key, (event) => {
      if (event.kind === CHECKPOINT) return 'checkpoint';
      count++;
      // Without its key a batch can be counted, and not believed.
      if (key) reader.add(event, 'activity');
      return undefined;
    });
    if (fault) findings.push(damagedBatch(batch, fault));
  }
  const { steps = [], tests = [] } = reader.contents();
  return { count, steps, tests, calls: reader.looseCalls(), findings };
}
