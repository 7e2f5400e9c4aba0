import type { Words } from '../../findings/finding.ts';
import { EVENT_CAVEATS, EVENT_TONES } from '../../report/event-wording.ts';
import { type EventPage, type EventRow, MOST_EVENTS } from '../api.ts';
import { ask, oneAtATime } from './client.ts';
import { button, type Child, el, fill, whenChanged } from './dom.ts';
import { card, empty, status, table, time } from './parts.ts';
import { problemCard } from './verdict.ts';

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
  private readonly body = el('div');
  private readonly form = el(
    'div',
    { class: 'filters' },
    this.filters.map((it) => [it.input, it.suggestions]),
  );
  readonly element = card('events', 'Events', this.form, this.body);
  private rows = FIRST_ROWS;

  constructor() {
    this.form.addEventListener('input', () => this.refresh());
  }

  readonly refresh = oneAtATime(async () => {
    const wanted = Object.fromEntries(this.filters.map(({ name, input }) => [name, input.value.trim()]));
    this.draw(await ask('events', { ...wanted, limit: String(this.rows) }));
  });

  private readonly draw = whenChanged((page: EventPage | Words) => {
    if ('remedy' in page) {
      fill(this.body, problemCard(page));
      return;
    }
    const showMore = (): void => {
      this.rows = Math.min(this.rows + MORE_ROWS, MOST_EVENTS);
      this.refresh();
    };
    this.suggest(page.events);
    fill(
      this.body,
      page.events.length > 0 ? eventTable(page.events) : empty('No event matches. A filter takes a whole value.'),
      page.more && this.rows < MOST_EVENTS && button({ class: 'more', 'data-key': 'more' }, showMore, 'Older events…'),
      page.more && this.rows === MOST_EVENTS && empty('For older events, narrow the filters or use mnema log.'),
    );
  });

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

export function eventTable(events: readonly EventRow[], what = (event: EventRow): Child => event.what): HTMLElement {
  const rows = events.map((event) =>
    el(
      'tr',
      { 'data-event': event.id },
      el('td', { title: EVENT_CAVEATS[event.status] }, status(EVENT_TONES[event.status], event.status)),
      el('td', { class: 'muted' }, time(event.at, 'medium')),
      el('td', {}, el('span', { class: 'tag kind' }, event.kind)),
      el('td', { class: 'what' }, what(event)),
      el('td', { class: 'muted' }, event.who),
      el('td', { class: 'id' }, el('code', {}, event.id)),
    ),
  );
  return table(['Status', 'Time', 'Kind', 'What', 'Who', 'Event'], rows);
}
