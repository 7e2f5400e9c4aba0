import { expect, test } from 'vitest';
import { majority, search } from '../../src/behaviour/search.ts';

test('every culprit is found in log₂ n trials, and skips widen the answer no more than they must', async () => {
  for (let last = 1; last <= 40; last++) {
    for (let culprit = 1; culprit <= last; culprit++) {
      const tried = [];
      const judge = (point) => (point < culprit ? 'pass' : 'fail');
      expect(await search(last, async (point) => tried.push(point) && judge(point))).toEqual({
        good: culprit - 1,
        bad: culprit,
      });
      expect(tried.length).toBeLessThanOrEqual(Math.ceil(Math.log2(last)));

      const skipped = (point) => point > 0 && point < last && point % 7 > 3;
      let [good, bad] = [culprit - 1, culprit];
      while (skipped(good)) good--;
      while (skipped(bad)) bad++;
      expect(await search(last, async (point) => (skipped(point) ? 'skip' : judge(point)))).toEqual({ good, bad });
    }
  }
});

test.each([
  [3, 'pass pass', 'pass'],
  [3, 'pass fail fail', 'fail'],
  [2, 'fail pass pass', 'pass'],
  [5, 'fail skip', 'skip'],
])('of %i runs, "%s" settles it as %s', async (runs, results, expected) => {
  const left = results.split(' ');
  expect([await majority(runs, async () => left.shift()), left]).toEqual([expected, []]);
});
