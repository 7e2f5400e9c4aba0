/** A segment is a chain of events whose last line, the checkpoint, places it in the graph. */
import * as v from 'valibot';
import { fit, Hex32 } from '../base/json.ts';
import { chainLine, type Draft, type Event, encodeDraft, type HmacKey, readEvent, type Tip } from './event.ts';
import { type LineFault, lastLine, walkChain } from './lines.ts';
import { MerkleTree } from './merkle.ts';

/**
 * `activity` says what happened and `authority` what is approved. `local` is authority over files
 * that only one working folder has; such a segment stays in the machine's home.
 */
export const Sort = v.picklist(['activity', 'authority', 'local']);
export type Sort = v.InferOutput<typeof Sort>;

export const CHECKPOINT = 'checkpoint';

const Checkpoint = v.strictObject({ sort: Sort, key: Hex32, hmac: Hex32, parents: v.array(Hex32) });
/** `key` and `hmac` are fingerprints; `parents` are full roots. */
export type Checkpoint = v.InferOutput<typeof Checkpoint>;

export interface Segment extends Checkpoint {
  root: string;
  /** The events before the checkpoint. */
  count: number;
  macChecked: boolean;
}

export function checkpointLine(
  tip: Tip,
  by: Pick<Draft, 'at' | 'actor'>,
  checkpoint: Checkpoint,
  key: HmacKey,
): string {
  return chainLine(tip, encodeDraft({ ...by, kind: CHECKPOINT, data: checkpoint }), key).line;
}

/** Checks a segment's bytes, with their MACs if `keys` has the one that its checkpoint names. */
export function readSegment(
  bytes: Uint8Array,
  keys: readonly HmacKey[],
  visit: (event: Event, sort: Sort) => LineFault['fault'] | undefined,
): Segment | LineFault {
  const last = readEvent(lastLine(bytes));
  const checkpoint = last?.kind === CHECKPOINT ? fit(Checkpoint, last.data) : undefined;
  const key = keys.find((candidate) => candidate.fingerprint === checkpoint?.hmac);
  const tree = new MerkleTree();
  let lines = 0;
  let offset = 0;
  const fault = walkChain(bytes, key, (event, line) => {
    tree.add(line);
    lines++;
    offset += line.length + 1;
    if (event.kind === CHECKPOINT) return offset === bytes.length ? undefined : 'checkpoint';
    return checkpoint && visit(event, checkpoint.sort);
  });
  if (fault) return fault;
  if (!checkpoint || lines < 2) return { line: Math.max(lines, 1), fault: 'checkpoint' };
  return { ...checkpoint, root: tree.root(), count: lines - 1, macChecked: key !== undefined };
}
