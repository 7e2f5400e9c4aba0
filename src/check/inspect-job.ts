/** What the two threads of `inspect-pool.ts` each do, and send to each other. */
import type { HmacKey } from '../chain/event.ts';
import { ANY_LABEL } from '../chain/labels.ts';
import { type Inspection, inspect, type SegmentFiles } from '../verify/inspect.ts';

export interface InspectJob extends SegmentFiles {
  name: string;
  segment: Uint8Array;
  digest?: string;
}

export interface InspectAnswer {
  name: string;
  inspection: Inspection;
}

/** `cacheKey` is the files' digest, if the inspection is to be cached. Only then will a search ask for its labels. */
export function runJob(files: SegmentFiles, keys: readonly HmacKey[], cacheKey: string | undefined): Inspection {
  return inspect(files, keys, cacheKey, cacheKey === undefined ? ANY_LABEL : undefined);
}
