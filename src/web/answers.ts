/** The answers of the API. Each comes from an operation that the command line calls too. */

import { coverageOf } from '../advice/coverage.ts';
import { MnemaError } from '../base/errors.ts';
import { leavesFilesInDoubt } from '../findings/table.ts';
import { blame } from '../query/blame.ts';
import { diffFiles } from '../query/diff.ts';
import { EventLog, type LoggedEvent } from '../query/event-log.ts';
import type { EventFilter } from '../query/filter.ts';
import { notTracked, openReader, stateOf, type TrailReader } from '../query/trail-reader.ts';
import { describeAuthor, describeEvent } from '../report/event-wording.ts';
import { toReport } from '../report/report.ts';
import { publishedSkills } from '../skills/published.ts';
import type { FolderCheck, Monitor } from '../watch/monitor.ts';
import { ActivityCounter } from './activity.ts';
import { type Answers, type EventPage, type EventRow, MOST_EVENTS } from './api.ts';
import { answerSession } from './session-answer.ts';

export type Answerers = { [Name in keyof Answers]: (query: URLSearchParams) => Promise<Answers[Name]> };

const DEFAULT_EVENTS = 50;
const LONGEST_TEXT = 500;

/** `everyTrail` gives the monitor of each trail that is served, by its folder. */
export function answerers(monitor: Monitor, everyTrail: () => ReadonlyMap<string, Monitor>): Answerers {
  const activity = new ActivityCounter();
  const logs = new WeakMap<FolderCheck, Promise<EventLog>>();
  const logOf = (check: FolderCheck): Promise<EventLog> => {
    const log = logs.get(check) ?? EventLog.open(check.workspace);
    logs.set(check, log);
    return log;
  };
  const aboutFile = async (query: URLSearchParams): Promise<[TrailReader, string]> => {
    const { workspace, checked } = await monitor.current();
    const reader = await openReader(workspace, {}, checked);
    return [reader, servablePath(reader, query.get('path') ?? '')];
  };
  return {
    'memory-integrity': async () => toReport((await monitor.checkNow()).checked),
    events: async (query) => pageOf(await logOf(await monitor.current()), filterOf(query), query),
    async activity() {
      const check = await monitor.current();
      return activity.count(await logOf(check), check.checked);
    },
    history: async (query) => pageOf(await logOf(await monitor.current()), { file: query.get('path') ?? '' }, query),
    async diff(query) {
      const [reader, path] = await aboutFile(query);
      const event = query.get('event');
      if (event !== null && !/^[0-9a-f]{12}$/.test(event)) throw badQuery('event must be 12 hexadecimal digits');
      const sides = event === null ? {} : { from: `${event}^`, to: event };
      return { diff: diffFiles(reader, { paths: [path], ...sides }).find((diff) => diff.path === path) };
    },
    blame: async (query) => blame(...(await aboutFile(query))),
    session: (query) => answerSession(everyTrail(), query.get('id')?.trim() ?? ''),
    async coverage() {
      const { workspace, checked } = await monitor.current();
      return coverageOf(workspace, checked);
    },
    async publishers() {
      const { basis, files, findings } = (await monitor.current()).checked;
      // The config of a trail that is in doubt can name anyone as a publisher.
      const isSound = basis && !findings.some(leavesFilesInDoubt);
      const skills = isSound ? await publishedSkills(basis.tree, basis.settings.config.publishers, files) : [];
      return { skills: skills.map(({ folder, text, tone }) => ({ folder, text, tone })) };
    },
  };
}

/** Content is served only of a file that the verification listed, and never from beyond the trail's folder. */
function servablePath(reader: TrailReader, path: string): string {
  // A trail that has lost its signed policy falls back on a default, which tracks other files.
  if (reader.basis.settings.texts.policy.length === 0)
    throw new MnemaError('not-allowed', 'no signed policy says which files may be shown', 'Mend the findings first');
  const file = stateOf(reader, path);
  if (!file) throw notTracked(reader, path);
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
    sessionStart: one('session'),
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
  // The page can ask that the list reach down to one event, past its limit.
  let awaited = query.get('through') || undefined;
  let wanted = limit;
  for (const event of log.events(filter)) {
    if (events.length >= (awaited ? MOST_EVENTS : wanted)) return { events: events.slice(0, wanted), more: true };
    events.push(rowOf(event));
    if (event.id === awaited) [awaited, wanted] = [undefined, Math.max(limit, events.length)];
  }
  return { events: events.slice(0, wanted), more: events.length > wanted };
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
    sessions: (event.candidates ?? [event]).flatMap((it) => optional(it.session) ?? []),
  };
}

function badQuery(problem: string): MnemaError {
  return new MnemaError('usage', problem, 'Correct the address');
}
