/**
 * Kept payloads, in the machine's home: `payloads/<date>/<hhmmss>.tsv`, by the second of their
 * event, so that an event leads straight to a small file. Files are only appended to, and a line is
 * erased by writing spaces over it, so nobody needs a lock.
 */
import fs from 'node:fs';
import { dirname } from 'node:path';
import * as v from 'valibot';
import { sha256 } from '#crypto';
import { LINE_FEED, plainText } from '../base/bytes.ts';
import { groupBy } from '../base/collections.ts';
import { parseAs } from '../base/json.ts';
import type { Draft } from '../chain/event.ts';
import { splitLines } from '../chain/lines.ts';
import { ifPresent, listFolder, PRIVATE_FILE, PRIVATE_FOLDER, removeFile, withFile } from '../disk/atomic-file.ts';
import { pathIn } from '../disk/path-in.ts';

const Label = v.object({
  actor: v.string(),
  path: v.optional(v.string()),
  call: v.optional(v.string()),
  tenant: v.optional(v.string()),
  /** In place of a path that was redacted: see `hiddenNames`. */
  hidden: v.optional(v.array(v.string())),
  /** For a private payload: random digits that stand before its JSON in the digest. */
  salt: v.optional(v.string()),
});
/** What `forget` chooses by. It stands beside the payload, whose event may be on another branch. */
export type PayloadLabel = v.InferOutput<typeof Label>;

/** `second` is the time at which the payload was kept, to the second. */
type PayloadChoice = (label: PayloadLabel, digest: string, second: string) => boolean;

export interface KeptPayload {
  label: PayloadLabel;
  /** Its event's time. */
  at: string;
  digest: string;
  json: string;
}

export function labelOf({ actor, data: { path, call_id: call, tenant } }: Pick<Draft, 'actor' | 'data'>): PayloadLabel {
  return {
    actor,
    path: typeof path === 'string' ? path : undefined,
    call: typeof call === 'string' ? call : undefined,
    tenant: typeof tenant === 'string' ? tenant : undefined,
  };
}

const DEEPEST_FOLDER = 32;

export function hiddenName(path: string): string {
  return sha256(path).slice(0, 16);
}

/** Digests of a path and of the folders above it, so that it can be forgotten by a name that is not kept. */
export function hiddenNames(path: string): string[] {
  const names = path.split('/', DEEPEST_FOLDER);
  return [...new Set([...names.map((_, depth) => names.slice(0, depth + 1).join('/')), path])].map(hiddenName);
}

const DIGEST_LENGTH = 64;
const TAB = 0x09;
const SPACE = 0x20;
/** More than any line takes. */
const READ_BYTES = 1024 * 1024;

/** A line is the digest, the label and the payload, with tabs between them. JSON has no raw tab. */
function formatLine({ digest, label, json }: KeptPayload): string {
  return `${digest}\t${JSON.stringify(label)}\t${json}\n`;
}

export class PayloadStore {
  private readonly folder: string;

  constructor(projectFolder: string) {
    this.folder = pathIn(projectFolder, 'payloads');
  }

  /** Not synced: a payload is checked against its digest when it is read, and no verdict rests on it. */
  add(payloads: readonly KeptPayload[]): void {
    for (const [second, group] of groupBy(payloads, secondOf)) {
      const path = this.path(second);
      // The first line feed ends whatever a full disk cut short.
      const text = `\n${group.map(formatLine).join('')}`;
      const append = (): true => {
        fs.appendFileSync(path, text, { mode: PRIVATE_FILE });
        return true;
      };
      if (ifPresent(append)) continue;
      fs.mkdirSync(dirname(path), { recursive: true, mode: PRIVATE_FOLDER });
      append();
    }
  }

