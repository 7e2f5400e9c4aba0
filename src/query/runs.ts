/** The runs of lines that hold a working folder's events: segments, local segments and the journal's batches. */
import { basename } from 'node:path';
import type { Certificate } from '../auth/certificate.ts';
import { LINE_FEED } from '../base/bytes.ts';
import type { HmacKey } from '../chain/event.ts';
import { bySealOrder } from '../chain/graph.ts';
import type { Sort } from '../chain/segment.ts';
import type { LoadedTrail } from '../check/read-heads.ts';
import type { Contents } from '../verify/contents.ts';
import type { JournalBatch } from '../verify/evidence.ts';
import { keyOfBatch } from '../verify/journal.ts';
import { localSegments } from '../verify/local-signatures.ts';
import type { JudgedSegment } from '../verify/trail.ts';

/** Only `attested`, `local` and `pending` runs count. */
export type RunStatus = Exclude<JudgedSegment['status'], 'missing'> | 'local' | 'pending';

export interface Run {
  /** A segment's name, or a batch's. */
  name: string;
  status: RunStatus;
  /** Set if it is attested or local. */
  sealed?: { root: string; sort: Sort; certificate: Certificate; contents: Contents; count?: number };
  /** Set for a batch of the journal, whose lines are checked as they are read. */
  journal?: { batch: JournalBatch; key?: HmacKey };
  /** A segment of the trail is read when it is needed, and must then have this digest. */
  source: { bytes: Buffer } | { digest: string };
}

const BACKSLASH = 0x5c;

export function segmentRun(
  { name, status, sound, inspection }: JudgedSegment,
  { trust }: LoadedTrail,
): Run | undefined {
  if (status === 'missing') return undefined;
  const source = { digest: inspection.digest };
  if (trust.finding) return { name, status: 'broken', source };
  return { name, status, sealed: status === 'attested' ? sound : undefined, source };
}

/** Oldest first. Call it under `withFolderLock`, with the loaded, so that no batch is between the journal and the trail. */
export function listRuns(loaded: LoadedTrail): Run[] {
  const { trail, keys } = loaded;
  const place = ({ name }: Run): { to: number; root: string } => ({ to: Number.parseInt(name, 10) || 0, root: name });
  const runs = trail.segments
    .flatMap((segment) => segmentRun(segment, loaded) ?? [])
    .sort((a, b) => bySealOrder(place(a), place(b)));
  // A local segment has no place in the graph, but only this machine's clock has written it.
  for (const { name, bytes: stored, ...sealed } of localSegments(loaded)) {
    const bytes = Buffer.from(stored);
    const [begun] = sealed.contents.span;
    const after = runs.findLastIndex((run) => !run.sealed || run.sealed.contents.span[1] <= begun);
    runs.splice(after + 1, 0, { name, status: 'local', sealed: { ...sealed, sort: 'local' }, source: { bytes } });
  }
  for (const batch of loaded.folder?.journal() ?? []) {
    const key = keyOfBatch(batch, keys);
    const source = { bytes: Buffer.from(batch.bytes.buffer, batch.bytes.byteOffset, batch.bytes.length) };
    runs.push({ name: basename(batch.path), status: key ? 'pending' : 'unattested', journal: { batch, key }, source });
  }
  return runs;
}

export type Order = 'newest-first' | 'oldest-first';

/** Where the whole lines are that hold the needle, or an escape that could spell it; with no needle, all. */
export function* findLines(
  bytes: Buffer,
  needle: string | undefined,
  order: Order,
): Generator<[start: number, end: number]> {
  const forward = order === 'oldest-first';
  const seek = (what: string | number, from: number): number =>
    forward ? bytes.indexOf(what, from) : from < 0 ? -1 : bytes.lastIndexOf(what, from);
  const sought = needle === undefined ? [LINE_FEED] : [needle, BACKSLASH];
  const hits = sought.map((what) => ({ what, at: seek(what, forward ? 0 : bytes.length) }));
  for (;;) {
    const { at } = hits.reduce((a, b) => (b.at === -1 || (a.at !== -1 && a.at < b.at === forward) ? a : b));
    if (at === -1) return;
    const start = at === 0 ? 0 : bytes.lastIndexOf(LINE_FEED, at - 1) + 1;
    const end = bytes.indexOf(LINE_FEED, at);
    if (end !== -1) yield [start, end];
    const beyond = end === -1 ? bytes.length : end + 1;
    for (const hit of hits)
      if (hit.at >= start && hit.at < beyond) hit.at = seek(hit.what, forward ? beyond : start - 1);
  }
}
