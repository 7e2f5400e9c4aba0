/**
 * The OpenTimestamps proof format. A proof is a tree of operations on a message, such as "append
 * these bytes" and "hash", whose leaves are attestations: a calendar's promise, or a Bitcoin block
 * whose Merkle root is the message that the path has led to.
 */
import { hash } from 'node:crypto';
import { ripemd160 } from '@noble/hashes/legacy.js';
import { keccak_256 } from '@noble/hashes/sha3.js';

const MAGIC = Buffer.from('\0OpenTimestamps\0\0Proof\0\xbf\x89\xe2\xe8\x84\xe8\x92\x94', 'latin1');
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

const UNARY: Readonly<Record<number, (message: Buffer) => Uint8Array>> = {
  [SHA1]: (message) => hash('sha1', message, 'buffer'),
  3: ripemd160,
  [SHA256]: (message) => hash('sha256', message, 'buffer'),
  103: keccak_256,
  242: (message) => Buffer.from(message).reverse(),
  243: (message) => Buffer.from(message.toString('hex')),
};

/** A leaf. Those of other chains, and those behind SHA-1, are passed over. */
export interface Leaf {
  message: Buffer;
  /** The block that attests it. Without one, a calendar has promised to get it into a block. */
  height?: number;
  /** The operations that lead to it, as they are written. */
  path: Buffer[];
}

export type Parsed = { leaves: Leaf[] } | { problem: string };

class Malformed extends Error {}

class Reader {
  offset = 0;
  readonly bytes: Buffer;

  constructor(bytes: Uint8Array) {
    this.bytes = Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length);
  }

  take(length: number): Buffer {
    if (this.offset + length > this.bytes.length) throw new Malformed('it is cut off');
    this.offset += length;
    return this.bytes.subarray(this.offset - length, this.offset);
  }

  byte(): number {
    return this.take(1).readUInt8();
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

  sized(most: number): Buffer {
    const length = this.number();
    if (length === 0 || length > most) throw new Malformed('a field in it is empty or too long');
    return this.take(length);
  }
}

function fileHeader(digest: Uint8Array): Buffer {
  return Buffer.concat([MAGIC, Uint8Array.of(VERSION, SHA256), digest]);
}

/** A `.ots` file for what has this SHA-256 digest: these operations, then what a calendar made of their result. */
export function proofFile(digest: Uint8Array, path: readonly Uint8Array[], reply: Uint8Array): Buffer {
  return Buffer.concat([fileHeader(digest), ...path, reply]);
}

export function parseProof(file: Uint8Array, digest: Uint8Array): Parsed {
  const reader = new Reader(file);
  const header = fileHeader(digest);
  const leaves: Leaf[] = [];
  try {
    if (!reader.take(MAGIC.length).equals(MAGIC)) throw new Malformed('it is not an OpenTimestamps proof');
    if (!reader.take(header.length - MAGIC.length).equals(header.subarray(MAGIC.length))) {
      throw new Malformed('it is the proof of something else');
    }
    readTree(reader, Buffer.from(digest), [], leaves);
    if (reader.offset < file.length) throw new Malformed('bytes follow its end');
    return { leaves };
  } catch (error) {
    if (error instanceof Malformed) return { problem: error.message };
    throw error;
  }
}

function readTree(reader: Reader, message: Buffer, path: Buffer[], leaves: Leaf[]): void {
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

function operate(tag: number, message: Buffer, reader: Reader): Buffer {
  if (tag === APPEND) return Buffer.concat([message, reader.sized(LONGEST_MESSAGE)]);
  if (tag === PREPEND) return Buffer.concat([reader.sized(LONGEST_MESSAGE), message]);
  const operation = UNARY[tag];
  if (!operation) throw new Malformed(`it has an operation, ${tag}, that is not known`);
  return Buffer.from(operation(message));
}

function readAttestation(reader: Reader, message: Buffer, path: Buffer[]): Leaf[] {
  const kind = reader.take(8).toString('hex');
  const length = reader.number();
  if (length > LONGEST_PAYLOAD) throw new Malformed('an attestation in it is too long');
  const payload = new Reader(reader.take(length));
  if (kind === BITCOIN) return [{ message, path, height: payload.number() }];
  return kind === PENDING ? [{ message, path }] : [];
}
