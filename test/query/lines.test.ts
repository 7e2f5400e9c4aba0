import { applyPatch } from 'diff';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { MnemaError } from '../../src/base/errors.ts';
import { ANY_LABEL, LabelReader, mayHold } from '../../src/chain/labels.ts';
import { hunksOf, linesOf } from '../../src/memory/line-diff.ts';
import { traceLines } from '../../src/query/lines/line-origins.ts';
import { Lineage } from '../../src/query/lines/lineage.ts';
import { timeBound } from '../../src/query/query.ts';
import { findLines } from '../../src/query/runs.ts';

const RUNS = { seed: 5, numRuns: Number(process.env.MNEMA_FUZZ_RUNS ?? 300) };
const lines = (text) => linesOf('a.md', Buffer.from(text));

test('the hunks of any two texts are a patch from one to the other', () => {
  const text = fc
    .array(fc.constantFrom('a\n', 'b\n', 'c\n', 'same\n'.repeat(4), '\n', 'z'), { maxLength: 20 })
    .map((parts) => parts.join(''));
  const property = fc.property(text, text, (before, after) => {
    const hunks = hunksOf(lines(before), lines(after)).flatMap(({ header, lines }) => [
      header,
      ...lines.map(
        ({ mark, text, unterminated }) => `${mark}${text}${unterminated ? '\n\\ No newline at end of file' : ''}`,
      ),
    ]);
    expect(hunks.length === 0 ? before : applyPatch(before, `--- a\n+++ b\n${hunks.join('\n')}\n`)).toBe(after);
  });
  fc.assert(property, RUNS);
});

test('two long files of the same few lines in another order still get a true diff', () => {
  const [before, after] = [1, 2].map((seed) =>
    fc.sample(fc.constantFrom('a\n', 'b\n', 'c\n'), { seed, numRuns: 60_000 }),
  );
  const shown = hunksOf(before, after, 60_000).flatMap(({ lines }) => lines);
  const side = (without) => shown.flatMap(({ mark, text }) => (mark === without ? [] : `${text}\n`)).join('');
  expect([side('+'), side('-')]).toEqual([before.join(''), after.join('')]);
});

test('a stray NUL or bad byte does not hide a text, and a file of line feeds is refused', () => {
  expect(lines('a\0\r\nb')).toEqual(['a\0\r\n', 'b']);
  expect(lines([0x61, 0xff])).toEqual(['a\ufffd']);
  expect(lines([0, 0xff])).toBe('binary');
  expect(lines('\n'.repeat(300_000))).toBe('too-large');
});

test('blame credits every line to the edit that added it, or to none if content is missing', () => {
  const edit = fc.record({ at: fc.nat(), remove: fc.nat(2), add: fc.nat(3), lost: fc.integer({ min: 0, max: 5 }) });
  const property = fc.property(fc.array(edit, { minLength: 1, maxLength: 12 }), (edits) => {
    const texts = new Map([[null, []]]);
    let text = [];
    const changes = edits.map(({ at, remove, add, lost }, index) => {
      const added = Array.from({ length: add }, (_, line) => `v${index} ${line}\n`);
      text = text.toSpliced(at % (text.length + 1), remove, ...added);
      texts.set(`v${index}`, lost === 0 ? 'unavailable' : text);
      return { id: `v${index}`, path: 'a', before: index === 0 ? null : `v${index - 1}`, after: `v${index}` };
    });
    const { origins, gaps } = traceLines(
      new Lineage(changes, () => true).at('a', changes.at(-1).after),
      (_, it) => texts.get(it),
      text,
    );
    expect(origins).toHaveLength(text.length);
    for (const [index, { generation, certain }] of origins.entries()) {
      if (certain) expect(generation.cause.id).toBe(text[index].split(' ')[0]);
      else expect(gaps.size).toBeGreaterThan(0);
    }
  });
  fc.assert(property, RUNS);
});

test("a segment's filter holds all of its actors, and few others", () => {
  const reader = new LabelReader();
  const actors = Array.from({ length: 2000 }, (_, index) => `user-${index}`);
  for (const actor of actors) reader.add({ actor, kind: 'intent', data: {} });
  const filter = reader.filter();
  expect(actors.filter((actor) => !mayHold('actor', actor)(filter))).toEqual([]);
  expect(actors.filter((actor) => mayHold('actor', `${actor}x`)(filter)).length).toBeLessThan(30);
});

test('a segment whose labels were not read may hold anything', () => {
  fc.assert(
    fc.property(fc.string(), (actor) => mayHold('actor', actor)(ANY_LABEL.filter())),
    RUNS,
  );
});

test('skipping lines by a needle misses none that holds it or an escape', () => {
  const line = fc.array(fc.constantFrom('a', 'b', 'é', '\\', ' '), { maxLength: 5 }).map((parts) => parts.join(''));
  const property = fc.property(fc.array(line), (all) => {
    const bytes = Buffer.from(`${all.map((it) => `${it}\n`).join('')}torn aé`);
    const found = (needle, order) =>
      [...findLines(bytes, needle, order)].map((place) => bytes.toString('utf8', ...place));
    for (const [needle, expected] of [
      ['aé', all.filter((it) => /aé|\\/.test(it))],
      [undefined, all],
    ]) {
      expect(found(needle, 'oldest-first')).toEqual(expected);
      expect(found(needle, 'newest-first')).toEqual(expected.toReversed());
    }
  });
  fc.assert(property, RUNS);
});

test('a time is a duration or a date, and anything else is refused by name', () => {
  const now = Date.parse('2026-03-10T12:00:00Z');
  expect(
    ['2d', ' 90 minutes ago', '1.5H', '2026-03-01', '2026-03-01T10:00+02:00'].map((it) => timeBound(it, 'since', now)),
  ).toEqual([
    '2026-03-08T12:00:00.000Z',
    '2026-03-10T10:30:00.000Z',
    '2026-03-10T10:30:00.000Z',
    '2026-03-01T00:00:00.000Z',
    '2026-03-01T08:00:00.000Z',
  ]);
  expect(timeBound('2026-03-01', 'until')).toBe('2026-03-01T23:59:59.999Z');
  for (const text of ['3', '1M', '2mo', '01/02/2026'])
    expect(() => timeBound(text, 'since')).toThrow(`"${text}" is ambiguous`);
  const text = fc
    .array(fc.constantFrom('9999', '2026', '01', '-', '.', 'w', 'd', ' ', 'T', ':', 'Z', 'ago'))
    .map((parts) => parts.join(''));
  const property = fc.property(text, (given) => {
    let bound = '';
    try {
      bound = timeBound(given, 'since', now);
    } catch (error) {
      expect(error).toBeInstanceOf(MnemaError);
      return;
    }
    expect(new Date(bound).toISOString()).toBe(bound);
  });
  fc.assert(property, RUNS);
});
