/** The words for events, shared by every front end. Callers escape them for their medium. */

import { plural } from '../base/visible.ts';
import type { Event } from '../chain/event.ts';
import { type Caller, callerOf, candidatesOf, READ } from '../chain/write-details.ts';
import { FLAGS } from '../memory/flags/names.ts';
import { SEGMENT_TONES, type Tone } from './summary.ts';

export const EVENT_TONES = { ...SEGMENT_TONES, local: 'good', pending: 'note', void: 'bad' } satisfies Record<
  string,
  Tone
>;

/** An event's status, for a person. */
export const EVENT_STATUS_WORDS: Record<keyof typeof EVENT_TONES, string> = {
  attested: 'on record',
  local: 'local',
  pending: 'pending',
  unattested: 'not signed',
  parked: 'waiting for its branch',
  accepted: 'set aside',
  broken: 'broken',
  missing: 'missing',
  void: 'void',
};

/** What a reader must know of an event that is anything but attested. */
export const EVENT_CAVEATS: Partial<Record<keyof typeof EVENT_TONES, string>> = {
  local: 'local: for this folder only',
  pending: 'pending',
  unattested: 'not signed: does not count',
  parked: 'waits for its branch: does not count here',
  accepted: 'accepted: set aside, does not count',
  broken: 'broken: not to be believed',
  void: 'void: has no authority',
};

export function toSecond(at: string): string {
  return `${at.slice(0, 19)}Z`;
}

/** The parts that are text. An event's data can hold anything. */
function joined(separator: string, ...parts: unknown[]): string {
  return parts.filter((part) => typeof part === 'string' && part !== '').join(separator);
}

function labelled(label: string, value: unknown): string | false {
  return typeof value === 'string' && `${label} ${value}`;
}

export function describeEvent({ kind, data }: Pick<Event, 'kind' | 'data'>): string {
  const { path, operation } = data;
  const quoted = (text: unknown): string | false => typeof text === 'string' && `"${text}"`;
  switch (kind) {
    case 'sign':
      return joined(' ', path, data.digest === null && 'deleted', quoted(data.message));
    case 'write':
      return joined(
        ' ',
        data.other_calls === undefined && operation,
        path,
        data.after === null ? 'deleted' : data.before === null && 'created',
        data.discard === true && 'discarded',
        Array.isArray(data.added_flags) && `[${joined(', ', ...data.added_flags.slice(0, FLAGS.length))}]`,
      );
    case 'intent':
    case 'result':
      return joined(' ', operation, path, labelled('→', data.outcome), quoted(data.purpose));
    case READ:
      return joined(' ', data.from);
    case 'test':
      return joined(' ', quoted(data.name), data.outcome);
    case 'stranded-write':
      return joined(' ', operation, path, 'made in a working folder that is gone');
    case 'shelve':
      return joined(' ', path, 'left out of a commit, or taken up again');
    case 'accept':
      return joined(' ', labelled('finding', data.finding), quoted(data.reason));
    case 'revoke':
      return `key ${String(data.key).slice(0, 16)}`;
    case 'repair':
      return plural(Array.isArray(data.paths) ? data.paths.length : 0, 'trail file');
    case 'forget':
      return joined(
        ', ',
        `${plural(Number(data.payloads), 'payload')} and ${plural(Number(data.versions), 'file version')}`,
        labelled('actor', data.actor),
        labelled('tenant', data.tenant),
        labelled('path', Array.isArray(data.paths) && data.paths.at(-1)),
        labelled('from before', data.before),
      );
    case 'checkpoint':
      return joined(' ', data.sort, 'segment');
    default:
      return JSON.stringify(data)
        .replace(/^\{\}$/, '')
        .replace(/(?<=^.{120}).+/su, '…');
  }
}

/** An unattributed write was only seen by its actor. `signer` is named where it is someone else. */
export function describeAuthor(
  event: Pick<Event, 'actor' | 'agent' | 'session' | 'data'> & { signer?: string },
): string {
  const { actor, data, signer = actor } = event;
  const candidates = candidatesOf(event);
  const caller = candidates
    ? describeCandidates(candidates)
    : describeCaller({ ...callerOf(event), operation: undefined });
  return joined(
    ', ',
    data.unattributed === true ? `nobody known, seen by ${actor}` : caller,
    signer !== actor && `signed by ${signer}`,
  );
}

/** For a write during which several calls were open. */
export function describeCandidates(candidates: readonly Caller[]): string {
  return `one of: ${candidates.map((it) => `(${describeCaller(it)})`).join(' or ')}`;
}

function describeCaller({ actor, agent, session, tenant, operation, call_id: call }: Caller): string {
  const named = joined(
    ', ',
    joined(' via ', actor, agent),
    labelled('session', session),
    labelled('tenant', tenant),
    operation,
  );
  return named || joined('', labelled('call', call));
}

/** `web: example.org/page`, or the kind alone on a machine that lacks the name. */
export function describeSource({ kind, name }: { kind: string; name?: string }): string {
  return joined(': ', kind, name?.replace(/^https?:\/\//, '').replace(/(?<=^.{120}).+/su, '…'));
}

/** `after web: example.org/page`: the latest `most` of a write's sources, latest first. It is empty if there are none. */
export function describeSources(sources: readonly { kind: string; name?: string }[] = [], most = 3): string {
  // A clone knows only the kinds, and those are short enough to be shown all.
  if (sources.length > 0 && sources.every(({ name }) => name === undefined))
    return `after ${[...new Set(sources.toReversed().map(describeSource))].join(', ')}`;
  const shown = sources.slice(-most).reverse().map(describeSource).join(', ');
  return shown && `after ${shown}${sources.length > most ? ` and ${sources.length - most} more` : ''}`;
}
