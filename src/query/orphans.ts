import { ContentsReader, orphansOf } from '../verify/contents.ts';
import { counts, type EventLog, type LoggedEvent } from './event-log.ts';
import type { EventFilter } from './filter.ts';
import { matches } from './filter.ts';

/** The intents that have no result anywhere, newest first. Only events that count are paired. */
export function* orphans(log: EventLog, filter: EventFilter): Generator<LoggedEvent> {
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
  for (const run of log.open(filter, 'newest-first', holders)) {
    for (const event of log.eventsOf(run, { kinds: ['intent'] }, 'newest-first')) {
      // Of the intents that share an id, only the last is without a result.
      if (byRun.get(run.name)?.delete(event.data.call_id) && matches(filter, event)) yield event;
    }
  }
}
