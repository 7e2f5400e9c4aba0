/**
 * The journal of one working folder: events that are on disk and not yet sealed. It is a row of
 * batches, `<first seq>-<HMAC key>.jsonl`, each of which becomes one segment. Only the last batch
 * is appended to; creating an empty one after it closes it.
 */
import fs from 'node:fs';
import { dirname } from 'node:path';
import { LINE_FEED } from '../base/bytes.ts';
import { LIMITS } from '../base/limits.ts';
import { chainLine, type HmacKey, hasValidMac, newChain, readEvent, type Tip } from '../chain/event.ts';
import { lastLine } from '../chain/lines.ts';
import {
  ifPresent,
  listFolder,
  makeFolder,
  readBytes,
  removeFile,
  rename,
  syncFolder,
  withFile,
} from '../disk/atomic-file.ts';
import { Lock } from '../disk/lock.ts';
import { pathIn } from '../disk/path-in.ts';

/** Leaves room for text that takes three bytes a character, for one more event and for the checkpoint. */
const BATCH_BYTES = LIMITS.segmentBytes / 4;
const SHORT_TAIL = 4096;
/** Enough of a line to hold `v`, `seq` and `at`. */
const LINE_HEAD = 96;

export interface Batch {
  name: string;
  path: string;
  firstSeq: number;
  /** The fingerprint of its HMAC key. */
  hmac: string;
}

export interface Appended {
  tips: Tip[];
  /** Whether a closed batch is waiting to be sealed. */
  backlog: boolean;
  /** The time of the open batch's first event. */
  openedAt: number;
}

/** Where the next line goes. */
interface End {
  tip: Tip;
  size: number;
}

export class Journal {
  readonly folder: string;

  constructor(folder: string) {
    this.folder = folder;
  }

  /** Oldest first. */
  batches(): Batch[] {
    const batches = listFolder(this.folder).flatMap((name): Batch[] => {
      const [, seq, hmac] = /^(\d{1,15})-([0-9a-f]{64})\.jsonl$/.exec(name) ?? [];
      return hmac ? [{ name, path: pathIn(this.folder, name), firstSeq: Number(seq), hmac }] : [];
    });
    return batches.sort((a, b) => a.firstSeq - b.firstSeq);
  }

  /** A batch's whole lines. What follows the last line feed was cut short, and never acknowledged. */
  read(batch: Batch): Buffer {
    const bytes = readBytes(batch.path) ?? Buffer.alloc(0);
    return bytes.subarray(0, bytes.lastIndexOf(LINE_FEED) + 1);
  }

  /** Appends encoded drafts under one lock and, within a batch, one sync. It reads the last line only. */
  append(drafts: readonly string[], key: HmacKey, batchEvents: number): Promise<Appended> {
    return this.locked(() => {
      const batches = this.batches();
      let batch = batches.at(-1) ?? this.begin(1, key.fingerprint);
      if (batch.hmac !== key.fingerprint) batch = this.beginAfter(batch, key.fingerprint);
      const tips: Tip[] = [];
      let openedAt = Date.now();
      let full = false;
      while (tips.length < drafts.length || full) {
        if (full) batch = this.beginAfter(batch, key.fingerprint);
        const { firstSeq } = batch;
        full = withFile(batch.path, 'r+', (fd) => {
          const stats = fs.fstatSync(fd);
          const end = findEnd(fd, stats.size, firstSeq, key);
          // Damage is left for `doctor` to see, and never stops a writer.
          if (!end) return true;
          openedAt = end.size === 0 ? Date.now() : firstEventTime(fd);
          let { tip } = end;
          let text = '';
          const isFull = (): boolean => tip.seq - firstSeq + 1 >= batchEvents || end.size + text.length >= BATCH_BYTES;
          for (let draft = drafts[tips.length]; draft !== undefined && !isFull(); draft = drafts[tips.length]) {
            const { line, seq, mac } = chainLine(tip, draft, key);
            text += line;
            tip = { seq, mac };
            tips.push(tip);
          }
          if (text !== '') writeAt(fd, end.size, stats.size, Buffer.from(text));
          return isFull();
        });
      }
      return { tips, backlog: batch.name !== (batches[0]?.name ?? `1-${key.fingerprint}.jsonl`), openedAt };
    });
  }

