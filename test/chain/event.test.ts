import { expect, test } from 'vitest';
import { chainLine, encodeDraft, hmacKey, readEvent } from '../../src/chain/event.ts';

test('a line is an event only if it ends exactly as the format says', () => {
  const draft = encodeDraft({ at: '2027-01-02T09:30:00.000Z', kind: 'note', actor: 'ci-bot', data: {} });
  const line = chainLine({ seq: 0, mac: 'a'.repeat(64) }, draft, hmacKey(new Uint8Array(32))).line.trimEnd();
  const ending = /,"prev":"[0-9a-f]{64}","mac":"[0-9a-f]{64}"\}$/;
  const changed = [line, line.slice(-147), ''];
  for (let at = line.length - 148; at < line.length; at++) {
    for (const text of ['', 'f', 'F', 'g', ' ', 'é', ` ${line[at]}`, `${line[at]} `])
      changed.push(line.slice(0, at) + text + line.slice(at + 1));
  }
  for (const text of changed) expect([text, !!readEvent(Buffer.from(text))]).toEqual([text, ending.test(text)]);
});
