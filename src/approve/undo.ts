/** Takes chosen changes out of the files that they touched, and keeps all earlier and later ones. It signs nothing. */
import { groupBy } from '../base/collections.ts';
import { MnemaError } from '../base/errors.ts';
import { leavesFilesInDoubt } from '../findings/table.ts';
import { parseVersion } from '../memory/version.ts';
import { diffVersions, type FileDiff } from '../query/diff.ts';
import type { EventLog, LoggedEvent } from '../query/event-log.ts';
import { findEvent, type Revision, revisions, revisionsOf, UNDO } from '../query/file-history.ts';
import { fileLineages } from '../query/lines/file-lineage.ts';
import { fileWithout } from '../query/lines/file-without.ts';
import type { Lineage } from '../query/lines/lineage.ts';
import { requireSession } from '../query/session-ids.ts';
import { notTracked, openReader, stateOf, type TrailReader } from '../query/trail-reader.ts';
import { refusal } from '../report/refusal.ts';
import { entryOf, type Plan, plan, type RestoredFile, writePlans } from './restore-file.ts';

/** A session's id, or events' ids. The start of an id is enough. */
export type UndoChoice = { session: string } | { events: readonly string[] };

/** A file that is left as it is, or one write in it. */
export type LeftAlone = { path: string; event: LoggedEvent } & (
  | /** `later` is undefined for a change that no event tells of. */ { why: 'overlap'; later?: LoggedEvent }
  | { why: 'missing' }
  /** Calls overlapped, so the write may be another session's. */
  | { why: 'uncertain' }
  /** Its lines came from the file `from`, which is left as it is, so they would be in neither. */
  | { why: 'renamed'; from: string }
  | { why: 'refused'; problem: string; remedy: string }
);

/** What an undo would do in one trail. */
export interface UndoPlan {
  reader: TrailReader;
  files: { plan: Plan; diff: FileDiff; undone: string[] }[];
  left: LeftAlone[];
}

/** An event names at most so many of the changes that it takes out, to stay within its size. */
const MOST_NAMED = 10_000;

/** One plan for each of these trails that the choice touches. Nothing is written. */
export async function planUndo(logs: readonly EventLog[], choice: UndoChoice): Promise<UndoPlan[]> {
  const chosen = 'session' in choice ? ofSession(logs, choice.session) : choice.events.map((id) => ofEvent(logs, id));
  const plans: UndoPlan[] = [];
  for (const [log, its] of groupBy(chosen, (it) => it.log)) {
    const [changes, left] = [its.flatMap((it) => it.changes), its.flatMap((it) => it.left)];
    if (changes.length + left.length === 0) continue;
    const reader = await openReader(log.workspace);
    if (reader.findings.some(leavesFilesInDoubt)) throw refusal(reader.findings);
    plans.push(planFiles({ reader, files: [], left }, changes));
  }
  return plans;
}

/** It gives the files that it wrote. One that has changed since the plan was made is left alone. */
export function carryOutUndo({ reader, files }: UndoPlan): Promise<RestoredFile[]> {
  const undoes = files.map(({ plan, undone }): [string, string[]] => [plan.path, undone.slice(0, MOST_NAMED)]);
  const plans = files.map(({ plan }) => plan);
  return writePlans(reader, plans, { operation: UNDO, undoes });
}

interface Chosen {
  log: EventLog;
  changes: Revision[];
  left: LeftAlone[];
}

function ofSession(logs: readonly EventLog[], start: string): Chosen[] {
  const session = requireSession(logs, start);
  const isSure = ({ event }: Revision): boolean => event.candidates?.every((it) => it.session === session) ?? true;
  return logs.map((log) => {
    const writes = [...revisions(log, { session, kinds: ['write'] })];
    const left = writes
      .filter((write) => !isSure(write))
      .map(({ path, event }): LeftAlone => ({ why: 'uncertain', path, event }));
    const known = new Set(writes.map(({ id }) => id));
    // The versions of a file that git ignores are known only where it was written.
    for (const event of log.events({ session, kinds: ['write'] }))
      if (event.data.local === true && !known.has(event.mac))
        left.push({ why: 'missing', path: String(event.data.path), event });
    return { log, changes: writes.filter(isSure), left };
  });
}

