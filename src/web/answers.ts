/** The answers of the API. Each comes from an operation that the command line calls too. */
import { MnemaError } from '../base/errors.ts';
import { blame } from '../query/blame.ts';
import { diffFiles } from '../query/diff.ts';
import { EventLog, type LoggedEvent } from '../query/event-log.ts';
import type { EventFilter } from '../query/filter.ts';
import { type Inquiry, inquire, notTracked, stateOf } from '../query/inquiry.ts';
import { describeAuthor, describeEvent } from '../report/event-wording.ts';
import { toReport } from '../report/report.ts';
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
  const logOf = (look: Look): Promise<EventLog> => {
    const log = logs.get(look) ?? EventLog.open(look.workspace);
    logs.set(look, log);
    return log;
  };
  const aboutFile = async (query: URLSearchParams): Promise<[Inquiry, string]> => {
    const { workspace, checked } = await monitor.current();
    const inquiry = await inquire(workspace, {}, checked);
    return [inquiry, servablePath(inquiry, query.get('path') ?? '')];
  };
  return {
    'memory-integrity': async () => toReport((await monitor.checkNow()).checked),
    events: async (query) => pageOf(await logOf(await monitor.current()), filterOf(query), query),
    async activity() {
      const look = await monitor.current();
      return activity.count(await logOf(look), look.checked);
    },
    history: async (query) => pageOf(await logOf(await monitor.current()), { file: query.get('path') ?? '' }, query),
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
  // A trail that has lost its signed policy falls back on a default, which tracks other files.
  if (inquiry.basis.settings.texts.policy.length === 0)
    throw new MnemaError('not-allowed', 'no signed policy says which files may be shown', 'Mend the findings first');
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
function rowOf(event: LoggedEvent): EventRow {
  const { id, status, at, kind, actor, agent, session, data } = event;
  const short = (text: string): string => (text.length > LONGEST_TEXT ? `${text.slice(0, LONGEST_TEXT)}…` : text);
  const optional = (value: unknown): string | undefined => (typeof value === 'string' ? short(value) : undefined);
  return {
    id,
    status,
    at,
    kind: short(kind),
    actor: short(actor),
    agent: optional(agent),
    session: optional(session),
    path: optional(data.path),
    what: short(describeEvent(event)),
    who: short(describeAuthor(event)),
  };
}

function badQuery(problem: string): MnemaError {
  return new MnemaError('usage', problem, 'Correct the address');
}
