import { createHash, createHmac } from 'node:crypto';
import fs from 'node:fs';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { parsePublicKey, publicKey } from '../../src/auth/public-key.ts';
import { armorSignature, signedData, verifySignature } from '../../src/auth/sshsig.ts';
import { MerkleTree } from '../../src/chain/merkle.ts';
import * as node from '../../src/crypto/node.ts';
import * as portable from '../../src/crypto/portable.ts';
import { VECTORS } from '../support/world.ts';

const hex = (bytes) => Buffer.from(bytes).toString('hex');
const key = fc.uint8Array({ minLength: 32, maxLength: 32 });
const data = fc.oneof(fc.uint8Array({ maxLength: 9000, size: 'max' }), fc.string({ unit: 'binary', maxLength: 3000 }));

function rootOf(leaves) {
  const tree = new MerkleTree();
  for (const leaf of leaves) tree.add(leaf);
  return tree.root();
}

/** RFC 6962, section 2.1, as it is written. */
function naiveRoot(leaves) {
  const hash = (...parts) => createHash('sha256').update(Buffer.concat(parts)).digest();
  if (leaves.length < 2) return hash(...leaves.flatMap((leaf) => [Buffer.of(0), leaf]));
  const split = 2 ** Math.floor(Math.log2(leaves.length - 1));
  return hash(Buffer.of(1), naiveRoot(leaves.slice(0, split)), naiveRoot(leaves.slice(split)));
}

test('Merkle roots equal the published vectors', ({ skip }) => {
  const file = `${VECTORS}/merkle/rfc6962.json`;
  if (!fs.existsSync(file)) skip(`${file} is absent`);
  const { leaves, roots } = JSON.parse(fs.readFileSync(file, 'utf8'));
  const bytes = leaves.map((leaf) => Buffer.from(leaf, 'hex'));
  expect(roots.map((_, size) => rootOf(bytes.slice(0, size)))).toEqual(roots);
});

test('Merkle roots equal the definition for every size up to 100, with leaves around the size of the buffer', () => {
  const leaves = Array.from({ length: 100 }, (_, n) => Buffer.alloc(n % 2 ? n : 4080 + n / 2, n));
  for (let size = 0; size <= 100; size++)
    expect(rootOf(leaves.slice(0, size))).toBe(hex(naiveRoot(leaves.slice(0, size))));
});

test('both sets of primitives offer the same functions, and hash alike', () => {
  expect(Object.keys(portable).sort()).toEqual(Object.keys(node).sort());
  const digests = (it, input) => {
    const into = new Uint8Array(40);
    it.sha256Into(Buffer.from(input), into, 3);
    return [it.sha256(input), hex(into), hex(it.sha512(Buffer.from(input)))];
  };
  fc.assert(
    fc.property(data, (input) => void expect(digests(portable, input)).toEqual(digests(node, input))),
    { seed: 1 },
  );
});

test('both write base64 alike, and read it back', () => {
  const property = fc.property(fc.uint8Array({ maxLength: 300, size: 'max' }), (bytes) => {
    for (const { toBase64, fromBase64 } of [node, portable]) {
      expect(toBase64(bytes)).toBe(btoa(String.fromCharCode(...bytes)));
      expect(fromBase64(toBase64(bytes))).toEqual(bytes);
    }
  });
  fc.assert(property, { seed: 1 });
});

test('a signature has one spelling, although Node reads base64 leniently', () => {
  const [seed, message] = [new Uint8Array(32).fill(7), Buffer.from('signed')];
  const signer = publicKey(node.ed25519PublicKey(seed));
  const armored = armorSignature(signer, 'file', node.ed25519Sign(seed, signedData('file', message)));
  expect(verifySignature(armored, 'file', message).text).toBe(signer.text);
  for (let at = 0; at < armored.length; at++) {
    const next = String.fromCharCode(armored.charCodeAt(at) + 1);
    for (const changed of [next, `=${armored[at]}`, `\n${armored[at]}`, ''])
      expect(verifySignature(armored.slice(0, at) + changed + armored.slice(at + 1), 'file', message)).toBeUndefined();
  }
});

test('one HMAC function, used for inputs of any size in turn, equals createHmac', () => {
  const property = fc.property(key, fc.array(data, { maxLength: 5 }), (secret, inputs) => {
    const expected = inputs.map((input) => createHmac('sha256', secret).update(input).digest('hex'));
    for (const { hmacWith } of [node, portable]) expect(inputs.map(hmacWith(secret))).toEqual(expected);
  });
  fc.assert(property, { seed: 2, numRuns: 50 });
});

test('both sign alike, and refuse a changed bit of the key, the message or the signature', () => {
  const property = fc.property(key, fc.uint8Array({ minLength: 1 }), fc.nat(), (seed, message, bit) => {
    const parts = [node.ed25519PublicKey(seed), message, node.ed25519Sign(seed, message)];
    expect([portable.ed25519PublicKey(seed), message, portable.ed25519Sign(seed, message)].map(hex)).toEqual(
      parts.map(hex),
    );
    for (const { ed25519Verify } of [node, portable]) {
      expect(ed25519Verify(...parts)).toBe(true);
      for (const [index, part] of parts.entries()) {
        const changed = part.map((byte, at) => (at === (bit >> 3) % part.length ? byte ^ (1 << (bit % 8)) : byte));
        expect(ed25519Verify(...parts.with(index, changed))).toBe(false);
      }
    }
  });
  fc.assert(property, { seed: 3, numRuns: 20 });
});

test('a second spelling of a signature, with the group order added, is refused', () => {
  const [seed, message] = [new Uint8Array(32), Uint8Array.of(1)];
  const signature = Buffer.from(node.ed25519Sign(seed, message));
  const order = 2n ** 252n + 27742317777372353535851937790883648493n;
  const scalar = BigInt(`0x${hex(Buffer.from(signature.subarray(32)).reverse())}`) + order;
  Buffer.from(scalar.toString(16).padStart(64, '0'), 'hex').reverse().copy(signature, 32);
  for (const it of [node, portable])
    expect(it.ed25519Verify(it.ed25519PublicKey(seed), message, signature)).toBe(false);
});

test('a public key that anyone can sign for is refused', () => {
  const identity = Uint8Array.from({ length: 32 }, (_, index) => Number(index === 0));
  for (const weak of [identity, new Uint8Array(32)]) expect(parsePublicKey(publicKey(weak).text)).toBeUndefined();
  expect(parsePublicKey(publicKey(node.ed25519PublicKey(identity)).text)).toBeDefined();
});
