const encoder = new TextEncoder();
const exact = new TextDecoder('utf-8', { fatal: true, ignoreBOM: true });
const forgiving = new TextDecoder();

export const LINE_FEED = 0x0a;

export function utf8(text: string): Uint8Array {
  return encoder.encode(text);
}

/** The text of signed bytes, which encodes back to those very bytes; undefined if they are not UTF-8. */
export function exactText(bytes: Uint8Array): string | undefined {
  try {
    return exact.decode(bytes);
  } catch {
    return undefined;
  }
}

/** The text of a file that a person saved. */
export function plainText(bytes: Uint8Array): string {
  return forgiving.decode(bytes);
}

export function sameBytes(a: Uint8Array, b: Uint8Array): boolean {
  return a.length === b.length && a.every((byte, index) => byte === b[index]);
}
