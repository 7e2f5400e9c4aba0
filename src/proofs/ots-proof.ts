/**
 * The OpenTimestamps proof format. A proof is a tree of operations on a message, such as "append
 * these bytes" and "hash", whose leaves are attestations: a calendar's promise, or a Bitcoin block
 * whose Merkle root is the message that the path has led to.
 */
import { ripemd160, sha1 } from '@noble/hashes/legacy.js';
import { keccak_256 } from '@noble/hashes/sha3.js';
import { concatBytes } from '@noble/hashes/utils.js';
import { hex } from '@scure/base';
import { sha256 } from '#crypto';
import { sameBytes, utf8 } from '../base/bytes.ts';

const MAGIC = concatBytes(utf8('\0OpenTimestamps\0\0Proof\0'), hex.decode('bf89e2e884e89294'));
const VERSION = 1;
const ATTESTATION = 0x00;
/** Stands before each branch but the last. */
const FORK = 0xff;
const [SHA1, SHA256, APPEND, PREPEND] = [0x02, 0x08, 0xf0, 0xf1];
const PENDING = '83dfe30d2ef90c8e';
const BITCOIN = '0588960d73d71901';

/** The limits of the reference implementation. */
const LONGEST_MESSAGE = 4096;
const LONGEST_PAYLOAD = 8192;
const DEEPEST = 255;

const UNARY: Readonly<Record<number, (message: Uint8Array) => Uint8Array>> = {
  [SHA1]: sha1,
  3: ripemd160,
  [SHA256]: (message) => hex.decode(sha256(message)),
  103: keccak_256,
  242: (message) => Uint8Array.from(message).reverse(),
  243: (message) => utf8(hex.encode(message)),
};

/** A leaf. Those of other chains, and those behind SHA-1, are passed over. */
export interface Leaf {
  message: Uint8Array;
  /** The block that attests it. Without one, a calendar has promised to get it into a block. */
  height?: number;
  /** The operations that lead to it, as they are written. */
  path: Uint8Array[];
}

export type ParsedProof = { leaves: Leaf[] } | { problem: string };

class Malformed extends Error {}

class Reader {
  offset = 0;
  readonly bytes: Uint8Array;

  constructor(bytes: Uint8Array) {
    this.bytes = bytes;
  }

  take(length: number): Uint8Array {
    if (this.offset + length > this.bytes.length) throw new Malformed('it is cut off');
    this.offset += length;
    return this.bytes.subarray(this.offset - length, this.offset);
  }

  byte(): number {
    return this.take(1)[0] ?? 0;
  }

  /** Seven bits to a byte, lowest first. */
  number(): number {
    for (let value = 0, scale = 1; scale < 2 ** 35; scale *= 128) {
      const byte = this.byte();
      value += (byte & 0x7f) * scale;
      if (byte < 0x80) return value;
    }
    throw new Malformed('a number in it is too large');
  }

  sized(most: number): Uint8Array {
    const length = this.number();
    if (length === 0 || length > most) throw new Malformed('a field in it is empty or too long');
    return this.take(length);
  }
}

function fileHeader(digest: Uint8Array): Uint8Array {
  return concatBytes(MAGIC, Uint8Array.of(VERSION, SHA256), digest);
}

/** A `.ots` file for what has this SHA-256 digest: these operations, then what a calendar made of their result. */
export function proofFile(digest: Uint8Array, path: readonly Uint8Array[], reply: Uint8Array): Uint8Array {
  return concatBytes(fileHeader(digest), ...path, reply);
}

export function parseProof(file: Uint8Array, digest: Uint8Array): ParsedProof {
  const reader = new Reader(file);
  const header = fileHeader(digest);
  const leaves: Leaf[] = [];
  try {
    if (!sameBytes(reader.take(MAGIC.length), MAGIC)) throw new Malformed('it is not an OpenTimestamps proof');
    if (!sameBytes(reader.take(header.length - MAGIC.length), header.subarray(MAGIC.length))) {
      throw new Malformed('it is the proof of something else');
    }
    readTree(reader, digest, [], leaves);
    if (reader.offset < file.length) throw new Malformed('bytes follow its end');
    return { leaves };
  } catch (error) {
    if (error instanceof Malformed) return { problem: error.message };
    throw error;
  }
}

/** The Bitcoin blocks that a proof claims, oldest first. None while it has only a calendar's promise. */
export function blocksOf(
  file: Uint8Array,
  digest: Uint8Array,
): { height: number; message: Uint8Array }[] | { problem: string } {
  const parsed = parseProof(file, digest);
  if ('problem' in parsed) return parsed;
  if (parsed.leaves.length === 0) return { problem: 'it leads to no calendar and no Bitcoin block' };
  const blocks = parsed.leaves.flatMap(({ height, message }) => (height === undefined ? [] : { height, message }));
  return blocks.sort((a, b) => a.height - b.height);
}

function readTree(reader: Reader, message: Uint8Array, path: Uint8Array[], leaves: Leaf[]): void {
  if (path.length > DEEPEST || message.length > LONGEST_MESSAGE) throw new Malformed('it is too deep or too long');
  for (let more = true; more; ) {
    const first = reader.byte();
    more = first === FORK;
    const tag = more ? reader.byte() : first;
    const start = reader.offset - 1;
    if (tag === ATTESTATION) leaves.push(...readAttestation(reader, message, path));
    else {
      const result = operate(tag, message, reader);
      readTree(reader, result, [...path, reader.bytes.subarray(start, reader.offset)], tag === SHA1 ? [] : leaves);
    }
  }
}

function operate(tag: number, message: Uint8Array, reader: Reader): Uint8Array {
  if (tag === APPEND) return concatBytes(message, reader.sized(LONGEST_MESSAGE));
  if (tag === PREPEND) return concatBytes(reader.sized(LONGEST_MESSAGE), message);
  const operation = UNARY[tag];
  if (!operation) throw new Malformed(`it has an operation, ${tag}, that is not known`);
  return operation(message);
}

function readAttestation(reader: Reader, message: Uint8Array, path: Uint8Array[]): Leaf[] {
  const kind = hex.encode(reader.take(8));
  const length = reader.number();
  if (length > LONGEST_PAYLOAD) throw new Malformed('a claim of time in it is too long');
  const payload = new Reader(reader.take(length));
  if (kind === BITCOIN) return [{ message, path, height: payload.number() }];
  return kind === PENDING ? [{ message, path }] : [];
}
