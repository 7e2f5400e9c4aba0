/** The `ingest` protocol: JSON lines in, and for each an answer out, in order, once its event is on disk. */
import { setTimeout } from 'node:timers/promises';
import { exactText, LINE_FEED } from '../base/bytes.ts';
import { MnemaError, messageOf } from '../base/errors.ts';
import { formatBytes, LIMITS } from '../base/limits.ts';
import type { Prepared, Writer } from '../write/writer.ts';
import { parseEnvelope } from './ingest-envelope.ts';
import { RecentIntents } from './recent-intents.ts';

/** The version of the envelope. Producers compare it with the one that they were written for. */
export const SCHEMA_VERSION = '1.0.0';

export type IngestAnswer =
  | { ok: true; type: string; call_id: string; seq: number; event_hash: string }
  | { ok: false; error: { code: string; message: string } };

/** What one read gives at most. */
const FULL_CHUNK = 64 * 1024;
const CHUNKS_PER_SYNC = 3;
/** However short lines are, no more than this many are in memory. */
const LINES_PER_SYNC = 2000;

/** A line, or undefined for one that was too long to hold. */
type Line = Uint8Array | undefined;
type Accepted = { type: string; call: string; event: Prepared };

/** The answers to the lines that have arrived together, which share one sync. Blank lines get none. */
export async function* ingest(input: AsyncIterable<Buffer>, writer: Writer): AsyncGenerator<IngestAnswer[]> {
  const intents = new RecentIntents();
  let number = 0;
  for await (const lines of arrivingLines(gathered(input))) {
    await writer.refresh();
    const read = lines.flatMap((line) => readLine(line, ++number, intents, writer) ?? []);
    if (read.length > 0) yield await append(read, writer);
  }
}

function readLine(
  line: Line,
  number: number,
  intents: RecentIntents,
  writer: Writer,
): Accepted | IngestAnswer | undefined {
  try {
    const text = textOf(line);
    if (text === '') return undefined;
    const event = parseEnvelope(text);
    intents.pair(event);
    return { type: event.kind, call: event.data.call_id, event: writer.prepare(event) };
  } catch (error) {
    if (!(error instanceof MnemaError)) throw error;
    return refusal(error.code, `line ${number}: ${error.message}. ${error.remedy}`);
  }
}

/** Trimming takes a byte order mark and a carriage return too. */
function textOf(line: Line): string {
  if (!line) throw new MnemaError('limit', `it is longer than ${formatBytes(LIMITS.ingestLineBytes)}`, 'Send less');
  const text = exactText(line);
  if (text === undefined) throw new MnemaError('bad-input', 'it is not UTF-8', 'Send UTF-8');
  return text.trim();
}

async function append(read: readonly (Accepted | IngestAnswer)[], writer: Writer): Promise<IngestAnswer[]> {
  const events = read.flatMap((it) => ('event' in it ? it.event : []));
  let failure: unknown;
  const receipts = await (events.length > 0 ? writer.appendAll(events) : Promise.resolve([])).catch((error) => {
    failure = error;
    return [];
  });
  let next = 0;
  return read.map((it) => {
    if (!('event' in it)) return it;
    const receipt = receipts[next++];
    if (!receipt) return refusal('not-written', `the event could not be written: ${messageOf(failure)}`);
    return { ok: true, type: it.type, call_id: it.call, seq: receipt.seq, event_hash: receipt.mac };
  });
}

function refusal(code: string, message: string): IngestAnswer {
  return { ok: false, error: { code, message } };
}

/** A full chunk means that the producer is ahead, so the next is worth a millisecond's wait. Nobody else waits. */
async function* gathered(input: AsyncIterable<Buffer>): AsyncGenerator<Buffer> {
  const chunks = input[Symbol.asyncIterator]();
  let parts: Buffer[] = [];
  for (let next = chunks.next(); ; ) {
    const arrived = await (parts.length > 0 ? Promise.race([next, setTimeout(1)]) : next);
    if (arrived && !arrived.done) parts.push(arrived.value);
    if (parts.length > 0 && (arrived?.value?.length !== FULL_CHUNK || parts.length === CHUNKS_PER_SYNC)) {
      yield Buffer.concat(parts);
      parts = [];
    }
    if (arrived?.done) return;
    if (arrived) next = chunks.next();
  }
}

/** The lines that each chunk completes. Of a line past the limit nothing is held. */
async function* arrivingLines(input: AsyncIterable<Buffer>): AsyncGenerator<Line[]> {
  let parts: Buffer[] = [];
  let length = 0;
  const hold = (part: Buffer): void => {
    length += part.length;
    if (length > LIMITS.ingestLineBytes) parts = [];
    else parts.push(part);
  };
  const take = (): Line => {
    const line = parts.length > 1 ? Buffer.concat(parts) : parts[0];
    parts = [];
    length = 0;
    return line;
  };
  for await (const chunk of input) {
    const lines: Line[] = [];
    let start = 0;
    for (let end = chunk.indexOf(LINE_FEED); end !== -1; end = chunk.indexOf(LINE_FEED, start)) {
      hold(chunk.subarray(start, end));
      if (lines.push(take()) === LINES_PER_SYNC) yield lines.splice(0);
      start = end + 1;
    }
    if (start < chunk.length) hold(chunk.subarray(start));
    yield lines;
  }
  if (length > 0) yield [take()];
}
