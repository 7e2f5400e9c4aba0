import { expect, test } from 'vitest';
import { layOut } from '../../src/web/graph-layout.ts';

const rootOf = (to) => to.toString(16).padStart(16, '0').padEnd(64, 'f');
const nameOf = (to) => `${to}-${rootOf(to).slice(0, 16)}`;
const segment = (to, parents, more) => ({
  name: nameOf(to),
  status: 'attested',
  parents: parents.map(rootOf),
  events: 1,
  ...more,
});

test('a long trail is a few rows, which keep its break, its last anchor and its losses', () => {
  const segments = Array.from({ length: 1000 }, (_, index) =>
    segment(index + 1, index > 0 ? [index] : [], {
      existedBy: index < 100 ? { at: '2026-01-01T00:00:00.000Z' } : undefined,
      status: index === 499 ? 'broken' : 'attested',
    }),
  ).filter(({ name }) => name !== nameOf(700));
  const rows = layOut({ segments, pending: 3, findings: [{ code: 'removed', where: nameOf(1001) }] });
  expect(rows.map(({ kind, segments: count }) => `${kind}×${count}`).join(' ')).toBe(
    'pending×0 missing×1 attested×300 missing×1 attested×199 broken×1 attested×399 anchored×100',
  );
  const ids = rows.map(({ id }) => id);
  for (const [index, { parents }] of rows.entries())
    expect(ids.slice(index + 1)).toEqual(expect.arrayContaining(parents));
});

test('two long branches stay apart, each under its signer, until a segment merges them', () => {
  const branch = (signer, first) =>
    Array.from({ length: 50 }, (_, index) =>
      segment(first + 2 * index, [index > 0 ? first + 2 * index - 2 : 1], { signer, key: signer }),
    );
  const segments = [segment(1, [], { signer: 'alice', key: 'alice' }), ...branch('alice', 2), ...branch('bob', 3)];
  const told = (rows) => rows.map(({ signer, events, parents, lane }) => [signer, events, parents.length, lane]);
  expect(told(layOut({ segments, pending: 1, findings: [] }))).toEqual([
    [undefined, 1, 0, 2],
    ['bob', 50, 1, 0],
    ['alice', 50, 1, 1],
    ['alice', 1, 0, 0],
  ]);
  const merged = layOut({ segments: [...segments, segment(200, [100, 101])], pending: 0, findings: [] });
  expect(merged[0].parents).toEqual([merged[2].id, merged[1].id]);
});
