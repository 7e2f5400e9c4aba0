/** The events that took a tracked file from one version to another. */
import { MnemaError } from '../base/errors.ts';
import { fit } from '../base/json.ts';
import { pathArgument } from '../base/visible.ts';
import { SignData } from '../chain/sign-data.ts';
import { WriteData } from '../chain/write-data.ts';
import { counts, type EventLog, type LoggedEvent } from './event-log.ts';
import type { EventFilter } from './filter.ts';
import { Lineage, type LineageChange } from './lineage.ts';

/** The `operation` of the events that `restore` logs. */
export const RESTORE = 'restore';

/** A write, or a signature: then `before` is the version that was signed until then. */
export interface Revision extends LineageChange {
  path: string;
  event: LoggedEvent;
  /** The write was only seen: nobody known made it. */
  unattributed?: boolean;
}

/** The writes and signatures that count, oldest first. */
export function* revisions(log: EventLog, only: Pick<EventFilter, 'file'> = {}): Generator<Revision> {
  const filter = { ...only, kinds: ['write', 'sign'] };
  const signed = new Map<string, string | null>();
  for (const run of log.open(filter, 'oldest-first')) {
    const root = run.status === 'attested' ? run.sealed?.root : undefined;
    for (const event of log.eventsOf(run, filter, 'oldest-first')) {
      if (!counts(event)) continue;
      const sign = event.kind === 'sign' ? fit(SignData, event.data) : undefined;
      const write = sign ? undefined : fit(WriteData, log.writeData(event));
      const common = { id: event.mac, root, event };
      if (write) yield { ...common, ...write, restores: event.data.operation === RESTORE };
      if (!sign) continue;
      const { path, digest, replaces } = sign;
      signed.set(event.mac, digest);
      yield { ...common, path, before: signed.get(replaces.at(-1) ?? '') ?? null, after: digest, replaces };
    }
  }
}

/** Oldest first. */
export function fileHistory(log: EventLog, path: string): Revision[] {
  return [...revisions(log, { file: path })];
}

export function lineageOf(log: EventLog, history: readonly Revision[]): Lineage<Revision> {
  const { graph } = log.loaded.trail;
  return new Lineage(history, (later, earlier) => graph.reaches(later, earlier));
}

export function looksLikeEventId(text: string): boolean {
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

/** What an event did to a file. An intent or a result stands for the write of its call. */
export function revisionOf(log: EventLog, event: LoggedEvent, file?: string): Revision {
  const { id, status, data } = event;
  if (!counts(event))
    throw new MnemaError('not-allowed', `event ${id} does not count: it is ${status}`, 'See why: mnema doctor');
  const path = file ?? (typeof data.path === 'string' ? data.path : undefined);
  const history = path === undefined ? [] : fileHistory(log, path);
  const stated = fit(WriteData, log.writeData(event));
  const revision =
    history.find((it) => it.id === event.mac) ??
    history.findLast((it) => data.call_id !== undefined && it.event.data.call_id === data.call_id) ??
    (stated && stated.path === path ? { ...stated, id: event.mac, event } : undefined);
  if (revision) return revision;
  throw new MnemaError(
    'usage',
    `event ${id} did not write or sign ${path ?? 'a tracked file'}`,
    `See those that did: mnema log --kind write,sign${path === undefined ? '' : ` --path ${pathArgument(path)}`}`,
  );
}