  /** The JSON that is kept for each of these, with its salt if it has one, unchecked and in no order. One is in memory at a time. */
  *find<Wanted extends Pick<KeptPayload, 'at' | 'digest'>>(
    wanted: Iterable<Wanted>,
  ): Generator<[Wanted, json: string, salt: string]> {
    for (const [second, group] of groupBy(wanted, secondOf)) {
      const byDigest = groupBy(group, ({ digest }) => digest);
      for (const { line } of linesOf(this.path(second))) {
        const digest = plainText(line.subarray(0, DIGEST_LENGTH));
        for (const one of byDigest.get(digest) ?? [])
          yield [one, plainText(line.subarray(line.lastIndexOf(TAB) + 1)), labelIn(line)?.salt ?? ''];
        byDigest.delete(digest);
      }
    }
  }

  /** Erases the payloads from before a time that `chosen` picks, unless `dryRun` is set. Returns their digests. */
  erase(before: string | undefined, chosen: PayloadChoice, dryRun: boolean): string[] {
    return this.seconds()
      .filter((second) => before === undefined || second < before)
      .flatMap((second) => eraseLines(this.path(second), second, chosen, dryRun));
  }

  private seconds(): string[] {
    return listFolder(this.folder).flatMap((date) =>
      listFolder(pathIn(this.folder, date)).flatMap((name) => {
        const time = /^(\d\d)(\d\d)(\d\d)\.tsv$/.exec(name)?.slice(1);
        return time ? [`${date}T${time.join(':')}`] : [];
      }),
    );
  }

  private path(second: string): string {
    return pathIn(this.folder, second.slice(0, 10), `${second.slice(11).replaceAll(':', '')}.tsv`);
  }
}

function labelIn(line: Uint8Array): PayloadLabel | undefined {
  return parseAs(Label, plainText(line.subarray(DIGEST_LENGTH + 1, line.indexOf(TAB, DIGEST_LENGTH + 1))));
}

function secondOf({ at }: Pick<KeptPayload, 'at'>): string {
  return at.slice(0, 19);
}

/** The lines that are not erased. Each is good until the next is asked for. */
function* linesOf(path: string): Generator<{ line: Uint8Array; position: number }> {
  const fd = ifPresent(() => fs.openSync(path, 'r'));
  if (fd === undefined) return;
  try {
    const size = fs.fstatSync(fd).size;
    const buffer = Buffer.allocUnsafe(Math.min(size, READ_BYTES) + 1);
    for (let position = 0; position < size; ) {
      let length = fs.readSync(fd, buffer, 0, buffer.length - 1, position);
      // What was cut short counts as a line, so that it can be erased too.
      if (!buffer.subarray(0, length).includes(LINE_FEED)) buffer[length++] = LINE_FEED;
      for (const line of splitLines(buffer.subarray(0, length))) {
        if (line.length > 0 && line.at(-1) !== SPACE) yield { line, position };
        position += line.length + 1;
      }
    }
  } finally {
    fs.closeSync(fd);
  }
}

function eraseLines(path: string, second: string, chosen: PayloadChoice, dryRun: boolean): string[] {
  const digests: string[] = [];
  const doomed: [position: number, length: number][] = [];
  let others = 0;
  for (const { line, position } of linesOf(path)) {
    const label = labelIn(line);
    const digest = plainText(line.subarray(0, DIGEST_LENGTH));
    // A damaged line goes too: nobody can read it, or tell whose it is.
    if (label && !chosen(label, digest, second)) others++;
    else {
      doomed.push([position, line.length]);
      digests.push(digest);
    }
  }
  if (dryRun || doomed.length === 0) return digests;
  // A writer may still be adding to the file of a moment ago.
  const settled = Date.now() - fs.statSync(path).mtimeMs > 60_000;
  if (others === 0 && settled) removeFile(path);
  else {
    withFile(path, 'r+', (fd) => {
      for (const [position, length] of doomed) fs.writeSync(fd, ' '.repeat(length), position);
      fs.fdatasyncSync(fd);
    });
  }
  return digests;
}
