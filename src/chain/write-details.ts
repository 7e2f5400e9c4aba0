/** The members of a `write` event that tell how it came about. No verdict rests on them, so one that does not fit is only passed over. */
import * as v from 'valibot';
import { LIMITS } from '../base/limits.ts';
import type { Event } from './event.ts';

/** What a session can take in from outside. A shell command that fetches an address counts as `web`. */
export const SOURCE_KINDS = ['web', 'mcp', 'skill'] as const;
export type SourceKind = (typeof SOURCE_KINDS)[number];

/** The kind of event that notes such a read. Its `data.from` is the kind of source, and its payload has the `name`. */
export const READ = 'read';

const Position = v.pipe(v.number(), v.safeInteger(), v.minValue(0), v.maxValue(LIMITS.comparedLines));

/** At a line of the earlier version, counted from 0, so many lines went and so many came. */
export const LineEdit = v.tuple([Position, Position, Position]);
export type LineEdit = [at: number, removed: number, added: number];

/** Edits are in order, and do not overlap. */
export const LineEdits = v.pipe(
  v.array(LineEdit),
  v.everyItem(([at], index, all) => at >= (all[index - 1]?.[0] ?? 0) + (all[index - 1]?.[1] ?? 0)),
);

const Text = v.fallback(v.optional(v.string()), undefined);

/** A call that could have made a write. */
export const Caller = v.object({
  call_id: Text,
  operation: Text,
  actor: Text,
  agent: Text,
  session: Text,
  tenant: Text,
});
export type Caller = v.InferOutput<typeof Caller>;

function listOf<Item extends v.GenericSchema>(item: Item) {
  return v.fallback(v.optional(v.array(item)), undefined);
}

export const WriteDetails = v.object({
  /** Which lines it touched, in order. */
  lines: v.fallback(v.optional(LineEdits), undefined),
  /** The flags of the lines that it added. */
  added_flags: listOf(v.string()),
  /** What its session, or a parent of that, had read by then. */
  sources: listOf(v.picklist(SOURCE_KINDS)),
  /** The other calls that were open, by their ids and in full. Release 0.1.0 wrote the ids only. */
  other_calls: listOf(v.string()),
  others: listOf(Caller),
  /** The ids of the writes that it takes out. */
  undoes: listOf(v.string()),
});
export type WriteDetails = v.InferOutput<typeof WriteDetails>;

export function detailsOf(data: Event['data']): WriteDetails {
  return v.parse(WriteDetails, data);
}

type Authored = Pick<Event, 'actor' | 'agent' | 'session' | 'data'>;

/** The call under which an event was logged. */
export function callerOf({ actor, agent, session, data }: Authored): Caller {
  return v.parse(Caller, { ...data, actor, agent, session });
}

/** Each call that could have made a write, the one that it was logged under first. Undefined where only one was open. */
export function candidatesOf(event: Authored): Caller[] | undefined {
  const { data } = event;
  if (data.other_calls === undefined) return undefined;
  const { other_calls: ids = [], others = [] } = detailsOf(data);
  const undescribed = ids.slice(others.length).map((id) => ({ call_id: id }));
  return ids.length > 0 ? [callerOf(event), ...others, ...undescribed] : undefined;
}

/** What all of these calls have in common, and so is a fact whichever made the write. */
export function commonTo(callers: readonly Caller[]): Caller {
  const agreed = Object.entries(callers[0] ?? {}).filter(([name, value]) =>
    callers.every((caller) => Reflect.get(caller, name) === value),
  );
  return Object.fromEntries(agreed);
}
