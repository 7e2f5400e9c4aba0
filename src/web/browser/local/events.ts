import { EVENT_CAVEATS, EVENT_STATUS_WORDS, EVENT_TONES } from '../../../report/event-wording.ts';
import { type EventPage, type EventRow, MOST_EVENTS } from '../../api.ts';
import { button, type Child, el, isInUse, update } from '../dom.ts';
import { card, empty, status, table, time } from '../parts.ts';
import { ask, isFailure, refresher } from './client.ts';
import { failureList } from './findings.ts';
import { linkTo, sessionLink } from './links.ts';

const FILTERS = ['kind', 'path', 'actor', 'agent', 'session'] as const;
const FIRST_ROWS = 15;
const MORE_ROWS = 100;
const MOST_SUGGESTIONS = 200;

/** The newest events that match the filters. Each filter suggests the values that the page has seen. */
export class EventsCard {
  private readonly filters = FILTERS.map((name) => ({
    name,
    input: el('input', {
      type: 'search',
      placeholder: `Any ${name}`,
      'aria-label': `Filter by ${name}`,
      list: `seen-${name}`,
    }),
    suggestions: el('datalist', { id: `seen-${name}` }),
    seen: new Set<string>(),
  }));
  private readonly since = el('input', { type: 'datetime-local', step: 1 });
  private readonly until = el('input', { type: 'datetime-local', step: 1 });
  private readonly failure = el('div');
  private readonly body = el('div', { tabindex: -1 });
  private readonly form = el(
    'form',
    { class: 'filters' },
    this.filters.map((it) => [it.input, it.suggestions]),
    el('label', {}, 'From', this.since),
    el('label', {}, 'To', this.until),
    el('span', { class: 'muted' }, Intl.DateTimeFormat().resolvedOptions().timeZone),
    button({ class: 'link' }, () => this.showSpan(), 'Clear the filters'),
  );
  readonly element = card('events', 'Events', undefined, this.form, this.failure, this.body);
  private rows = FIRST_ROWS;
  private oldest?: string;

  constructor() {
    this.form.addEventListener('input', () => this.refresh());
  }

  /** Shows the events between two times, whatever else was filtered. */
  showSpan(span?: readonly [from: string, to: string]): void {
    this.form.reset();
    if (span) [this.since.value, this.until.value] = [localTime(span[0]), localTime(span[1])];
    this.oldest = undefined;
    this.refresh();
    if (span) this.since.focus();
  }

  readonly refresh = refresher(async () => {
    const wanted = Object.fromEntries(this.filters.map(({ name, input }) => [name, input.value.trim()]));
    const times = { since: instant(this.since.value, 0), until: instant(this.until.value, 999) };
    // A new event must not push out a row that someone is using.
    const through = (isInUse(this.body) && this.oldest) || '';
    const answer = await ask('events', { ...wanted, ...times, through, limit: String(this.rows) });
    update(this.failure, isFailure(answer) && failureList(answer));
    if (!isFailure(answer)) this.draw(answer, wanted.session);
    return answer;
  });

  private draw({ events, more }: EventPage, session: string | undefined): void {
    const showMore = (): void => {
      this.rows = Math.min(events.length + MORE_ROWS, MOST_EVENTS);
      this.refresh();
    };
    const hadFocus = this.body.contains(document.activeElement);
    this.suggest(events);
    this.oldest = events.at(-1)?.id;
    const whole = session && linkTo({ session }, 'See all that this session did, in auto memory too');
    update(
      this.body,
      whole && el('p', { class: 'caption', 'data-key': 'session' }, 'These are the events of this trail only. ', whole),
      events.length > 0
        ? eventTable(events)
        : empty("No event matches. A filter takes a whole value, or a session's start."),
      more && events.length < MOST_EVENTS && button({ class: 'more' }, showMore, 'Older events…'),
      more && events.length === MOST_EVENTS && empty('For older events, narrow the filters or use mnema log.'),
    );
    // The button for older events has gone with the last of them.
    if (hadFocus && !this.body.contains(document.activeElement)) this.body.focus({ preventScroll: true });
  }

  private suggest(events: readonly EventRow[]): void {
    for (const { name, suggestions, seen } of this.filters) {
      for (const { [name]: value } of events) {
        if (value === undefined || seen.has(value) || seen.size >= MOST_SUGGESTIONS) continue;
        seen.add(value);
        suggestions.append(el('option', { value }));
      }
    }
  }
}

/** A field's value, which is in the reader's zone, as events spell a time. */
function instant(local: string, milliseconds: number): string {
  const value = Date.parse(local);
  return Number.isNaN(value) ? '' : new Date(value + milliseconds).toISOString();
}

function localTime(at: string): string {
  const date = new Date(at);
  const shifted = new Date(date.getTime() - date.getTimezoneOffset() * 60_000);
  return Number.isNaN(shifted.getTime()) ? '' : shifted.toISOString().slice(0, 19);
}

/** The words for an event's author, in which each session that they name is a link. */
function author({ who, sessions }: EventRow): Child {
  const links: Child[] = [];
  let rest = who;
  for (const session of sessions) {
    const at = rest.indexOf(`session ${session}`);
    if (at === -1) continue;
    links.push(rest.slice(0, at), sessionLink(session));
    rest = rest.slice(at + `session ${session}`.length);
  }
  return [links, rest];
}

export function eventTable(events: readonly EventRow[], what = (event: EventRow): Child => event.what): HTMLElement {
  const rows = events.map((event) =>
    el(
      'tr',
      { 'data-key': event.id, 'data-event': event.id },
      el(
        'td',
        { title: EVENT_CAVEATS[event.status] },
        status(EVENT_TONES[event.status], EVENT_STATUS_WORDS[event.status]),
      ),
      el('td', { class: 'muted' }, time(event.at, 'second')),
      el('td', {}, el('span', { class: 'tag kind' }, event.kind)),
      el('td', { class: 'what' }, what(event)),
      el('td', { class: 'muted who' }, el('span', {}, author(event))),
      el('td', { class: 'id' }, el('code', {}, event.id)),
    ),
  );
  return el('div', { class: 'events' }, table(['Status', 'Time', 'Kind', 'What', 'Who', 'Event'], rows));
}
