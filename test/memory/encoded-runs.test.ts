import { expect, test } from 'vitest';
import { encodedRunsIn } from '../../src/memory/flags/encoded.ts';

const RUN = 'xY3'.repeat(20);

test('the shortest encoded run is found wherever it lies among spaces, and a shorter one is not', () => {
  for (let start = 0; start < 130; start++) {
    for (const filler of [' ', '.', 'a.. ', '\n']) {
      const before = filler.repeat(start).slice(0, start).replace(/a$/, '.');
      for (const after of ['', ' ', `.${' '.repeat(70)}`]) {
        expect([...encodedRunsIn(before + RUN + after, 'a.md')]).toEqual([[start, start + RUN.length]]);
        expect([...encodedRunsIn(before + RUN.slice(1) + after, 'a.md')]).toEqual([]);
      }
    }
  }
});
