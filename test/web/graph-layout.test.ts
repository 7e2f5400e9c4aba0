import { expect, test } from 'vitest';
import { layOut } from '../../src/web/browser/graph-layout.ts';

const rootOf = (to) => to.toString(16).padStart(16, '0').padEnd(64, 'f');
const nameOf = (to) => `${to}-${rootOf(to).slice(0, 16)}`;
const segment = (to, parents, more) => ({
  name: nameOf(to),
  status: 'attested',
  parents: parents.map(rootOf),
  ...more,
});
const kindsOf = (nodes) => nodes.map(({ kind, count }) => (count > 1 ? `${kind}×${count}` : kind)).join(' ');

test('a long trail keeps its break, its last anchor, its losses and its newest segments in the picture', () => {
  const segments = Array.from({ length: 1000 }, (_, index) =>
    segment(index + 1, index > 0 ? [index] : [], {
      existedBy: index < 100 ? { at: '2026-01-01T00:00:00.000Z' } : undefined,
      status: index === 499 ? 'broken' : 'attested',
    }),
  ).filter(({ name }) => name !== nameOf(700));
  const nodes = layOut({ segments, pending: 3, findings: [{ code: 'removed', where: nameOf(1001) }] });
  expect(kindsOf(nodes)).toBe(
    'anchored gap×98 anchored gap×398 attested broken attested gap×197 attested missing attested gap×293 ' +
      `${'attested '.repeat(6)}missing pending×3`,
  );
  const ids = nodes.map(({ id }) => id);
  for (const [column, { parents }] of nodes.entries())
    expect(ids.slice(0, column)).toEqual(expect.arrayContaining(parents));
});

test('branches take lanes of their own, and pending events follow every head', () => {
  const segments = [segment(1, []), segment(2, [1]), segment(3, [1]), segment(4, [2, 3]), segment(5, [1])];
  const nodes = layOut({ segments, pending: 1, findings: [] });
  expect(nodes.map(({ lane }) => lane)).toEqual([0, 1, 2, 1, 0, 0]);
  expect(nodes.at(-1).parents).toEqual([nodes[3].id, nodes[4].id]);
});
