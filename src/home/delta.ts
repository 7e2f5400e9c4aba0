/**
 * The changes from one version of a file to another: a line of JSON that lists pieces, then the new
 * bytes. An agent's hook makes these, so all work on bytes is left to Buffer's native functions:
 * delta libraries in JavaScript take 50 ms for a file of 200 KB.
 */
import * as v from 'valibot';
import { parseAs } from '../base/json.ts';

/** So many new bytes, then so many from that offset of the source. */
const Pieces = v.array(v.tuple([v.number(), v.number(), v.number()]));

/** How many bytes must be found in the source for a copy to start. */
const PROBE = 32;
/** Each search can cost a pass over the source, so together they may pass over this many bytes. */
const MOST_SEARCHED = 64 * 1024 * 1024;

/** How many bytes two buffers have in common from these offsets on. */
function commonLength(source: Buffer, from: number, target: Buffer, at: number): number {
  const most = Math.min(source.length - from, target.length - at);
  let length = 0;
  for (let step = 4096; step >= 1; step /= 8) {
    while (
      length + step <= most &&
      source.compare(target, at + length, at + length + step, from + length, from + length + step) === 0
    )
      length += step;
  }
  return length;
}

export function makeDelta(source: Buffer, target: Buffer): Buffer {
  const pieces: v.InferOutput<typeof Pieces> = [];
  const added: Buffer[] = [];
  let [done, next, searches] = [0, 0, MOST_SEARCHED / source.length];
  for (let at = 0; at + PROBE <= target.length && searches-- > 0; ) {
    const probe = target.subarray(at, at + PROBE);
    // Text mostly goes on near where the last copy ended.
    let from = source.indexOf(probe, next);
    if (from === -1) from = source.lastIndexOf(probe, next);
    if (from === -1) {
      // The longer the new text, the longer the stride.
      at += PROBE + ((at - done) >> 3);
      continue;
    }
    const length = commonLength(source, from, target, at);
    added.push(target.subarray(done, at));
    pieces.push([at - done, length, from]);
    at += length;
    [done, next] = [at, from + length];
  }
  pieces.push([target.length - done, 0, 0]);
  return Buffer.concat([Buffer.from(`${JSON.stringify(pieces)}\n`), ...added, target.subarray(done)]);
}

/** Undefined if the delta was cut short. */
export function applyDelta(source: Buffer, delta: Buffer): Buffer | undefined {
  let at = delta.indexOf('\n') + 1;
  const parts = parseAs(Pieces, delta.toString('latin1', 0, at))?.flatMap(([added, copied, from]) => {
    at += added;
    return [delta.subarray(at - added, at), source.subarray(from, from + copied)];
  });
  return parts && at === delta.length ? Buffer.concat(parts) : undefined;
}
