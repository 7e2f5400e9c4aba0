/** Finds a session by its id, or by the start of it. */
import { MnemaError } from '../base/errors.ts';
import type { EventLog } from './event-log.ts';

/** The id of the session that has this id, or else of the only one whose id starts so. */
export function findSession(logs: readonly EventLog[], start: string): string | undefined {
  const ids = new Set<string>();
  for (const log of logs) for (const _ of log.events({ session: start }, 'oldest-first')) return start;
  for (const log of start === '' ? [] : logs) {
    for (const event of log.events({ sessionStart: start })) {
      for (const { session } of event.candidates ?? [event]) if (session?.startsWith(start)) ids.add(session);
      if (ids.size > 1)
        throw new MnemaError('usage', `session ${start} could be ${[...ids].join(' or ')}`, 'Give more of the id');
    }
  }
  return [...ids][0];
}

export function requireSession(logs: readonly EventLog[], start: string): string {
  const id = findSession(logs, start);
  if (id !== undefined) return id;
  throw new MnemaError('usage', `there is no session "${start}"`, 'List the sessions: mnema session');
}
