import fc from 'fast-check';
import { expect, test } from 'vitest';
import { bySealOrder } from '../../src/chain/graph.ts';
import { pinOf } from '../../src/chain/pin.ts';
import { sha256 } from '../../src/crypto/node.ts';
import { comparePins } from '../../src/verify/witnesses/compare-pins.ts';

/** Three segments share each number, as those of branches do. */
const SEGMENTS = Array.from({ length: 18 }, (_, n) => ({ to: 8 + (n % 6), root: sha256(`${n}`) })).sort(bySealOrder);

test('missing and unpinned segments are found in whatever order the pins were added', () => {
  const pinned = fc.oneof(fc.subarray(SEGMENTS), fc.shuffledSubarray(SEGMENTS));
  const property = fc.property(fc.subarray(SEGMENTS), pinned, fc.nat(18), (attested, seen, split) => {
    const trail = { attested, accepted: new Set(), holds: (root) => attested.some((it) => it.root === root) };
    const pins = seen.map(pinOf);
    expect(comparePins(trail, { tip: '', pushed: pins.slice(0, split), unpushed: pins.slice(split) })).toEqual({
      unpinned: attested.filter((it) => !seen.includes(it)),
      missing: seen.filter((it) => !attested.includes(it)).map(pinOf),
    });
  });
  fc.assert(property, { seed: 1, numRuns: 500 });
});
