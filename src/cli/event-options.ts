/** The options of the commands that read events. */
import { resolve } from 'node:path';
import type { InferredOptionTypes } from 'yargs';
import { MnemaError } from '../base/errors.ts';
import type { EventLog } from '../query/event-log.ts';
import type { EventFilter } from '../query/filter.ts';
import { timeBound } from '../query/query.ts';
import { findSession } from '../query/session-ids.ts';
import type { Workspace } from '../workspace/workspace.ts';
import { flag, text, trust } from './command.ts';
import type { Context } from './context.ts';
import { EVENT_FORMATS, type EventFormat } from './print/events.ts';

export const eventOptions = {
  actor: text('Only events of this actor'),
  agent: text('Only events of this agent'),
  session: text('Only events of this session. The start of its id is enough'),
  tenant: text('Only events of this tenant'),
  kind: { ...text('Only these kinds, such as write,sign. Checkpoints show only if named'), array: true },
  operation: text('Only this operation, such as Edit'),
  path: text('Only this file, or what is in this folder'),
  format: text('text, jsonl or csv'),
  json: flag('Print one JSON object for each event (--format jsonl)'),
  trust,
} as const;

export const period = {
  since: text('From this long ago (30m, 2d), or this date or time (UTC unless it names a zone)'),
  until: text('Up to this long ago, or this date or time'),
} as const;

export function periodFrom(flags: InferredOptionTypes<typeof period>): Pick<EventFilter, 'since' | 'until'> {
  return {
    since: flags.since === undefined ? undefined : timeBound(flags.since, 'since'),
    until: flags.until === undefined ? undefined : timeBound(flags.until, 'until'),
  };
}

type Flags = InferredOptionTypes<typeof eventOptions>;

export async function filterFrom(context: Context, log: EventLog, flags: Partial<Flags>): Promise<EventFilter> {
  const { kind, path } = flags;
  const kinds = kind?.flatMap((list) => list.split(',').map((name) => name.trim()));
  const filter: EventFilter = {
    kinds,
    paths: path === undefined ? undefined : spellings(context, log.workspace, path),
  };
  for (const name of ['actor', 'agent', 'session', 'tenant', 'operation'] as const) {
    const given = flags[name];
    if (given !== undefined) filter[name] = await asLogged(log, given);
  }
  if (!filter.session) return filter;
  // A session that has no event yet may still come, for a reader that waits.
  const session = findSession([log], filter.session);
  return { ...filter, session, sessionStart: session === undefined ? filter.session : undefined };
}

/** The id by which the trails know a session, given its id or the start of it. */
export async function sessionAsLogged(logs: readonly EventLog[], given: string): Promise<string> {
  return findSession(logs, given.trim()) ?? (logs[0] ? asLogged(logs[0], given.trim()) : given);
}

/** An id that holds a secret is in the trail as a keyed digest. */
async function asLogged({ workspace }: EventLog, id: string): Promise<string> {
  return (await import('../write/redacted-ids.ts')).loggedId(workspace, id);
}

/** An SDK's path, such as `/memories/a`, is taken as it is written; a file's is also found from the current folder. */
export function spellings(context: Context, workspace: Workspace, path: string): string[] | undefined {
  const written = path.replace(/\/+$/, '');
  const inside = workspace.pathOf(resolve(context.folder, path));
  return inside === '' ? undefined : [...new Set([written, inside ?? written])];
}

export function formatFrom({ format, json }: Flags): EventFormat {
  const name =
    format
      ?.trim()
      .toLowerCase()
      .replace(/^json$/, 'jsonl') ?? (json ? 'jsonl' : 'text');
  const chosen = Object.entries(EVENT_FORMATS).find(([known]) => known === name)?.[1];
  if (!chosen) throw new MnemaError('usage', `there is no format "${format}"`, 'Name one of: text, jsonl, csv');
  if (json && name !== 'jsonl')
    throw new MnemaError('usage', `--json and --format ${name} disagree`, 'Give one of them');
  return chosen;
}

export function countFrom(option: string, given: string | undefined, usual: number): number {
  if (given === undefined) return usual;
  if (/^\d{1,15}$/.test(given.trim())) return Number(given);
  throw new MnemaError(
    'usage',
    `--${option} takes a whole number, not "${given}"`,
    `For instance: --${option} ${usual}`,
  );
}
