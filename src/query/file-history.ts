import { MnemaError } from '../base/errors.ts';
import { fit } from '../base/json.ts';
import { pathArgument } from '../base/visible.ts';
import { SignData } from '../chain/sign-data.ts';
import { WriteData } from '../chain/write-data.ts';
import { detailsOf, LineEdits } from '../chain/write-details.ts';
import { EVENT_STATUS_WORDS } from '../report/event-wording.ts';
import { counts, type EventLog, type LoggedEvent, type OpenRun } from './event-log.ts';
import { type EventFilter, mayMatch } from './filter.ts';
import type { LineageChange } from './lines/lineage.ts';
import type { Run } from './runs.ts';

/** The `operation` of the events that `restore` and `undo` log. */
export const RESTORE = 'restore';
export const UNDO = 'undo';

/** A write, or a signature: then `before` is the version that was signed until then. */
export interface Revision extends LineageChange {
  event: LoggedEvent;
  run: Run;
  /** The write was only seen: nobody known made it. */
  unattributed?: boolean;
}

/** The writes and signatures that count, oldest first. */
export function* revisions(log: EventLog, only: EventFilter = {}, runs?: readonly Run[]): Generator<Revision> {
  const filter = { kinds: ['write', 'sign'], ...only };
  for (const open of log.open(filter, 'oldest-first', runs)) yield* revisionsIn(log, open, filter);
}

function* revisionsIn(log: EventLog, open: OpenRun, filter: EventFilter): Generator<Revision> {
  const { bytes: _, ...run } = open;
  for (const event of log.eventsOf(open, filter, 'oldest-first')) {
    const change = counts(event) ? changeIn(log, event) : undefined;
    if (change)
      yield { ...change, id: event.mac, root: run.status === 'attested' ? run.sealed?.root : undefined, event, run };
  }
}

function changeIn(log: EventLog, event: LoggedEvent): Omit<Revision, 'id' | 'event' | 'run'> | undefined {
  if (event.kind === 'sign') {
    const sign = fit(SignData, event.data);
    if (!sign) return undefined;
    const { path, digest, replaces, edited } = sign;
    const edits = edited && fit(LineEdits, edited.lines) && edited;
    return {
      path,
      before: log.signedVersion(replaces.at(-1)),
      after: digest,
      replaces,
      edits,
      stashed: !!sign.stashed,
    };
  }
  const data = log.writeData(event);
  const write = fit(WriteData, data);
  if (!write) return undefined;
  const { path, before, after, unattributed, discard, stashed } = write;
  const { lines, undoes } = detailsOf(data);
  const restores = discard || data.operation === RESTORE;
  return { path, before, after, unattributed, restores, stashed, undoes, edits: lines && { from: before, lines } };
}

/** Oldest first. */
export function fileHistory(log: EventLog, path: string): Revision[] {
  return [...revisions(log, { file: path })];
}

/** For more files than this, reading all of a segment is quicker than searching it for each. */
const MOST_SOUGHT = 32;

/** As `fileHistory` for several files, with each segment read once. Each file's revisions are in order. */
export function fileHistories(log: EventLog, paths: readonly string[], runs: readonly Run[]): Revision[] {
  const files = paths.map((file) => ({ file, mayBeIn: mayMatch({ file }) }));
  const filesIn = ({ sealed }: Run): typeof files => files.filter(({ mayBeIn }) => !sealed || mayBeIn(sealed.contents));
  const history: Revision[] = [];
  const holders = runs.filter((run) => filesIn(run).length > 0);
  const wanted = new Set(paths);
  for (const open of log.open({}, 'oldest-first', holders)) {
    const here = filesIn(open);
    const filters = here.length > MOST_SOUGHT ? [{ kinds: ['write', 'sign'] }] : here.map(({ file }) => ({ file }));
    for (const filter of filters)
      for (const revision of revisionsIn(log, open, filter)) if (wanted.has(revision.path)) history.push(revision);
  }
  return history;
}

function looksLikeEventId(text: string): boolean {
  return /^[0-9a-f]{4,64}$/i.test(text);
}

/** The one event whose id starts so, if there is any. */
export function findEvent(log: EventLog, id: string): LoggedEvent | undefined {
  if (!looksLikeEventId(id)) return undefined;
  const found = [...log.events({ id: id.toLowerCase() })].sort((a, b) => Number(counts(b)) - Number(counts(a)));
  const [event] = found;
  const other = found.find(({ mac }) => mac !== event?.mac);
  if (other) throw new MnemaError('usage', `${id} could be ${event?.id} or ${other.id}`, 'Give more of the id');
  return event;
}

/** What an event did, to any file. An intent or a result stands for the writes of its call. */
export function revisionsOf(log: EventLog, event: LoggedEvent): Revision[] {
  const { id, status, kind, mac, session, data } = event;
  if (!counts(event))
    throw new MnemaError(
      'not-allowed',
      `event ${id} does not count: it is ${EVENT_STATUS_WORDS[status]}`,
      'See why: mnema doctor',
    );
  if (kind === 'write' || kind === 'sign') return [...revisions(log, { id: mac, kinds: [kind] })];
  return typeof data.call_id === 'string' ? [...revisions(log, { call: data.call_id, session, kinds: ['write'] })] : [];
}

/** What an event did to one file: `file`, which another write of its call may have changed, or else the one that it names. */
export function revisionOf(log: EventLog, event: LoggedEvent, file?: string): Revision {
  const { id, data } = event;
  const own = revisionsOf(log, event);
  const path = file ?? (own.length === 1 ? own[0]?.path : typeof data.path === 'string' ? data.path : undefined);
  const ofCall = (): Revision[] =>
    typeof data.call_id === 'string' ? [...revisions(log, { file: path, call: data.call_id })] : [];
  const revision = own.findLast((it) => it.path === path) ?? (path === undefined ? undefined : ofCall().at(-1));
  if (revision) return revision;
  throw new MnemaError(
    'usage',
    data.local === true && own.length === 0
      ? `event ${id} wrote a file that git ignores, whose versions only the machine that wrote it knows`
      : `event ${id} did not write or sign ${path ?? 'a tracked file'}`,
    `See those that did: mnema log --kind write,sign${path === undefined ? '' : ` --path ${pathArgument(path)}`}`,
  );
}
