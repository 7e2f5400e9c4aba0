/** Bisection over numbered points, some of which cannot be tested. */

export type Trial = 'pass' | 'fail' | 'skip';

/** `good` passes and `bad` fails. Every point between them was skipped. */
export interface Bounds {
  good: number;
  bad: number;
}

/** Point 0 passes and `last` fails. `tryPoint` is also told between which points the search stands. */
export async function search(
  last: number,
  tryPoint: (point: number, bounds: Bounds) => Promise<Trial>,
): Promise<Bounds> {
  const bounds = { good: 0, bad: last };
  const skipped: number[] = [];
  for (let point = nextPoint(bounds, skipped); point !== undefined; point = nextPoint(bounds, skipped)) {
    const trial = await tryPoint(point, { ...bounds });
    if (trial === 'skip') skipped.push(point);
    else bounds[trial === 'pass' ? 'good' : 'bad'] = point;
  }
  return bounds;
}

/** The middle of the widest stretch that has not been tried. Points next to a skipped one tend to be skipped too. */
function nextPoint({ good, bad }: Bounds, skipped: readonly number[]): number | undefined {
  const edges = [...skipped.filter((point) => point > good && point < bad).sort((a, b) => a - b), bad];
  let widest = { from: good, to: good };
  let from = good;
  for (const to of edges) {
    if (to - from > widest.to - widest.from) widest = { from, to };
    from = to;
  }
  return widest.to - widest.from > 1 ? Math.floor((widest.from + widest.to) / 2) : undefined;
}

/** What more than half of `runs` runs give. It stops once that is settled, and a tie gets one more run. */
export async function majority(runs: number, run: () => Promise<Trial>): Promise<Trial> {
  const votes = { pass: 0, fail: 0 };
  for (;;) {
    const trial = await run();
    if (trial === 'skip' || ++votes[trial] > runs / 2) return trial;
  }
}
