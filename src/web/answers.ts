/** The answers of the API. Each comes from an operation that the command line calls too. */
import { MnemaError } from '../base/errors.ts';
import { toReport } from '../report/report.ts';
import { blame } from '../trail/blame.ts';
import { diffFiles } from '../trail/diff.ts';
import type { EventFilter } from '../trail/event-filter.ts';
import { EventLog, type LoggedEvent } from '../trail/event-log.ts';
import { type Inquiry, inquire, notTracked, stateOf } from '../trail/inquiry.ts';
import { ActivityCounter } from './activity.ts';
import { type Answers, type EventPage, type EventRow, MOST_EVENTS } from './api.ts';
import type { Monitor } from './monitor.ts';
import type { Look } from './snapshot.ts';

export type Answerers = { [Name in keyof Answers]: (query: URLSearchParams) => Promise<Answers[Name]> };

const DEFAULT_EVENTS = 50;
const LONGEST_TEXT = 500;

export function answerers(monitor: Monitor): Answerers {
  const activity = new ActivityCounter();
  const logs = new WeakMap<Look, Promise<EventLog>>();
  const openLog = async (): Promise<EventLog> => {
    const look = await monitor.current();
    const log = logs.get(look) ?? EventLog.open(look.workspace, monitor.trust);
    logs.set(look, log);
    return log;
  };
  const aboutFile = async (query: URLSearchParams): Promise<[Inquiry, string]> => {
    const { workspace, examination } = await monitor.current();
    const inquiry = await inquire(workspace, monitor.trust, examination);
    return [inquiry, servablePath(inquiry, query.get('path') ?? '')];
  };
  return {
    'memory-integrity': async () => toReport((await monitor.examineNow()).examination),
    events: async (query) => pageOf(await openLog(), filterOf(query), query),
    activity: async () => activity.count(await openLog()),
    history: async (query) => pageOf(await openLog(), { file: query.get('path') ?? '' }, query),
    async diff(query) {
      const [inquiry, path] = await aboutFile(query);
      const event = query.get('event');
      if (event !== null && !/^[0-9a-f]{12}$/.test(event)) throw badQuery('event must be 12 hexadecimal digits');
      const sides = event === null ? {} : { from: `${event}^`, to: event };
      return { diff: diffFiles(inquiry, { paths: [path], ...sides }).find((diff) => diff.path === path) };
    },
    blame: async (query) => blame(...(await aboutFile(query))),
  };
}

/** Content is served only of a file that the verification listed, and never from beyond the trail's folder. */
function servablePath(inquiry: Inquiry, path: string): string {
  const file = stateOf(inquiry, path);
  if (!file) throw notTracked(inquiry, path);
  if (!file.found?.outside) return path;
  throw new MnemaError(
    'not-allowed',
    `${path} leads out of the folder, so its content is not served`,
    'Use: mnema diff',
  );
}

function filterOf(query: URLSearchParams): EventFilter {
  const one = (name: string): string | undefined => query.get(name) || undefined;
  const [kind, path] = [one('kind'), one('path')];
  return {
    actor: one('actor'),
    agent: one('agent'),
    session: one('session'),
    since: one('since'),
    until: one('until'),
    kinds: kind?.toLowerCase().split(/\s*,\s*/),
    paths: path === undefined ? undefined : [path.normalize('NFC').replace(/\/$/, '')],
  };
}

function pageOf(log: EventLog, filter: EventFilter, query: URLSearchParams): EventPage {
  const limit = Number(query.get('limit') ?? DEFAULT_EVENTS);
  if (!Number.isInteger(limit) || limit < 1 || limit > MOST_EVENTS) throw badQuery(`limit must be 1 to ${MOST_EVENTS}`);
  const events: EventRow[] = [];
  for (const event of log.events(filter)) {
    if (events.length === limit) return { events, more: true };
    events.push(rowOf(event));
  }
  return { events, more: false };
}

/** An event's data can be large, and can hold a payload, so only what the page shows is sent. */
function rowOf({ id, status, at, kind, actor, agent, session, signer, data }: LoggedEvent): EventRow {
  const text = (value: unknown): string | undefined =>
    typeof value !== 'string' ? undefined : value.length > LONGEST_TEXT ? `${value.slice(0, LONGEST_TEXT)}…` : value;
  const { operation, outcome, message, reason, purpose, unattributed, path } = data;
  const detail = [
    unattributed === true && 'by nobody known',
    ...[operation, outcome, message, reason, purpose].map(text),
  ];
  const who = { actor: text(actor) ?? '', agent: text(agent), session: text(session), signer };
  return {
    id,
    status,
    at,
    kind: text(kind) ?? '',
    ...who,
    path: text(path),
    detail: detail.filter(Boolean).join(' · '),
  };
}

function badQuery(problem: string): MnemaError {
  return new MnemaError('usage', problem, 'Correct the address');
}
