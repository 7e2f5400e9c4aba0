/** Reads a working folder's events, and says of each how far it can be believed. */

import type { Role } from '../auth/certificate.ts';
import { once } from '../base/collections.ts';
import { ANCHORS, segmentPath } from '../base/layout.ts';
import { isUnreadable } from '../base/tree.ts';
import { type Event, eventId, hasValidMac, readEvent } from '../chain/event.ts';
import { splitLines } from '../chain/lines.ts';
import { type Caller, candidatesOf } from '../chain/write-details.ts';
import { type LoadedTrail, readHeads, type TrailHeads } from '../check/read-heads.ts';
import { existsInFolder } from '../disk/safe-write.ts';
import type { Finding } from '../findings/finding.ts';
import { readLocalWrites } from '../home/local-writes.ts';
import { isVoid } from '../verify/authority.ts';
import { buildLedger } from '../verify/build-ledger.ts';
import { digestOf, readSegmentFiles, type SegmentFiles } from '../verify/inspect.ts';
import { damagedBatch } from '../verify/journal.ts';
import type { ProvenTime } from '../verify/outcome.ts';
import { signedSettings } from '../verify/signed.ts';
import { withFolderLock } from '../workspace/folder-lock.ts';
import type { Workspace } from '../workspace/workspace.ts';
import { type EventFilter, matches, mayMatch, needleOf } from './filter.ts';
import { findLines, listRuns, type Order, type Run, type RunStatus, segmentRun } from './runs.ts';

/** `void` is a signature, key change or acceptance that has no authority where it stands. */
export type EventStatus = RunStatus | 'void';

export interface LoggedEvent extends Event {
  id: string;
  status: EventStatus;
  /** The name of its segment. */
  segment?: string;
  /** Whose key attested it. `actor` is only what the writer declared. */
  signer?: string;
  role?: Role;
  /** The earliest time by which an anchor proves that its segment existed. */
  existedBy?: string;
  /** Set for a write during which several calls were open. Any of them may have made it, whatever `actor` and `session` say. */
  candidates?: Caller[];
}

export function counts({ status }: { status: EventStatus }): boolean {
  return status === 'attested' || status === 'pending' || status === 'local';
}

/** A run with its bytes, which are the very ones that its status is about. */
export interface OpenRun extends Run {
  bytes: Buffer;
}

/** So many segments are held in memory once they have been read and confirmed. */
const MOST_KEPT = 3;

/** The events at one moment. It can tell that a trail is broken, never that it is intact. */
export class EventLog {
  readonly workspace: Workspace;
  /** Oldest first. */
  readonly runs: readonly Run[];
  private seen: TrailHeads;
  private proven?: ReadonlyMap<string, ProvenTime>;
  private readonly replaced?: Finding;
  private readonly kept = new Map<string, OpenRun>();
  private readonly met = new Map<string, Finding>();

  private constructor(workspace: Workspace, loaded: TrailHeads, replaced?: Finding) {
    this.workspace = workspace;
    this.replaced = replaced;
    this.seen = this.noting(loaded);
    this.runs = listRuns(this.seen);
  }

  static async open(workspace: Workspace): Promise<EventLog> {
    const replaced = await replacement(workspace);
    const log = await withFolderLock(workspace, () => new EventLog(workspace, readHeads(workspace), replaced));
    if (existsInFolder(workspace.root, ANCHORS))
      log.proven = await (await import('../check/load-anchors.ts')).provenTimes(workspace, log.seen);
    return log;
  }

  /** The events of a commit that has been checked. It has no journal. */
  static ofCommit(workspace: Workspace, basis: LoadedTrail, findings: Finding[]): EventLog {
    return new EventLog(workspace, { ...basis, findings });
  }

  get loaded(): TrailHeads {
    return this.seen;
  }

  /** What is wrong, as far as reading has got. */
  get findings(): Finding[] {
    return [...this.seen.findings, ...this.met.values()];
  }

  *events(filter: EventFilter, order: Order = 'newest-first'): Generator<LoggedEvent> {
    for (const run of this.open(filter, order)) yield* this.eventsOf(run, filter, order);
  }

  /** The runs that can hold a match. The bytes of each are only valid until the next is taken. */
  *open(filter: EventFilter, order: Order, runs: readonly Run[] = this.runs): Generator<OpenRun> {
    const worthReading = mayMatch(filter);
    const wanted = runs.filter(({ sealed }) => !sealed || worthReading(sealed.contents));
    if (order === 'newest-first') wanted.reverse();
    // The questions of one command tend to lead to the same few segments.
    const keeps = wanted.length <= MOST_KEPT;
    const kept = new Map(this.kept);
    const unread = wanted.filter(({ name, source }) => 'digest' in source && !kept.has(name));
    const reads = readSegmentFiles(
      this.seen.tree,
      unread.map(({ name }) => name),
    );
    for (const run of wanted) {
      let opened = 'bytes' in run.source ? { ...run, ...run.source } : kept.get(run.name);
      if (!opened) {
        opened = this.confirm(run, reads.next().value[1]);
        // Only a later read overwrites the bytes.
        if (opened && keeps && this.kept.size < MOST_KEPT)
          this.kept.set(run.name, run === unread.at(-1) ? opened : { ...opened, bytes: Buffer.from(opened.bytes) });
      }
      if (opened) yield opened;
    }
  }

