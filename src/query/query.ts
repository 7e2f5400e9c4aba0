/** Answers a question about events. */
import { MnemaError, messageOf } from '../base/errors.ts';
import { isoTime } from '../base/time.ts';
import type { SourceKind } from '../chain/write-details.ts';
import { ContentsReader, orphansOf } from '../verify/contents.ts';
import { counts, type EventLog, type LoggedEvent } from './event-log.ts';
import { type EventFilter, matches } from './filter.ts';
import type { Order } from './runs.ts';
import type { FoundEvent } from './search.ts';

export interface Query extends EventFilter {
  /** Only intents that have no result. */
  orphans?: boolean;
  /** Only events with a changed line or a payload that matches: see `searchPattern`. */
  grep?: RegExp;
  /** Only writes that were made after a read of one of these kinds, in their session or its parent. */
  after?: readonly SourceKind[];
  /** The default is newest first. */
  order?: Order;
}

export interface QueryAnswer {
  /** They are read as they are taken, so stop when you have enough. Then look at the log's `findings`. */
  events: Iterable<FoundEvent>;
  /** How many of the events that were passed so far have content that `grep` could not search. */
  unsearched(): number;
}

/** Payloads are looked up for this many events at a time. */
const SEARCHED_TOGETHER = 2000;

/** `read` gives the events that meet a filter, for a caller that wants only part of the log. */
export async function query(
  log: EventLog,
  { orphans: onlyOrphans, grep, after, order = 'newest-first', ...filter }: Query,
  read: (filter: EventFilter) => Iterable<LoggedEvent> = (it) => log.events(it, order),
): Promise<QueryAnswer> {
  if (after) filter.kinds = ['write'].filter((kind) => filter.kinds?.includes(kind) ?? true);
  const met = onlyOrphans ? orphans(log, filter, order) : read(filter);
  const sources = after && new (await import('./sources.ts')).Sources(log);
  function* followingReads(): Generator<FoundEvent> {
    for (const event of met)
      if (after && sources?.follows(event, after)) yield { ...event, sources: sources.before(event) };
  }
  const events = after ? followingReads() : met;
  if (!grep) return { events, unsearched: () => 0 };
  const search = new (await import('./search.ts')).Search(log, grep);
  function* found(): Generator<FoundEvent> {
    const group: LoggedEvent[] = [];
    for (const event of events) if (group.push(event) === SEARCHED_TOGETHER) yield* search.among(group.splice(0));
    yield* search.among(group);
  }
  return { events: found(), unsearched: () => search.unsearched };
}

/** The intents that have no result anywhere. Only events that count are paired. */
function* orphans(log: EventLog, filter: EventFilter, order: Order): Generator<LoggedEvent> {
  const calls = { kinds: ['intent', 'result'] };
  const names: string[] = [];
  const loose = [];
  for (const run of log.open(calls, 'newest-first')) {
    const reader = new ContentsReader();
    for (const event of log.eventsOf(run, calls, 'oldest-first')) if (counts(event)) reader.add(event, 'activity');
    names.push(run.name);
    loose.push(reader.looseCalls());
  }
  const byRun = new Map(orphansOf(loose).map((ids, index) => [names[index], new Set<unknown>(ids)]));
  const holders = log.runs.filter(({ name }) => byRun.get(name)?.size);
  for (const run of log.open(filter, order, holders)) {
    // Of the intents that share an id, only the last is without a result.
    const found = [...log.eventsOf(run, { kinds: ['intent'] }, 'newest-first')].filter(
      (event) => byRun.get(run.name)?.delete(event.data.call_id) && matches(filter, event),
    );
    yield* order === 'newest-first' ? found : found.reverse();
  }
}

/** Case does not matter. */
export function searchPattern(text: string, isRegex = false): RegExp {
  try {
    return new RegExp(isRegex ? text : text.replace(/[\\^$.*+?()[\]{}|]/g, '\\$&'), 'i');
  } catch (error) {
    throw new MnemaError('usage', messageOf(error), 'Correct it, or search for plain text');
  }
}

const UNITS: [RegExp, seconds: number][] = [
  [/^(s|secs?|seconds?)$/, 1],
  [/^(m|mins?|minutes?)$/, 60],
  [/^(h|hrs?|hours?)$/, 3600],
  [/^(d|days?)$/, 86_400],
  [/^(w|weeks?)$/, 604_800],
];

/** A duration before `now`, or a time, as a filter takes it. Times with no zone are in UTC, as events are. */
export function timeBound(text: string, edge: 'since' | 'until', now: number = Date.now()): string {
  const [, count, unit] = /^(\d{1,7}(?:\.\d+)?) *([a-z]*)(?: +ago)?$/i.exec(text.trim()) ?? [];
  if (count === undefined || unit === undefined) {
    const time = isoTime(text);
    if (time.endsWith('Z')) return time;
    return time.includes('T') ? `${time}Z` : `${time}T${edge === 'since' ? '00:00:00.000' : '23:59:59.999'}Z`;
  }
  const seconds = unit === 'M' ? undefined : UNITS.find(([names]) => names.test(unit.toLowerCase()))?.[1];
  if (seconds) return new Date(Math.max(0, now - Number(count) * seconds * 1000)).toISOString();
  const problem =
    unit === 'M' ? 'M could be minutes or months' : unit ? `${unit} is no fixed length of time` : 'it has no unit';
  throw new MnemaError(
    'bad-input',
    `"${text}" is ambiguous: ${problem}`,
    'Write it as 90s, 30m, 12h, 2d or 4w, or give a date',
  );
}
