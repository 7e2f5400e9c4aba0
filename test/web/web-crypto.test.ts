import { Point } from '@noble/ed25519';
import { expect, test } from 'vitest';
import * as node from '../../src/crypto/node.ts';
import * as portable from '../../src/crypto/portable.ts';
import { withWebCrypto } from '../../src/crypto/web-crypto.ts';

const seed = new Uint8Array(32).fill(7);
const key = node.ed25519PublicKey(seed);

test('no result rests on an assumed signature, also one that is met only after another has failed', async () => {
  const [good, bad, hidden] = [1, 2, 3].map((byte) => [
    key,
    Uint8Array.of(byte),
    node.ed25519Sign(seed, Uint8Array.of(1)),
  ]);
  let runs = 0;
  const run = (...signatures) =>
    withWebCrypto(() => {
      runs++;
      return signatures.findIndex((it) => portable.ed25519Verify(...it));
    });
  expect([await run(good), runs]).toEqual([0, 1]);
  expect(await run(bad, hidden, good)).toBe(2);
  expect(await run(bad, hidden)).toBe(-1);
  expect(portable.ed25519Verify(...bad)).toBe(false);
});

test('signatures that only the holder of a key can craft get the answer that Node gives', async () => {
  const order = Point.CURVE().n;
  const number = (bytes) => BigInt(`0x${Buffer.from(bytes).reverse().toString('hex')}`);
  const message = Uint8Array.of(1);
  const secret = 12_345n;
  const crafted = Point.BASE.multiply(secret).toBytes();
  const signWith = (r, point) => {
    const k = number(node.sha512(Buffer.concat([point.toBytes(), crafted, message]))) % order;
    const s = Buffer.from(((r + k * secret) % order).toString(16).padStart(64, '0'), 'hex').reverse();
    return [crafted, message, new Uint8Array(Buffer.concat([point.toBytes(), s]))];
  };
  const ofOrderFour = Point.fromBytes(new Uint8Array(32), true);
  const cases = [signWith(0n, Point.ZERO), signWith(5n, Point.BASE.multiply(5n).add(ofOrderFour))];
  expect(cases.map((it) => node.ed25519Verify(...it))).toEqual([true, false]);
  expect(cases.map((it) => portable.ed25519Verify(...it))).toEqual([true, false]);
  expect(await withWebCrypto(() => cases.map((it) => portable.ed25519Verify(...it)))).toEqual([true, false]);
});
