import { expect, test } from 'vitest';
import { Graph } from '../../src/chain/graph.ts';
import { judgeVersion } from '../../src/memory/judge-version.ts';
import { contentDigest, formatVersion, parseVersion } from '../../src/memory/version.ts';

/** Segments 1 to 4 follow one another. `x` branches off after 1, and `m` merges it with 4. `y` branches off after 2. */
const graph = new Graph(
  [
    ['1', 1, []],
    ['2', 2, ['1']],
    ['3', 3, ['2']],
    ['4', 4, ['3']],
    ['x', 2, ['1']],
    ['y', 3, ['2']],
    ['m', 5, ['4', 'x']],
  ].map(([root, to, parents]) => ({ root, to, parents })),
);

const version = (letter) => (letter === '-' ? null : letter);

/** `1:A` signs A in segment 1, in place of what it descends from. `2:A>B` is a write, `:A>B` a pending one, `-` no file. */
function history(script) {
  const signatures = [];
  const steps = [];
  for (const word of script.split(' ').filter(Boolean)) {
    const [segment, before, after] = word.split(/[:>]/);
    const replaces = signatures.filter((it) => graph.reaches(segment, it.segment)).map(({ id }) => id);
    if (after) steps.push({ segment: segment || undefined, before: version(before), after: version(after) });
    else signatures.push({ id: word, segment, digest: version(before), replaces });
  }
  return { signatures, steps };
}

test.each([
  ['', { A: 'new' }],
  ['1:A', { A: 'verified', B: 'modified', '-': 'missing' }],
  ['1:A 2:B', { A: 'rolled-back', B: 'verified' }],
  ['1:A 2:-', { A: 'rolled-back', B: 'new', '-': 'verified' }],
  ['1:A 2:A>B :B>C', { A: 'rolled-back', B: 'rolled-back', C: 'unreviewed', D: 'modified', '-': 'missing' }],
  ['1:A 2:A>-', { '-': 'unreviewed', B: 'modified' }],
  ['1:->A', { A: 'unreviewed', B: 'modified', '-': 'missing' }],
  ['1:->A 2:A>-', { A: 'rolled-back', '-': 'verified' }],
  ['1:A 2:->B', { B: 'modified' }],
  // A silent change to S, then logged writes on top of it.
  ['1:A 2:S>B', { B: 'modified' }],
  ['1:A 2:A>B 3:S>C 4:C>D', { D: 'modified' }],
  // A silent step back to B, then a logged write on top of it.
  ['1:A 2:A>B 2:B>C 3:B>D', { D: 'modified' }],
  // A silent step back to the signed version, then a logged write on top of it.
  ['1:A 2:A>B 3:A>C', { B: 'unreviewed', C: 'modified' }],
  // A logged step back to the signed version, as from `restore`, whatever was there.
  ['1:A 2:A>B 3:S>A 4:A>C', { B: 'rolled-back', C: 'unreviewed' }],
  ['1:A 2:A>B 3:A', { B: 'rolled-back' }],
  ['1:A 2:A>B 3:B 4:B>C', { C: 'unreviewed' }],
  // Two branches.
  ['1:A 2:B x:C', { A: 'merged', B: 'merged', C: 'merged', '-': 'merged' }],
  ['1:A 2:B x:B', { B: 'verified' }],
  ['1:A 2:B x:C m:D', { C: 'rolled-back', D: 'verified' }],
  ['1:A 2:A>B x:A>C', { B: 'unreviewed', C: 'unreviewed', D: 'modified' }],
  ['1:A 2:A>B x:A>C m:B>D', { C: 'rolled-back', D: 'unreviewed' }],
  // One branch signs A again: that takes back B, on which the other goes on. Without a write to take back it changes nothing.
  ['1:A 2:A>B 3:A y:B>C', { A: 'verified', C: 'modified' }],
  ['1:A 2:A x:A>B x:B>C', { A: 'rolled-back', C: 'unreviewed' }],
  ['1:->A 1:A>B 2:B>C 3:C>D x:B>E', { D: 'unreviewed', E: 'unreviewed' }],
  ['1:A x:A>B 2:C', { B: 'modified', C: 'verified' }],
])('after %j', (script, expected) => {
  const judged = Object.keys(expected).map((found) => {
    const { state, reason } = judgeVersion(history(script), version(found), (a, b) => graph.reaches(a, b));
    return [found, reason ?? state];
  });
  expect(Object.fromEntries(judged)).toEqual(expected);
});

test.each([
  ['a.md', 'one\r\ntwo\n', true],
  ['a.md', '#!/bin/sh\r\n', false],
  ['a.SH', 'true\r\n', false],
  ['a.md', 'binary\0\r\n', false],
  ['a.md', 'one\rtwo', false],
])('in %s, the CRs of %j can go unnoticed: %s', (path, text, same) => {
  const digest = (content) => contentDigest(path, Buffer.from(content));
  expect(digest(text) === digest(text.replace(/\r\n?/g, '\n'))).toBe(same);
});

test('a version reads back as it was written, whatever its link says', () => {
  for (const link of [undefined, 'a->b+x\nc']) {
    const parts = { digest: 'a'.repeat(64), executable: true, link };
    expect(parseVersion(formatVersion(parts))).toEqual(parts);
  }
});
