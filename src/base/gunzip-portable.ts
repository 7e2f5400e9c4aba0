/** Decompression for browsers, on a port of zlib. A test holds it equal to `gunzip-node.ts`. */
import { Inflate } from 'pako';

/** zlib's largest window, and the flag that accepts gzip only. */
const GZIP_WINDOW = 15 + 16;

export function gunzip(bytes: Uint8Array, size: number): Uint8Array | undefined {
  const content = new Uint8Array(size);
  let length = 0;
  const inflate = new Inflate({ windowBits: GZIP_WINDOW });
  inflate.onData = (chunk) => {
    // This throws past the end of `content`, which stops the decompression.
    content.set(chunk, length);
    length += chunk.length;
  };
  try {
    return inflate.push(bytes, true) && length === size ? content : undefined;
  } catch {
    return undefined;
  }
}