  /** `from` is the offset of the first line to look at. */
  *eventsOf(run: OpenRun, filter: EventFilter, order: Order, from = 0): Generator<LoggedEvent> {
    const { bytes, journal, sealed } = run;
    const repeated = this.seen.repeated.get(run.name);
    const about = {
      segment: journal ? undefined : run.name,
      signer: sealed?.certificate.actor,
      role: sealed?.certificate.role,
      existedBy: sealed && this.proven?.get(sealed.root)?.at,
    };
    for (const [start, end] of findLines(bytes, needleOf(filter), order)) {
      if (start < from) continue;
      const text = bytes.subarray(start, end);
      const event = readEvent(text);
      if (event && !matches(filter, event)) continue;
      const damaged = journal?.key && !(event && hasValidMac(text, event, journal.key));
      if (damaged && !this.met.has(run.name)) {
        const line = [...splitLines(bytes.subarray(0, start))].length + 1;
        this.met.set(run.name, damagedBatch(journal.batch, { line, fault: 'mac' }));
      }
      if (!event || repeated?.has(event.mac)) continue;
      // Member by member, so that nothing else on a line can pose as what is said about it here.
      const { v, seq, at, kind, actor, agent, session, data, prev, mac } = event;
      const status = damaged ? 'broken' : counts(run) && isVoid(event, run.sealed, this.policy) ? 'void' : run.status;
      const candidates = candidatesOf(event);
      yield {
        id: eventId(event),
        status,
        v,
        seq,
        at,
        kind,
        actor,
        agent,
        session,
        data,
        prev,
        mac,
        ...about,
        candidates,
      };
    }
  }

  /** A write's data. That of a file which git ignores is whole only in the working folder that logged it. */
  writeData({ mac, data }: Pick<Event, 'mac' | 'data'>): Event['data'] {
    return data.local === true ? { ...data, ...this.localWrites().get(mac) } : data;
  }

  /** The version that a signature, named by its `mac`, is of. Null also where there is none. */
  signedVersion(signature: string | undefined): string | null {
    return signature === undefined ? null : (this.signedVersions().get(signature) ?? null);
  }

  private readonly signedVersions = once(
    () =>
      new Map(this.runs.flatMap(({ sealed }) => sealed?.contents.signs ?? []).map(({ id, digest }) => [id, digest])),
  );

  private readonly localWrites = once(() => readLocalWrites(this.seen.store.stateFolder));

  private noting(seen: TrailHeads): TrailHeads {
    const finding = this.replaced;
    return finding ? { ...seen, trust: { ...seen.trust, finding }, findings: [finding, ...seen.findings] } : seen;
  }

  private readonly policy = once(() => signedSettings(buildLedger(this.seen.trail)).policy);

  /** `readHeads` knows segments by name. Once one turns out to have other bytes, every segment is judged by its bytes. */
  private readonly judgedByBytes = once(() => {
    if (this.seen.folder) this.seen = this.noting(readHeads(this.workspace, 'content'));
    return new Map(this.seen.trail.segments.map((segment) => [segment.name, segmentRun(segment, this.seen)]));
  });

  /** Undefined for a segment that has gone, or cannot be read. */
  private confirm(run: Run, files: SegmentFiles): OpenRun | undefined {
    const { name, source } = run;
    const digest = digestOf(files);
    const isAbout = (it: Run): boolean => 'digest' in it.source && it.source.digest === digest;
    const judged = isAbout(run) ? run : this.judgedByBytes().get(name);
    if (!judged || isUnreadable(files.segment)) return undefined;
    const bytes = Buffer.from(files.segment.buffer, files.segment.byteOffset, files.segment.length);
    if (isAbout(judged)) return { ...judged, bytes };
    this.met.set(name, { code: 'altered', fault: 'root', where: segmentPath(name), subjects: [] });
    return { name, status: 'broken', source, bytes };
  }
}

/** Until a folder is pinned, only git's history can tell that its whole trail was replaced. Verifying pins it. */
async function replacement(workspace: Workspace): Promise<Finding | undefined> {
  if (workspace.place.pin) return undefined;
  const { findings } = await (await import('../check/check.ts')).checkFolder(workspace, { trailOnly: true });
  return findings.find(({ code }) => code === 'project-replaced');
}
