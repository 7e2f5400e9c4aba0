import { spawnSync } from 'node:child_process';
import { gzipSync } from 'node:zlib';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import * as node from '../../src/base/gunzip-node.ts';
import * as portable from '../../src/base/gunzip-portable.ts';
import { decodeTar, encodeTar } from '../../src/base/tar.ts';
import { archiveContent, unpackArchive, unpackedSize } from '../../src/chain/archive.ts';
import { random, sha256 } from '../../src/crypto/node.ts';

const FUZZ = { seed: 17, numRuns: Number(process.env.MNEMA_FUZZ_RUNS ?? 500) };
const NAME = '7-0123456789abcdef';
const bytes = (text) => new TextEncoder().encode(text);
const CONTENT = archiveContent(new Map([[NAME, { segment: bytes('lines\n'), attestation: bytes('signed\n') }]]));
const PACKED = gzipSync(CONTENT);
const unpack = (packed) => unpackArchive(packed, sha256(packed));
const tarOf = (...names) => gzipSync(encodeTar(names.map((name) => [name, random(100)])));

test('tar reads what is written, and so does the reader', () => {
  const listed = spawnSync('tar', ['-tzf', '-'], { input: PACKED, encoding: 'utf8' });
  expect([listed.stdout, listed.stderr]).toEqual([`${NAME}.jsonl\nattest/${NAME}.att\n`, '']);
  const files = fc.array(
    fc.tuple(fc.stringMatching(/^[a-z/]{1,99}$/), fc.uint8Array({ maxLength: 1100, size: 'max' })),
  );
  fc.assert(
    fc.property(files, (it) => void expect(decodeTar(encodeTar(it))).toEqual(it)),
    { ...FUZZ, numRuns: 30 },
  );
});

test('every byte of the tar file is either content or fixed', () => {
  const accepted = [...CONTENT.keys()].filter((at) => decodeTar(CONTENT.with(at, CONTENT[at] ^ 1)));
  expect(accepted.length).toBe('lines\nsigned\n'.length);
  for (const length of [0, 511, 1536, CONTENT.length - 512])
    expect(decodeTar(CONTENT.subarray(0, length))).toBeUndefined();
  expect(decodeTar(Buffer.concat([CONTENT, CONTENT]))).toBeUndefined();
});

test('an archive holds pairs of a segment and its attestation, and nothing else', () => {
  const [segment, attestation] = [`${NAME}.jsonl`, `attest/${NAME}.att`];
  expect([...unpack(tarOf(segment, attestation)).keys()]).toEqual([NAME]);
  for (const names of [
    [segment],
    [attestation, segment],
    [segment, attestation, segment, attestation],
    [`../${segment}`, `attest/../${NAME}.att`],
    [segment, attestation, '../policy', '../config.json'],
  ])
    expect(unpack(tarOf(...names)), `${names}`).toBe('form');
  expect(unpackArchive(PACKED, sha256('other'))).toBe('digest');
});

test('a bomb is refused, whatever size it states', () => {
  const bomb = gzipSync(Buffer.alloc(8 * 1024 * 1024));
  expect(unpack(bomb)).toBe('too-large');
  bomb.writeUInt32LE(4096, bomb.length - 4);
  expect(unpack(bomb)).toBe('form');
  expect(portable.gunzip(bomb, 4096)).toBeUndefined();
});

test('the command and the page unpack the same streams', () => {
  const tail = fc.oneof(
    fc.constant(new Uint8Array()),
    fc.uint8Array(),
    fc.constantFrom(gzipSync(''), PACKED, PACKED.subarray(-4)),
  );
  const edits = fc.array(fc.tuple(fc.nat(PACKED.length - 1), fc.nat(255)), { maxLength: 2 });
  const agree = (edits, cut, head, tail) => {
    const stream = Buffer.concat([head, PACKED.subarray(0, cut ?? undefined), tail]);
    for (const [at, byte] of edits) stream[at] = byte;
    const [one, other] = [node, portable].map(({ gunzip }) => gunzip(stream, CONTENT.length));
    expect(other && sha256(other)).toBe(one && sha256(one));
    const read = unpack(stream);
    expect(typeof read === 'string' || (read.has(NAME) && unpackedSize(stream) === CONTENT.length)).toBe(true);
  };
  const [cut, head] = [fc.option(fc.nat(PACKED.length), { freq: 2 }), fc.constantFrom(new Uint8Array(), gzipSync(''))];
  fc.assert(fc.property(edits, cut, head, tail, agree), FUZZ);
});
