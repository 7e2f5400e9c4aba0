import { Point } from '@noble/ed25519';
import { expect, test } from 'vitest';
import { parsePublicKey, publicKey } from '../../src/auth/public-key.ts';

const accepted = (bytes) => parsePublicKey(publicKey(bytes).text) !== undefined;

test('every point of small order is refused, in every encoding, and other points are not', () => {
  const { n, p } = Point.CURVE();
  const small = new Map();
  for (let y = 2; y < 200; y++) {
    const bytes = Uint8Array.of(y, ...new Uint8Array(31));
    let point = Point.ZERO;
    try {
      point = Point.fromBytes(bytes);
    } catch {
      continue;
    }
    expect(accepted(bytes)).toBe(true);
    // n times a point leaves its part of small order.
    const torsion = point.multiply(n - 1n, false).add(point);
    small.set(torsion.toHex(), torsion);
  }
  expect(small.size).toBe(8);
  const encode = (value) => Buffer.from(value.toString(16).padStart(64, '0'), 'hex').reverse();
  for (const point of small.values()) {
    const { y } = point.toAffine();
    for (const form of [y, y + p].filter((it) => it < 2n ** 255n)) {
      expect([accepted(encode(form)), accepted(encode(form + 2n ** 255n))]).toEqual([false, false]);
    }
  }
});
