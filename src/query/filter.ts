/** What a query asks of an event, and what that says of the segments and lines worth reading. */
import type { Event } from '../chain/event.ts';
import { mayHold, SESSION_START } from '../chain/labels.ts';
import { CHECKPOINT } from '../chain/segment.ts';
import { type Caller, candidatesOf } from '../chain/write-details.ts';
import type { Contents } from '../verify/contents.ts';

/** An event must meet every condition that is set. Where calls overlapped, a write matches by any of them. */
export interface EventFilter {
  actor?: string;
  agent?: string;
  session?: string;
  /** The start of a session's id. If it is empty, any event that has a session matches. */
  sessionStart?: string;
  tenant?: string;
  operation?: string;
  /** Only the events that were logged under this `call_id`. */
  call?: string;
  /** Any of these. Checkpoints are left out unless they are named. */
  kinds?: readonly string[];
  /** Any of these, or anything under one. */
  paths?: readonly string[];
  /** Only the writes and signatures of exactly this tracked file. */
  file?: string;
  /** Only writes and signatures that leave no file. */
  deletions?: true;
  /** Times as events have them, both inclusive. */
  since?: string;
  until?: string;
  /** The start of an event's `mac`. */
  id?: string;
}

export function matches(filter: EventFilter, event: Event): boolean {
  const { kinds, paths, file, since, until, id } = filter;
  const { kind, at, mac, data } = event;
  const { path } = data;
  return (
    (isBy(filter, event, data) || !!candidatesOf(event)?.some((other) => isBy(filter, other, other))) &&
    (filter.call === undefined || data.call_id === filter.call) &&
    (!filter.deletions || data.after === null || data.digest === null) &&
    (kinds ? kinds.includes(kind) : kind !== CHECKPOINT) &&
    (!paths || hasPath(paths, path)) &&
    (file === undefined || (path === file && (kind === 'write' || kind === 'sign'))) &&
    (since === undefined || at >= since) &&
    (until === undefined || at <= until) &&
    (id === undefined || mac.startsWith(id))
  );
}

function isBy(filter: EventFilter, { actor, agent, session }: Caller, { tenant, operation }: Event['data']): boolean {
  const is = (wanted: string | undefined, value: unknown): boolean => wanted === undefined || wanted === value;
  return (
    is(filter.actor, actor) &&
    is(filter.agent, agent) &&
    is(filter.session, session) &&
    (filter.sessionStart === undefined || !!session?.startsWith(filter.sessionStart)) &&
    is(filter.tenant, tenant) &&
    is(filter.operation, operation)
  );
}

/** Whether a path is one of these, or lies under one. */
export function hasPath(paths: readonly string[], path: unknown): boolean {
  return typeof path === 'string' && paths.some((it) => path === it || path.startsWith(`${it}/`));
}

/** The test of whether a segment can hold a match. Its contents say nothing of its checkpoint. */
export function mayMatch(filter: EventFilter): (contents: Contents) => boolean {
  const { kinds, since, until, sessionStart = '' } = filter;
  if (kinds?.includes(CHECKPOINT)) return () => true;
  const anyOf = kinds?.map((kind) => mayHold('kind', kind));
  const allOf = (['actor', 'agent', 'session', 'tenant', 'file'] as const).flatMap((label) => {
    const value = filter[label];
    return value === undefined ? [] : mayHold(label, value);
  });
  if (sessionStart.length >= SESSION_START) allOf.push(mayHold('sessionStart', sessionStart.slice(0, SESSION_START)));
  return ({ span, labels }) =>
    (since === undefined || span[1] >= since) &&
    (until === undefined || span[0] <= until) &&
    (!anyOf || anyOf.some((test) => test(labels))) &&
    allOf.every((test) => test(labels));
}

/** Text that the line of every match holds, unless that line has an escape in it. */
export function needleOf(filter: EventFilter): string | undefined {
  const only = (values: readonly string[] | undefined): string | undefined =>
    values?.length === 1 ? values[0] : undefined;
  const { id, file, paths, session, tenant, actor, agent, operation, kinds } = filter;
  const start = id ?? file ?? only(paths) ?? (filter.sessionStart || undefined);
  if (start !== undefined) return `"${start}`;
  if (filter.deletions) return 'null';
  const whole = filter.call ?? session ?? tenant ?? actor ?? agent ?? operation ?? only(kinds);
  return whole === undefined ? undefined : `"${whole}"`;
}
