import { LINE_FEED } from '../base/bytes.ts';
import { RECORD_VERSION } from '../base/layout.ts';
import { type Event, type HmacKey, hasValidMac, readEvent } from './event.ts';

export interface LineFault {
  /** Counted from 1. */
  line: number;
  fault: 'not-an-event' | 'version' | 'link' | 'mac' | 'checkpoint' | 'data';
}

/**
 * Checks a run of lines in order and hands each event to `visit`, which may name a fault of its
 * own. MACs are checked if there is a key. Lines end at byte 0x0A only.
 */
export function walkChain(
  bytes: Uint8Array,
  key: HmacKey | undefined,
  visit: (event: Event, line: Uint8Array) => LineFault['fault'] | undefined,
): LineFault | undefined {
  let previous: Event | undefined;
  for (let start = 0, line = 1; start < bytes.length; line++) {
    const end = bytes.indexOf(LINE_FEED, start);
    if (end === -1) return { line, fault: 'not-an-event' };
    const lineBytes = new Uint8Array(bytes.buffer, bytes.byteOffset + start, end - start);
    const event = readEvent(lineBytes);
    if (!event) return { line, fault: 'not-an-event' };
    if (event.v !== RECORD_VERSION) return { line, fault: 'version' };
    if (previous && (event.prev !== previous.mac || event.seq !== previous.seq + 1)) return { line, fault: 'link' };
    if (key && !hasValidMac(lineBytes, event, key)) return { line, fault: 'mac' };
    const fault = visit(event, lineBytes);
    if (fault) return { line, fault };
    previous = event;
    start = end + 1;
  }
  return undefined;
}

/** The last line of a run that ends in a line feed, without it. */
export function lastLine(bytes: Uint8Array): Uint8Array {
  const end = Math.max(bytes.length - 1, 0);
  return bytes.subarray(end === 0 ? 0 : bytes.lastIndexOf(LINE_FEED, end - 1) + 1, end);
}

/** Every whole line, without its line feed. */
export function* splitLines(bytes: Uint8Array): Generator<Uint8Array> {
  for (let start = 0, end = bytes.indexOf(LINE_FEED); end !== -1; end = bytes.indexOf(LINE_FEED, start)) {
    yield bytes.subarray(start, end);
    start = end + 1;
  }
}
