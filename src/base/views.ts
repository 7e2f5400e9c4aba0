/** Longer views are rare, and cost little beside the work on their bytes. */
const LONGEST_KEPT = 2048;

/** Gives the first bytes of a buffer. Making a view costs a third of what hashing a line does, so each is made once. */
export function startsOf(buffer: Uint8Array): (length: number) => Uint8Array {
  const views = new Map<number, Uint8Array>();
  return (length) => {
    let view = views.get(length);
    if (!view) {
      view = new Uint8Array(buffer.buffer, buffer.byteOffset, length);
      if (length <= LONGEST_KEPT) views.set(length, view);
    }
    return view;
  };
}
