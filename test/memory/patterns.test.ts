import fc from 'fast-check';
import picomatch from 'picomatch/posix.js';
import { expect, test } from 'vitest';
import { costOf, matcherOf, parseGlob } from '../../src/memory/patterns.ts';

const refuse = (problem) => {
  throw new Error(problem);
};
const name = fc.constantFrom('a', 'A.MD', 'a.md', '.md', 'a.mdx', 'amd', '.a', 'a-b', 'a b.md', 'é.md');
const path = fc.array(name, { minLength: 1, maxLength: 4 }).map((names) => names.join('/'));
const plain = fc
  .tuple(fc.constantFrom('', '**/'), fc.constantFrom('*.md', 'a', 'a*', 'a.md', '.a', 'a/a.md', '.a/a-*'))
  .map((parts) => parts.join(''));

test('a plain pattern matches the paths that the glob library does', () => {
  fc.assert(
    fc.property(plain, path, (glob, file) => {
      const expected = picomatch.isMatch(file, [glob, `${glob}/**`], { dot: true, nocase: true });
      expect(matcherOf([parseGlob(glob, refuse)])(file)).toBe(expected);
      expect(costOf(glob)).toBe(1);
    }),
    { seed: 7, numRuns: 2000 },
  );
});

test('a plain pattern cannot lead out of the folder', () => {
  for (const glob of ['..', '../a', '**/a/../b', 'a/..'])
    expect(() => parseGlob(glob, refuse)).toThrow('names nothing');
});
