/** Answers a question about events, newest first. */
import { MnemaError, messageOf } from '../base/errors.ts';
import { isoTime } from '../base/time.ts';
import type { EventLog, LoggedEvent } from './event-log.ts';
import type { EventFilter } from './filter.ts';
import { orphans } from './orphans.ts';
import type { FoundEvent } from './search.ts';

export interface Query extends EventFilter {
  /** Only intents that have no result. */
  orphans?: boolean;
  /** Only events with a changed line or a payload that matches: see `searchPattern`. */
  grep?: RegExp;
}

export interface QueryAnswer {
  /** They are read as they are taken, so stop when you have enough. Then look at the log's `findings`. */
  events: Iterable<FoundEvent>;
  /** How many of the events that were passed so far have content that `grep` could not search. */
  unsearched(): number;
}

/** Payloads are looked up for this many events at a time. */
const SEARCHED_TOGETHER = 2000;

export async function query(log: EventLog, { orphans: onlyOrphans, grep, ...filter }: Query): Promise<QueryAnswer> {
  const events = onlyOrphans ? orphans(log, filter) : log.events(filter);
  if (!grep) return { events, unsearched: () => 0 };
  const search = new (await import('./search.ts')).Search(log, grep);
  function* found(): Generator<FoundEvent> {
    const group: LoggedEvent[] = [];
    for (const event of events) if (group.push(event) === SEARCHED_TOGETHER) yield* search.among(group.splice(0));
    yield* search.among(group);
  }
  return { events: found(), unsearched: () => search.unsearched };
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
