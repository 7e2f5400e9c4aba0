import { expect, test } from 'vitest';
import { chainLine, encodeDraft, hmacKey, newChain } from '../../src/chain/event.ts';
import { checkpointLine, readSegment } from '../../src/chain/segment.ts';
import { GrowingSegment } from '../../src/write/growing-segment.ts';

const key = hmacKey(new Uint8Array(32).fill(1));
const by = { at: '2026-01-01T00:00:00.000Z', actor: 'a' };
const accept = () => undefined;

function segmentOf(events, word = 'one') {
  let [tip, text] = [newChain(1), ''];
  for (let index = 0; index < events; index++) {
    tip = chainLine(tip, encodeDraft({ ...by, kind: 'note', data: { word, index } }), key);
    text += tip.line;
  }
  const checkpoint = { sort: 'activity', key: 'a'.repeat(64), hmac: key.fingerprint, parents: [] };
  return text + checkpointLine(tip, by, checkpoint, key);
}

test('a growing journal reads as it would whole, and a changed line is found whether it is old or new', () => {
  const { read } = new GrowingSegment();
  for (const [events, word] of [[1], [2], [2], [3], [8], [9], [4], [6, 'two'], [7, 'two']]) {
    const bytes = Buffer.from(segmentOf(events, word));
    expect(read(bytes, [key], accept)).toEqual({ ...readSegment(bytes, [key], accept), count: events });
  }
  for (const index of [8, 7, 0]) {
    const changed = segmentOf(9, 'two').replace(`"index":${index}`, '"index":99');
    expect(read(Buffer.from(changed), [key], accept).fault).toBe('mac');
  }
});
