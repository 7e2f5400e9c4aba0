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

test('plain patterns match the paths that the glob library does', () => {
  fc.assert(
    fc.property(fc.array(plain, { minLength: 1, maxLength: 3 }), path, (globs, file) => {
      const whole = globs.flatMap((glob) => [glob, `${glob}/**`]);
      const expected = picomatch.isMatch(file, whole, { dot: true, nocase: true });
      expect(matcherOf(globs.map((glob) => parseGlob(glob, refuse)))(file)).toBe(expected);
      expect(globs.map(costOf)).toEqual(globs.map(() => 1));
    }),
    { seed: 7, numRuns: 2000 },
  );
});

test('a plain pattern cannot lead out of the folder', () => {
  for (const glob of ['..', '../a', '**/a/../b', 'a/..'])
    expect(() => parseGlob(glob, refuse)).toThrow('names nothing');
});
