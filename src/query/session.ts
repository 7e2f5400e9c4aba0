/** Agents' sessions: what each read and wrote, across the trails that it worked in. */

import { compareText, once } from '../base/collections.ts';
import { isRecord } from '../base/json.ts';
import { type Caller, callerOf, commonTo, detailsOf, READ } from '../chain/write-details.ts';
import { parseVersion } from '../memory/version.ts';
import { keptPayloads } from '../write/forgotten.ts';
import { counts, type EventLog, type LoggedEvent } from './event-log.ts';
import { mayMatch } from './filter.ts';
import { fileLineages } from './lines/file-lineage.ts';
import { type SurvivingLine, survivingLines } from './lines/surviving-lines.ts';
import type { Run } from './runs.ts';
import { requireSession } from './session-ids.ts';
import { type ReadSource, Sources } from './sources.ts';
import { Versions } from './version-content.ts';

export interface SessionSummary {
  id: string;
  /** The times of its first and last events. */
  first: string;
  last: string;
  actors: string[];
  agents: string[];
  /** The session that started it. */
  parent?: string;
  reads: number;
  writes: number;
  /** The kinds of source that it read. */
  sources: string[];
  /** The flags of the lines that it added. */
  flags: string[];
}

interface SessionEntry {
  event: string;
  at: string;
  /** The folder of the trail that has the event. */
  root: string;
}

export interface SessionRead extends SessionEntry {
  kind: 'read';
  source: ReadSource;
}

export interface SessionWrite extends SessionEntry {
  kind: 'write';
  path: string;
  change: 'new' | 'changed' | 'deleted';
  operation?: string;
  /** How many lines, if its event says so. */
  added?: number;
  removed?: number;
  /** The flags of the lines that it added. */
  flags: string[];
  sources: ReadSource[];
  /** Set where calls overlapped: any of these may have made it. */
  candidates?: Caller[];
  /** Those of its lines that are still there. */
  remaining: SurvivingLine[];
  /** The changes since were too many to follow, so `remaining` goes by text: someone else may have written a line again. */
  byText?: true;
  /** Content that would tell is missing, so more of its lines may remain. */
  mayBeMore?: true;
}

type Remaining = Pick<SessionWrite, 'remaining' | 'byText' | 'mayBeMore'>;

export interface SessionStory extends SessionSummary {
  /** Where the host keeps it. Only the machine that ran the session knows. */
  transcript?: string;
  /** In order. */
  steps: (SessionRead | SessionWrite)[];
}

/** Those that were active last come first. */
export function listSessions(logs: readonly EventLog[]): SessionSummary[] {
  const tallies = new Map<string, Tally>();
  for (const log of logs) {
    for (const event of log.events({ sessionStart: '' }, 'oldest-first')) {
      for (const id of counts(event) ? new Set((event.candidates ?? [event]).flatMap((it) => it.session ?? [])) : []) {
        const tally = tallies.get(id) ?? new Tally(id);
        tallies.set(id, tally);
        tally.add(log, event);
      }
    }
  }
  return [...tallies.values()].map((tally) => tally.summary()).sort((a, b) => compareText(b.last, a.last));
}

/** `start` is a session's id, or the start of it. */
export function tellSession(logs: readonly EventLog[], start: string): SessionStory {
  const tally = new Tally(requireSession(logs, start));
  const steps: SessionStory['steps'] = [];
  let transcript: string | undefined;
  for (const log of logs) {
    const events = [...log.events({ session: tally.id }, 'oldest-first')].filter(counts);
    for (const event of events) tally.add(log, event);
    transcript ??= transcriptIn(log, events);
    const sources = new Sources(log, new Map([[tally.id, events]]));
    const remainingOf = once(() => remainingLines(log, events));
    const { root } = log.workspace;
    for (const event of events) {
      const step = { event: event.id, at: event.at, root };
      if (event.kind === 'write')
        steps.push({
          kind: 'write',
          ...step,
          ...describeWrite(log, event),
          sources: sources.before(event),
          ...remainingOf()(event),
        });
      else if (event.kind === READ && tally.readsIn === log)
        steps.push(...sources.of([event]).map((source): SessionRead => ({ kind: 'read', ...step, source })));
    }
  }
  return { ...tally.summary(), transcript, steps: steps.sort((a, b) => compareText(a.at, b.at)) };
}

function describeWrite(
  log: EventLog,
  event: LoggedEvent,
): Omit<SessionWrite, keyof SessionEntry | keyof Remaining | 'kind' | 'sources'> {
  const { data, candidates } = event;
  const { lines, added_flags: flags = [] } = detailsOf(log.writeData(event));
  return {
    path: String(data.path),
    change: data.after === null ? 'deleted' : data.before === null ? 'new' : 'changed',
    operation: commonTo(candidates ?? [callerOf(event)]).operation,
    added: lines?.reduce((sum, [, , added]) => sum + added, 0),
    removed: lines?.reduce((sum, [, removed]) => sum + removed, 0),
    flags,
    candidates,
  };
}

