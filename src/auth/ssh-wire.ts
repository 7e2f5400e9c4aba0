/** The `string` of RFC 4251, section 5: a 32-bit big-endian length, then that many bytes. */
import { utf8 } from '../base/bytes.ts';

export function sshStrings(...fields: (Uint8Array | string)[]): Uint8Array {
  const parts = fields.map((field) => (typeof field === 'string' ? utf8(field) : field));
  const bytes = new Uint8Array(parts.reduce((length, part) => length + 4 + part.length, 0));
  const view = new DataView(bytes.buffer);
  let offset = 0;
  for (const part of parts) {
    view.setUint32(offset, part.length);
    bytes.set(part, offset + 4);
    offset += 4 + part.length;
  }
  return bytes;
}

/** The strings that fill `bytes` exactly, as views of it; undefined if they do not, or are more than `most`. */
export function readSshStrings(bytes: Uint8Array, most: number): Uint8Array[] | undefined {
  const view = new DataView(bytes.buffer, bytes.byteOffset, bytes.length);
  const strings: Uint8Array[] = [];
  let offset = 0;
  while (offset + 4 <= bytes.length && strings.length < most) {
    const start = offset + 4;
    offset = start + view.getUint32(offset);
    strings.push(bytes.subarray(start, offset));
  }
  return offset === bytes.length ? strings : undefined;
}