function ofEvent(logs: readonly EventLog[], id: string): Chosen {
  for (const log of logs) {
    const event = findEvent(log, id);
    if (!event) continue;
    const changes = revisionsOf(log, event);
    if (changes.length > 0) return { log, changes, left: [] };
    if (event.data.local === true)
      return { log, changes, left: [{ why: 'missing', path: String(event.data.path), event }] };
    throw new MnemaError(
      'usage',
      `event ${event.id} changed no tracked file`,
      'See those that did: mnema log --kind write',
    );
  }
  throw new MnemaError(
    'usage',
    `there is no event ${id}`,
    'Name one as mnema blame shows it, or a session: mnema undo --session <id>',
  );
}

function planFiles(undo: UndoPlan, changes: readonly Revision[]): UndoPlan {
  const { reader } = undo;
  const chosen = new Set(changes.map(({ id }) => id));
  const lineageOf = fileLineages(reader.log, reader.versions, new Set(changes.map(({ path }) => path)));
  const entries = new Set<string>();
  for (const [path, its] of groupBy(changes, (change) => nameNow(lineageOf(change.path), change, chosen))) {
    const file = stateOf(reader, path);
    const [first] = its;
    const entry = entryOf({ path, file });
    // A write through a link is logged under both names, and is taken out once, where the content is.
    const throughLink = its.every(
      ({ before, after }) =>
        before &&
        parseVersion(before).link !== undefined &&
        parseVersion(before).link === parseVersion(after ?? '').link,
    );
    if (!first || entries.has(entry) || (throughLink && changes.some((it) => it.path === file?.found?.source)))
      continue;
    entries.add(entry);
    try {
      if (!file && !reader.basis.settings.policy.classOf(path)) throw notTracked(reader, path);
      const { before } = plan(reader, path, file?.version ?? null);
      const result = fileWithout(lineageOf(path), reader.versions, { path, version: before }, its);
      if ('why' in result) {
        undo.left.push({
          path,
          event: result.undone.event,
          ...(result.why === 'overlap' ? { why: 'overlap', later: result.later?.event } : { why: 'missing' }),
        });
      } else if (result.version !== before) {
        const diff = diffVersions(reader.versions, path, before, result.version);
        undo.files.push({
          plan: plan(reader, path, result.version),
          diff,
          undone: result.undone.map(({ event }) => event.id),
        });
      }
    } catch (error) {
      if (!(error instanceof MnemaError)) throw error;
      undo.left.push({ why: 'refused', path, event: first.event, problem: error.message, remedy: error.remedy });
    }
  }
  return keepingRenamed(undo, lineageOf);
}

/** A rename is taken out only if the old file comes back. */
function keepingRenamed(undo: UndoPlan, lineageOf: (path: string) => Lineage<Revision>): UndoPlan {
  const blocked = new Set(undo.left.flatMap(({ why, path }) => (why === 'uncertain' ? [] : path)));
  const files = undo.files.filter(({ plan: { path }, undone }) => {
    for (const id of undone) {
      const { event, renamedFrom } = lineageOf(path).of(id)?.cause ?? {};
      if (!event || !renamedFrom || !blocked.has(renamedFrom.path)) continue;
      undo.left.push({ why: 'renamed', path, event, from: renamedFrom.path });
      return false;
    }
    return true;
  });
  return { ...undo, files };
}

/** The name under which a change's lines are now. A rename that is itself being undone is not followed. */
function nameNow(lineage: Lineage<Revision>, change: Revision, chosen: ReadonlySet<string>): string {
  let { path } = change;
  if (change.after === null) return path;
  for (const { cause } of lineage.generations.slice(lineage.of(change.id)?.order))
    if (cause?.renamedFrom?.path === path && !chosen.has(cause.id)) path = cause.path;
  return path;
}
