import { expect, onTestFinished, test, vi } from 'vitest';
import { initTrail, MnemaError, openTrail } from '../../dist/lib/index.js';
import { Person, plainProject } from '../support/world.ts';

test('open, append, seal, record and verify', async () => {
  const shell = new Person('alice').at().write('notes.md', 'one\n');
  const trail = await initTrail(shell.dir, shell.options);
  expect((await trail.verify()).verdict).toBe('drift');
  expect((await trail.record()).signed).toEqual([{ path: 'notes.md', class: 'critical', change: 'new', local: false }]);

  const receipts = await Promise.all([1, 2, 3].map((n) => trail.append({ kind: 'note', data: { n } })));
  expect(receipts.map(({ seq }) => seq)).toEqual([1, 2, 3]);
  expect(await trail.verify()).toMatchObject({ verdict: 'intact', events: { attested: 3, pending: 3 } });

  await trail.close();
  expect(shell.report().events).toEqual({ attested: 6, pending: 0 });
  expect(shell.read(`.mnema/audit/${shell.segments().at(-1)}.jsonl`)).toContain(receipts[2].mac);
});

test('a full batch is sealed by itself', async () => {
  const shell = plainProject().write('.mnema/config.json', '{"sealEveryEvents":10}');
  shell.sh('mnema record');
  const trail = await openTrail(shell.dir, shell.options);
  await Promise.all(Array.from({ length: 25 }, () => trail.append({ kind: 'note' })));
  expect((await trail.verify()).events).toEqual({ attested: 25, pending: 5 });
});

test.each([
  [{ kind: 'sign', data: {} }, 'bad-input'],
  [{ kind: 'checkpoint' }, 'bad-input'],
  [{ kind: 'note', data: { n: 1n } }, 'bad-input'],
  [{ kind: 'note', data: { text: 'x'.repeat(300_000) } }, 'limit'],
  [{ kind: 'note', data: { deep: JSON.parse(`${'['.repeat(600)}${']'.repeat(600)}`) } }, 'limit'],
])('event %# is refused, and nothing is written', async (event, code) => {
  const shell = plainProject();
  const trail = await openTrail(shell.dir, shell.options);
  const error = await trail.append(event).catch((thrown) => thrown);
  expect(error).toBeInstanceOf(MnemaError);
  expect(error.code).toBe(code);
  expect((await trail.verify()).events.pending).toBe(0);
});

test('a machine without the secret verifies, and cannot write', async () => {
  const trail = await openTrail(plainProject().dir, new Person('stranger').at().options);
  expect(await trail.verify()).toMatchObject({ verdict: 'intact', hmac: 'not-checked', trust: 'first-use' });
  await expect(trail.append({ kind: 'note' })).rejects.toMatchObject({ code: 'no-secret' });
});

test('a verification does not call off the seal that is due after a while', async () => {
  const shell = plainProject();
  const trail = await openTrail(shell.dir, shell.options);
  vi.useFakeTimers({ toFake: ['setTimeout', 'clearTimeout'] });
  onTestFinished(() => vi.useRealTimers());
  await trail.append({ kind: 'note' });
  expect((await trail.verify()).events.pending).toBe(1);
  vi.advanceTimersByTime(3_600_000);
  vi.useRealTimers();
  expect((await trail.verify()).events.pending).toBe(0);
});
