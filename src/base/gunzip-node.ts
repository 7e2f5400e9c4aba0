/** Decompression on `node:zlib`. `gunzip-portable.ts` offers the same function to browsers. */

/** The content of a gzip file, if it is sound and has exactly `size` bytes. No more than that is ever produced. */
export function gunzip(bytes: Uint8Array, size: number): Uint8Array | undefined {
  // Loaded here, since most runs unpack nothing.
  const { gunzipSync, constants } = process.getBuiltinModule('node:zlib');
  try {
    // One chunk with room to spare, so that the content is not copied.
    const content = gunzipSync(bytes, { maxOutputLength: size, chunkSize: size + constants.Z_MIN_CHUNK });
    return content.length === size ? content : undefined;
  } catch {
    return undefined;
  }
}
