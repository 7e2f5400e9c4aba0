/** The forms in which events are printed, one after another. */
import { visible } from '../../base/visible.ts';
import type { Caller } from '../../chain/write-details.ts';
import type { FoundEvent } from '../../query/search.ts';
import {
  describeAuthor,
  describeEvent,
  describeSources,
  EVENT_CAVEATS,
  EVENT_TONES,
  toSecond,
} from '../../report/event-wording.ts';
import { out, safeJson } from '../terminal.ts';

export interface EventFormat {
  heading: string;
  /** With its line end. */
  line(event: FoundEvent): string;
}

function textLine(event: FoundEvent): string {
  const { id, at, kind, status, existedBy, sources, matches = [] } = event;
  const caveat = EVENT_CAVEATS[status];
  const parts = [
    out.mark(EVENT_TONES[status]),
    out.paint('yellow', id),
    out.paint('dim', toSecond(at)),
    caveat && out.paint('bold', `[${caveat}]`),
    out.paint('cyan', visible(kind).padEnd(6)),
    visible(describeEvent(event)),
    out.paint('dim', ` by ${visible(describeAuthor(event))}${existedBy ? `; existed by ${toSecond(existedBy)}` : ''}`),
    sources && out.paint('magenta', visible(describeSources(sources))),
  ];
  const hits = matches.map(({ mark, text }) => `    ${out.change(mark, visible(text))}\n`);
  return `${parts.filter(Boolean).join(' ')}\n${hits.join('')}`;
}

/** Where calls overlapped, a column names the value of each. */
function anyOf({ candidates }: FoundEvent, member: keyof Caller): string | undefined {
  if (!candidates?.some((it) => it[member] !== undefined)) return undefined;
  return [...new Set(candidates.map((it) => it[member] ?? '?'))].join(' or ');
}

const COLUMNS: Record<string, (event: FoundEvent) => unknown> = {
  id: ({ id }) => id,
  status: ({ status }) => status,
  at: ({ at }) => at,
  kind: ({ kind }) => kind,
  actor: (event) => anyOf(event, 'actor') ?? event.actor,
  agent: (event) => anyOf(event, 'agent') ?? event.agent,
  session: (event) => anyOf(event, 'session') ?? event.session,
  tenant: (event) => anyOf(event, 'tenant') ?? event.data.tenant,
  operation: (event) => anyOf(event, 'operation') ?? event.data.operation,
  path: ({ data }) => data.path,
  outcome: ({ data }) => data.outcome,
  call_id: ({ data }) => data.call_id,
  segment: ({ segment }) => segment,
  signer: ({ signer }) => signer,
  existed_by: ({ existedBy }) => existedBy,
  data: ({ data }) => data,
};

/**
 * A field of RFC 4180. A spreadsheet runs a cell that starts with one of `=+-@` as a formula, and may also
 * start a cell after a semicolon or a tab. Each such start gets an apostrophe.
 */
function csvField(value: unknown): string {
  const text = visible(value === undefined ? '' : typeof value === 'string' ? value : safeJson(value));
  const inert = text.replace(/(^|[;\t])(?=[^\S\t]*"*[=+\-@＝＋－＠])/g, "$1'");
  return /[",;\t]/.test(inert) ? `"${inert.replaceAll('"', '""')}"` : inert;
}

export const EVENT_FORMATS = {
  text: { heading: '', line: textLine },
  jsonl: { heading: '', line: (event) => `${safeJson(event)}\n` },
  csv: {
    heading: `${Object.keys(COLUMNS).join(',')}\r\n`,
    line: (event) =>
      `${Object.values(COLUMNS)
        .map((pick) => csvField(pick(event)))
        .join(',')}\r\n`,
  },
} satisfies Record<string, EventFormat>;

const CHUNK = 64 * 1024;

/** Prints no faster than the reader reads. It is false if the reader has gone. */
export async function printEvents(events: Iterable<FoundEvent>, { line }: EventFormat): Promise<boolean> {
  let text = '';
  for (const event of events) {
    text += line(event);
    if (text.length < CHUNK) continue;
    if (!(await out.send(text))) return false;
    text = '';
  }
  return out.send(text);
}
