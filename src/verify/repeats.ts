/**
 * An event counts once. The same lines can be sealed twice, or be both sealed and pending, after a
 * machine's home was restored from a backup. A chain starts from random bytes and each line names the
 * one before it, so a run that repeats events starts with a line of another run. No other is read here.
 */
import { sha256 } from '#crypto';
import { sameBytes } from '../base/bytes.ts';
import { groupBy, once } from '../base/collections.ts';
import { NAME_DIGITS, segmentPath } from '../base/layout.ts';
import { LIMITS } from '../base/limits.ts';
import { readOne, type Tree } from '../base/tree.ts';
import { readEvent } from '../chain/event.ts';
import { splitLines, walkChain } from '../chain/lines.ts';
import { ContentsReader } from './contents.ts';
import type { WorkingFolder } from './evidence.ts';
import type { SoundSegment } from './segment.ts';
import type { JudgedTrail } from './trail.ts';

/** The bytes of each sealed segment whose first event has this id. */
export type SealedRuns = (first: string) => Uint8Array[];

interface Segments {
  trail: JudgedTrail;
  tree: Tree;
  folder?: WorkingFolder;
}

export interface Repeats {
  /** By a segment's name, the `mac` of each of its events that counts in an earlier one. */
  repeated: ReadonlyMap<string, ReadonlySet<string>>;
}

/** The id by which `Contents.first` knows the first event of a run. */
export function firstOf(lines: Uint8Array): string | undefined {
  const [line] = splitLines(lines);
  return line && idOf(line);
}

function idOf(line: Uint8Array): string | undefined {
  return readEvent(line)?.mac.slice(0, NAME_DIGITS);
}

/** Takes repeated writes out of the segments that count, and sealed lines out of the journal. */
export function countingOnce<Judged extends Segments>(judged: Judged): Judged & Repeats {
  const { folder } = judged;
  const sealed = sealedRunsIn(judged);
  const journal: WorkingFolder['journal'] = () =>
    Array.from(folder?.journal() ?? [], (batch) => ({ ...batch, bytes: unsealedLines(batch.bytes, sealed) }));
  return { ...judged, repeated: dropRepeatedSteps(judged), folder: folder && { ...folder, journal } };
}

export function sealedRunsIn({ trail, tree }: Segments): SealedRuns {
  const byFirst = once(() => groupBy(trail.attested, ({ contents }) => contents.first));
  return (first) => (byFirst().get(first) ?? []).flatMap((segment) => bytesOf(tree, segment) ?? []);
}

/** What is left of a batch after the lines at its start that are sealed already. */
export function unsealedLines(batch: Uint8Array, sealed: SealedRuns): Uint8Array {
  const first = firstOf(batch);
  const shared = Math.max(0, ...(first ? sealed(first) : []).map((segment) => sharedStart(batch, segment)));
  return shared === 0 ? batch : unsealedLines(batch.subarray(shared), sealed);
}

/** How many bytes of whole lines two runs start with. */
function sharedStart(one: Uint8Array, other: Uint8Array): number {
  let shared = 0;
  for (const line of splitLines(one)) {
    const end = shared + line.length + 1;
    if (!sameBytes(one.subarray(shared, end), other.subarray(shared, end))) break;
    shared = end;
  }
  return shared;
}

/** An event counts in the first segment, in seal order, that has it. */
function dropRepeatedSteps({ trail: { attested }, tree }: Segments): Repeats['repeated'] {
  const repeated = new Map<string, Set<string>>();
  const firsts = new Set<string>();
  const alike = new Set<string>();
  attested.forEach(({ contents: { first } }) => {
    const known = firsts.size;
    if (firsts.add(first).size === known) alike.add(first);
  });
  if (alike.size === 0) return repeated;

  // What was left of a batch, after its start had been sealed, begins in the middle of these.
  for (const segment of attested.filter(({ contents }) => alike.has(contents.first)))
    for (const line of splitLines(bytesOf(tree, segment) ?? new Uint8Array())) alike.add(idOf(line) ?? '');

  const counted = new Set<string>();
  for (const segment of attested.filter(({ sort, contents }) => sort === 'activity' && alike.has(contents.first))) {
    const bytes = bytesOf(tree, segment);
    if (!bytes) continue;
    const reader = new ContentsReader();
    const skipped = new Set<string>();
    walkChain(bytes, undefined, (event, line) => {
      // By the whole line, since a stranger cannot check that a `mac` belongs to it.
      const digest = sha256(line);
      if (counted.has(digest)) skipped.add(event.mac);
      else reader.add(event, 'activity');
      counted.add(digest);
      return undefined;
    });
    if (skipped.size === 0) continue;
    const { first, span, labels } = segment.contents;
    segment.contents = { ...reader.contents(), first, span, labels, repeats: skipped.size };
    if (segment.inspection.calls) segment.inspection = { ...segment.inspection, calls: reader.looseCalls() };
    repeated.set(segment.name, skipped);
  }
  return repeated;
}

/** Undefined unless they are the very bytes that were judged. */
export function bytesOf(tree: Tree, { name, inspection }: SoundSegment): Uint8Array | undefined {
  const bytes = readOne(tree, segmentPath(name), LIMITS.segmentBytes);
  return bytes && inspection.digest.startsWith(`${sha256(bytes)}:`) ? bytes : undefined;
}
