import fc from 'fast-check';
import { expect, test } from 'vitest';
import { Graph, toAfter } from '../../src/chain/graph.ts';

test('a segment reaches exactly its ancestors, in any graph', () => {
  const agrees = (drawn) => {
    const nodes = [];
    for (const [index, picks] of drawn.entries()) {
      const parents = [...new Set(picks.flatMap((back) => nodes.at(-1 - back) ?? []))];
      nodes.push({
        root: `r${index}`,
        to: toAfter(parents, 1 + (index % 3)),
        parents: parents.map(({ root }) => root),
      });
    }
    const graph = new Graph(nodes);
    for (const { root } of nodes) {
      const reached = nodes.filter((other) => graph.reaches(root, other.root)).map((other) => other.root);
      expect(new Set(reached)).toEqual(graph.ancestry([root]));
    }
  };
  fc.assert(fc.property(fc.array(fc.array(fc.nat(5), { maxLength: 3 }), { maxLength: 25, size: 'max' }), agrees), {
    seed: 1,
    numRuns: 300,
  });
});