/** Past so many events in later segments that change its files, those are compared with what the session left. */
const MOST_FOLLOWED = 10_000;

/** Gives what remains of each write among `events`. Only what has happened since the first of them is read. */
function remainingLines(log: EventLog, events: readonly LoggedEvent[]): (write: LoggedEvent) => Remaining {
  const { runs } = log;
  const versions = new Versions(log.workspace, log.loaded);
  const writes = events.filter(({ kind }) => kind === 'write');
  const paths = [...new Set(writes.map(({ data }) => String(data.path)))];
  const [start = 0, end = 0] = [writes[0], writes.at(-1)].map((write) =>
    runs.findIndex(({ name, journal }) => journal || name === write?.segment),
  );
  const from = (lineageOf: ReturnType<typeof fileLineages>, byText?: true): ((write: LoggedEvent) => Remaining) => {
    const traced = new Map([...new Set(paths.map(lineageOf))].map((it) => [it, survivingLines(it, versions)]));
    return (write) => {
      const { byEvent, hasGaps } = traced.get(lineageOf(String(write.data.path))) ?? {};
      return { remaining: byEvent?.get(write.mac) ?? [], byText, mayBeMore: hasGaps || undefined };
    };
  };
  if (eventsAbout(paths, runs.slice(end + 1)) > MOST_FOLLOWED) {
    const lineageOf = fileLineages(log, versions, paths, runs.slice(start, end + 1));
    const canCompare = (path: string): boolean => {
      const { digest } = parseVersion(lineageOf(path).generations.findLast((it) => it.path === path)?.version ?? '');
      return !!digest && !!log.loaded.store.content.read(path, digest) && !!versions.working(path);
    };
    if (paths.every(canCompare)) return from(lineageOf, true);
  }
  return from(fileLineages(log, versions, paths, runs.slice(start)));
}

/** How many events there are in those segments that may change one of these files. */
function eventsAbout(paths: readonly string[], runs: readonly Run[]): number {
  const tests = paths.map((file) => mayMatch({ file }));
  return runs.reduce(
    (sum, { sealed }) => sum + (sealed && tests.some((it) => it(sealed.contents)) ? (sealed.count ?? 0) : 0),
    0,
  );
}

/** An observer keeps it with the first event that it logs for the session. */
function transcriptIn(log: EventLog, events: readonly LoggedEvent[]): string | undefined {
  const first = events.find(({ data }) => data.payload_digest !== undefined);
  for (const [, payload] of first ? keptPayloads(log, [first]) : [])
    if (isRecord(payload) && typeof payload.transcript === 'string') return payload.transcript;
  return undefined;
}

/** Sums up a session's events. */
class Tally {
  readonly id: string;
  /** A read is noted in each related trail, and told from the first that has any. */
  readsIn?: EventLog;
  private readonly sums: Pick<SessionSummary, 'first' | 'last' | 'parent' | 'reads' | 'writes'> = {
    first: '',
    last: '',
    reads: 0,
    writes: 0,
  };
  private readonly names = {
    actors: new Set<unknown>(),
    agents: new Set<unknown>(),
    sources: new Set<unknown>(),
    flags: new Set<unknown>(),
  };

  constructor(id: string) {
    this.id = id;
  }

  add(log: EventLog, event: LoggedEvent): void {
    const { sums, names } = this;
    const { kind, at, session, data, candidates = [event] } = event;
    if (sums.first === '' || at < sums.first) sums.first = at;
    if (at > sums.last) sums.last = at;
    if (session === this.id && typeof data.parent === 'string') sums.parent = data.parent;
    for (const { actor, agent } of candidates.filter((it) => it.session === this.id)) {
      names.actors.add(actor);
      names.agents.add(agent);
    }
    if (kind === READ) {
      this.readsIn ??= log;
      if (this.readsIn === log) sums.reads++;
      names.sources.add(data.from);
    } else if (kind === 'write') {
      sums.writes++;
      const flags = log.writeData(event).added_flags;
      for (const flag of Array.isArray(flags) ? flags : []) names.flags.add(flag);
    }
  }

  summary(): SessionSummary {
    const texts = (values: Set<unknown>): string[] => [...values].filter((value) => typeof value === 'string');
    const { actors, agents, sources, flags } = this.names;
    return {
      id: this.id,
      ...this.sums,
      actors: texts(actors),
      agents: texts(agents),
      sources: texts(sources),
      flags: texts(flags),
    };
  }
}
