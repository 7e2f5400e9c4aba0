import { createHash } from 'node:crypto';
import { createInterface } from 'node:readline';
import fc from 'fast-check';
import { expect, test, vi } from 'vitest';
import { parseEnvelope } from '../../src/adapters/ingest-envelope.ts';
import { MnemaError } from '../../src/base/errors.ts';
import { isoTime } from '../../src/base/time.ts';
import { eventsOf, payloadsOf, textUnder } from '../support/audited.ts';
import { Person, plainProject } from '../support/world.ts';

const FUZZ = { seed: 2, numRuns: Number(process.env.MNEMA_FUZZ_RUNS ?? 500) };

const line = (call_id, more) => JSON.stringify({ type: 'intent', operation: 'put', call_id, ...more });
const answersIn = (text) => text.trim().split('\n').map(JSON.parse);

test('each line is answered in order, becomes an event, and is sealed', () => {
  const shell = plainProject();
  const intent = line('c1', {
    timestamp: '2026-03-01 10:00:00+02:00',
    identity: { actor_id: 'u1', tenant_id: 'acme', session_id: null },
    memory_path: '/memories/a.md',
    purpose: 'note a taste',
    payload: { text: 'APRICOT' },
    redact_payload: false,
    source: 'plugin',
  });
  const result = line('c1', { type: 'result', outcome: 'handler_error' });
  const [start, ...answers] = answersIn(
    shell.sh('mnema ingest', `\uFEFF${intent}\r\n\r\n  \n ${result} \r\n${line('c2')}`),
  );

  const events = eventsOf(shell, 'intent', 'result');
  expect(start).toEqual({ ok: true, version: expect.stringMatching(/^\d+\.\d+\.\d+/), schema_version: '1.0.0' });
  expect(answers).toEqual(
    events.map(({ kind, data, seq, mac }) => ({ ok: true, type: kind, call_id: data.call_id, seq, event_hash: mac })),
  );
  expect(events.map(({ actor }) => actor)).toEqual(['u1', 'u1', 'alice@example.com']);
  expect(events[0].data).toEqual({
    call_id: 'c1',
    operation: 'put',
    path: '/memories/a.md',
    tenant: 'acme',
    purpose: 'note a taste',
    source: 'plugin',
    timestamp: '2026-03-01T08:00:00.000Z',
    payload_digest: expect.stringMatching(/^[0-9a-f]{64}$/),
  });
  expect(events[1].data).toMatchObject({ outcome: 'handler_error', path: '/memories/a.md', tenant: 'acme' });
  expect(payloadsOf(shell, events)).toEqual([{ text: 'APRICOT' }, undefined, undefined]);
  const trail = textUnder(shell.path('.mnema'));
  expect(trail).not.toContain('APRICOT');
  expect(trail).not.toContain(createHash('sha256').update('{"text":"APRICOT"}').digest('hex'));
  expect(shell.report('audit verify')).toMatchObject({ status: 0, events: { pending: 0 } });
  expect(JSON.parse(shell.sh('mnema log --orphans --json')).data.call_id).toBe('c2');
  expect(JSON.parse(shell.sh('mnema log --grep apricot --json')).mac).toBe(events[0].mac);
});

test('bad lines are refused by name, stop no good one, and make the exit code 4', () => {
  const shell = plainProject();
  const bad = [
    ['{"password": APRICOT}', 'not a JSON object'],
    ['[]', 'not a JSON object'],
    [line('c', { type: 'sign' }), '"type" must be'],
    [line(' '), '"call_id" is missing'],
    [line('c', { identity: 'me' }), '"identity" must be'],
    [line('c', { purpose: {} }), '"purpose" must be text'],
    [line('c', { timestamp: '2026-02-30T00:00:00Z' }), '"2026-02-30T00:00:00Z" is an impossible date'],
    [line('c', { timestamp: '01/02/2026' }), '"01/02/2026" is ambiguous'],
    [line('c', { memory_path: 'x'.repeat(5000) }), '"memory_path" is longer than'],
    [line('c', { payload: 'x'.repeat(3_000_000) }), 'longer than 1 MiB'],
    ['['.repeat(100_000), 'nests deeper'],
    [Buffer.from([0x22, 0xff, 0x22]), 'not UTF-8'],
  ];
  const input = Buffer.concat(bad.flatMap(([text], n) => [Buffer.from(text), Buffer.from(`\n${line(`good-${n}`)}\n`)]));
  const { status, stdout, stderr } = shell.run('mnema ingest --no-startup', input);

  expect(answersIn(stdout)).toEqual(
    bad.flatMap(([, problem], n) => [
      {
        ok: false,
        error: { code: expect.any(String), message: expect.stringMatching(`^line ${2 * n + 1}: .*${problem}`) },
      },
      expect.objectContaining({ ok: true, call_id: `good-${n}` }),
    ]),
  );
  expect(stdout).not.toContain('APRICOT');
  expect([status, stderr]).toEqual([4, expect.stringContaining('12 lines refused')]);
  expect(shell.report().events).toEqual({ attested: 4 + bad.length, pending: 0 });
});

