/**
 * One spelling of POSIX ustar: regular files, with nothing in a header but the name and the size.
 * The reader refuses every other spelling, so it cannot see other files than `tar` would unpack.
 */
import { utf8 } from './bytes.ts';

export type TarFile = [name: string, bytes: Uint8Array];

const BLOCK = 512;
const NAME_LENGTH = 100;
const SIZE_AT = 124;
const SIZE_DIGITS = 11;
const CHECKSUM_AT = 148;
/** Two blocks of zeros. */
export const TAR_END = 2 * BLOCK;

/** Mode 644, owner and group 0, size and time 0, a blank checksum, a regular file, and the magic with its version. */
const TEMPLATE = new Uint8Array(BLOCK);
TEMPLATE.set(
  utf8(['0000644', '0000000', '0000000', '00000000000', '00000000000', '        0'].join('\0')),
  NAME_LENGTH,
);
TEMPLATE.set(utf8(['ustar', '00'].join('\0')), 257);

function writeAscii(target: Uint8Array, at: number, text: string): void {
  for (let index = 0; index < text.length; index++) target[at + index] = text.charCodeAt(index);
}

/** Up to the first NUL. */
function readAscii(field: Uint8Array): string {
  const end = field.indexOf(0);
  return Reflect.apply(String.fromCharCode, undefined, end === -1 ? field : field.subarray(0, end));
}

function writeHeader(header: Uint8Array, name: string, size: number): void {
  header.set(TEMPLATE);
  writeAscii(header, 0, name);
  writeAscii(header, SIZE_AT, size.toString(8).padStart(SIZE_DIGITS, '0'));
  let sum = 0;
  for (let index = 0; index < BLOCK; index++) sum += header[index] ?? 0;
  writeAscii(header, CHECKSUM_AT, `${sum.toString(8).padStart(6, '0')}\0`);
}

/** What a file of this size takes up, with its header and its padding. */
export function tarLength(size: number): number {
  return BLOCK * (1 + Math.ceil(size / BLOCK));
}

/** Names are ASCII, of fewer than 100 characters. */
export function encodeTar(files: readonly TarFile[]): Uint8Array {
  const tar = new Uint8Array(files.reduce((sum, [, bytes]) => sum + tarLength(bytes.length), TAR_END));
  let at = 0;
  for (const [name, bytes] of files) {
    writeHeader(tar.subarray(at, at + BLOCK), name, bytes.length);
    tar.set(bytes, at + BLOCK);
    at += tarLength(bytes.length);
  }
  return tar;
}

function isZero(bytes: Uint8Array, start: number, end: number): boolean {
  for (let index = start; index < end; index++) if (bytes[index] !== 0) return false;
  return true;
}

/** The files, as views of `tar`, if `encodeTar` would make these very bytes of them. */
export function decodeTar(tar: Uint8Array): TarFile[] | undefined {
  const files: TarFile[] = [];
  const expected = new Uint8Array(BLOCK);
  const last = tar.length - TAR_END;
  let at = 0;
  while (at < last) {
    const name = readAscii(tar.subarray(at, at + NAME_LENGTH));
    const digits = readAscii(tar.subarray(at + SIZE_AT, at + SIZE_AT + SIZE_DIGITS));
    if (!/^[0-7]+$/.test(digits)) return undefined;
    const size = Number.parseInt(digits, 8);
    writeHeader(expected, name, size);
    for (let index = 0; index < BLOCK; index++) if (tar[at + index] !== expected[index]) return undefined;
    const [start, next] = [at + BLOCK, at + tarLength(size)];
    if (!isZero(tar, start + size, next)) return undefined;
    files.push([name, tar.subarray(start, start + size)]);
    at = next;
  }
  return at === last && isZero(tar, last, tar.length) ? files : undefined;
}