  /** Closes the open batch if anything is in it. */
  async close(): Promise<void> {
    if (!hasEvents(this.batches().at(-1))) return;
    await this.locked(() => {
      const batch = this.batches().at(-1);
      if (hasEvents(batch)) this.beginAfter(batch, batch.hmac);
    });
  }

  /** Moves another journal's batch to the end of this one, in one step. Nothing is appended to it. */
  adopt(batch: Batch): Promise<void> {
    return this.locked(() => {
      const last = this.batches().at(-1);
      const firstSeq = last ? this.seqAfter(last) : 1;
      makeFolder(this.folder);
      rename(batch.path, pathIn(this.folder, `${firstSeq}-${batch.hmac}.jsonl`));
      this.begin(firstSeq + 1, last?.hmac ?? batch.hmac);
      syncFolder(dirname(batch.path));
    });
  }

  closedBatches(): Batch[] {
    return this.batches().slice(0, -1);
  }

  /** Once this returns, the batch can never come back to be sealed a second time. */
  remove(name: string): void {
    removeFile(pathIn(this.folder, name));
    syncFolder(this.folder);
  }

  private locked<Value>(work: () => Value): Promise<Value> {
    return new Lock(`${this.folder}.lock`).hold(work);
  }

  private beginAfter(batch: Batch, hmac: string): Batch {
    return this.begin(this.seqAfter(batch), hmac);
  }

  private seqAfter(batch: Batch): number {
    const last = readEvent(lastLine(this.read(batch)))?.seq ?? 0;
    return last >= batch.firstSeq && last < batch.firstSeq + BATCH_BYTES ? last + 1 : batch.firstSeq + 1;
  }

  private begin(firstSeq: number, hmac: string): Batch {
    const name = `${firstSeq}-${hmac}.jsonl`;
    const path = pathIn(this.folder, name);
    makeFolder(this.folder);
    withFile(path, 'a', fs.fsyncSync);
    syncFolder(this.folder);
    return { name, path, firstSeq, hmac };
  }
}

export function hasEvents(batch: Batch | undefined): batch is Batch {
  return !!batch && !!ifPresent(() => fs.statSync(batch.path).size);
}

/** Never later than now, since the clock may have stepped back. A batch whose start is damaged counts as new. */
function firstEventTime(fd: number): number {
  const head = Buffer.alloc(LINE_HEAD);
  fs.readSync(fd, head, 0, head.length, 0);
  const [, at = ''] = /"at":"([^"]+)"/.exec(head.toString()) ?? [];
  return Math.min(Date.parse(at) || Date.now(), Date.now());
}

/** The last whole line of a batch; undefined if that is not a sound event. */
function findEnd(fd: number, size: number, firstSeq: number, key: HmacKey): End | undefined {
  for (const wanted of [SHORT_TAIL, 4 * LIMITS.eventBytes]) {
    const start = Math.max(0, size - wanted);
    const tail = Buffer.allocUnsafe(size - start);
    fs.readSync(fd, tail, 0, tail.length, start);
    const whole = tail.subarray(0, tail.lastIndexOf(LINE_FEED) + 1);
    const line = lastLine(whole);
    if (start > 0 && line.length + 1 >= whole.length) continue;
    if (whole.length === 0) return { tip: newChain(firstSeq), size: 0 };
    const event = readEvent(line);
    return event && hasValidMac(line, event, key) ? { tip: event, size: start + whole.length } : undefined;
  }
  return undefined;
}

/** Writes over a torn tail, and leaves none of its own if the disk is full. */
function writeAt(fd: number, position: number, size: number, bytes: Buffer): void {
  if (size > position) fs.ftruncateSync(fd, position);
  try {
    for (let done = 0; done < bytes.length; )
      done += fs.writeSync(fd, bytes, done, bytes.length - done, position + done);
    fs.fdatasyncSync(fd);
  } catch (error) {
    fs.ftruncateSync(fd, position);
    throw error;
  }
}
