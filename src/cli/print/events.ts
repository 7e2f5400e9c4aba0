/** The forms in which events are printed, one after another. */
import { visible } from '../../base/visible.ts';
import type { FoundEvent } from '../../query/search.ts';
import { describeAuthor, describeEvent, EVENT_CAVEATS, EVENT_TONES, toSecond } from '../../report/event-wording.ts';
import { out, safeJson } from '../terminal.ts';

export interface EventFormat {
  heading: string;
  /** With its line end. */
  line(event: FoundEvent): string;
}

function textLine(event: FoundEvent): string {
  const { id, at, kind, status, existedBy, matches = [] } = event;
  const caveat = EVENT_CAVEATS[status];
  const parts = [
    out.mark(EVENT_TONES[status]),
    out.paint('yellow', id),
    out.paint('dim', toSecond(at)),
    caveat && out.paint('bold', `[${caveat}]`),
    out.paint('cyan', visible(kind).padEnd(6)),
    visible(describeEvent(event)),
    out.paint('dim', ` by ${visible(describeAuthor(event))}${existedBy ? `; existed by ${toSecond(existedBy)}` : ''}`),
  ];
  const hits = matches.map(({ mark, text }) => `    ${out.change(mark, visible(text))}\n`);
  return `${parts.filter(Boolean).join(' ')}\n${hits.join('')}`;
}

const COLUMNS: Record<string, (event: FoundEvent) => unknown> = {
  id: ({ id }) => id,
  status: ({ status }) => status,
  at: ({ at }) => at,
  kind: ({ kind }) => kind,
  actor: ({ actor }) => actor,
  agent: ({ agent }) => agent,
  session: ({ session }) => session,
  tenant: ({ data }) => data.tenant,
  operation: ({ data }) => data.operation,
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