test.each([
  ['SIGTERM', 0],
  ['SIGKILL', 3],
])('a producer that waits for each answer gets it, and loses nothing by %s', async (signal, pending) => {
  const shell = plainProject();
  const { child, done } = shell.start(['ingest']);
  const answers = createInterface({ input: child.stdout })[Symbol.asyncIterator]();
  await answers.next();
  for (const call of ['c1', 'c2', 'c3']) {
    child.stdin.write(`${line(call)}\n`);
    expect(JSON.parse((await answers.next()).value).event_hash).toBe(eventsOf(shell, 'intent').at(-1).mac);
  }
  child.kill(signal);
  await done;
  expect(shell.report()).toMatchObject({ status: 0, events: { attested: 7 - pending, pending } });
});

test('a long input is sealed while it lasts, and goes on when its reader has gone', async () => {
  const shell = plainProject().write('.mnema/config.json', '{"sealEveryEvents":1000}');
  shell.sh('mnema record');
  const lines = (from) => Array.from({ length: 4500 }, (_, n) => `${line(`c${from + n}`, { payload: n })}\n`).join('');
  const { child, done } = shell.start(['ingest']);
  const before = shell.segments().length;
  child.stdin.write(lines(0));
  await vi.waitFor(() => expect(shell.segments().length).toBeGreaterThan(before), 60_000);
  child.stdout.destroy();
  child.stdin.end(lines(4500));

  expect((await done).status).toBe(0);
  const events = eventsOf(shell, 'intent');
  expect(events.map(({ data }) => data.call_id)).toEqual(Array.from({ length: 9000 }, (_, n) => `c${n}`));
  expect(payloadsOf(shell, events)).toEqual(events.map((_, n) => n % 4500));
  expect(shell.report('audit verify')).toMatchObject({ status: 0, events: { pending: 0 } });
});

test('without the secret there is no start-up line', () => {
  const { status, stdout } = new Person('stranger').at(plainProject().dir).run('mnema ingest', line('c1'));
  expect([status, stdout]).toEqual([4, '']);
});

test.each([
  ['2026-03-01T09:30:05.123Z', '2026-03-01T09:30:05.123456+00:00', '2026-03-01t09:30:05,123z', 1772357405123],
  ['2026-03-01T09:30:05.000Z', '2026-03-01 10:30:05+0100', '20260301T093005Z', '2026/3/1 4:30:05 -05', 1772357405],
  ['2026-03-01T09:30:05.000Z', 'Sun, 01 Mar 2026 09:30:05 GMT', 'March 1, 2026 9:30:05 AM UTC', '1772357405000000'],
  ['2026-03-13T21:30:00.000', '13.03.2026 21:30', '3/13/2026 9:30 pm', ' 2026-03-13T21:30:00 '],
  ['2024-02-29', '29 Feb 2024', '29-feb-2024', '20240229'],
])('other spellings of %s', (time, ...spellings) => {
  for (const spelling of [time, ...spellings]) expect(isoTime(spelling), String(spelling)).toBe(time);
});

test.each([
  ['impossible date', '2026-02-29T00:00:00Z', '2026-04-31T00:00:00Z', '2026-13-01', '2026-01-00', '2026-01-01T24:00Z'],
  ['impossible time zone', '2026-01-01T00:00+25:00'],
  ['ambiguous', '01/02/2026', '1.2.2026 10:00'],
  ['known spelling', 'yesterday', '2026-01-01 10:00 CST', '01/02/26', 12345, 1e300],
])('refused: %s', (problem, ...spellings) => {
  for (const spelling of spellings) expect(() => isoTime(spelling), String(spelling)).toThrow(problem);
});

test('fuzz: a time survives its spellings, and any line is an event or a named error', () => {
  const dates = fc.date({ min: new Date('2002-01-01'), max: new Date('2200-01-01'), noInvalidDate: true });
  fc.assert(
    fc.property(dates, (date) => {
      const iso = date.toISOString();
      expect([iso, iso.replace('T', ' '), date.getTime()].map(isoTime)).toEqual([iso, iso, iso]);
      expect(isoTime(date.toUTCString())).toBe(`${iso.slice(0, 19)}.000Z`);
    }),
    FUZZ,
  );
  const timestamp = fc.oneof(
    fc.jsonValue(),
    fc.stringMatching(/^\d{1,4}[-/]\d\d?[-/]\d{1,4}(T\d\d:\d\d(Z|[+-]\d\d)?)?$/),
  );
  const members = fc.record({ timestamp, identity: fc.jsonValue(), purpose: fc.jsonValue() }, { requiredKeys: [] });
  const lines = fc.oneof(
    fc.string(),
    fc.json(),
    members.map((more) => line('c', more)),
  );
  fc.assert(
    fc.property(lines, (text) => {
      try {
        expect(parseEnvelope(text).data.call_id).toBe('c');
      } catch (error) {
        expect(error).toBeInstanceOf(MnemaError);
      }
    }),
    FUZZ,
  );
});
