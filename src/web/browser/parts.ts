/** Small pieces that both pages are made of. */
import { type Tone, VERDICT_TONES } from '../../report/summary.ts';
import type { Verdict } from '../../verify/outcome.ts';
import { type Child, el, svg, update } from './dom.ts';

const CIRCLE = 'M12 1.5a10.5 10.5 0 1 0 0 21a10.5 10.5 0 1 0 0-21Z';

/** Each tone has its own outline and its own sign, so that none depends on colour. */
const MARKS: Record<Tone, [outline: string, sign: string]> = {
  good: [CIRCLE, 'M7.2 12.4l3.2 3.2l6.4-6.8'],
  bad: ['M7.7 1.7h8.6l6 6v8.6l-6 6H7.7l-6-6V7.7Z', 'M8.3 8.3l7.4 7.4m0-7.4l-7.4 7.4'],
  warn: ['M12 2.2L22.8 21H1.2Z', 'M12 9v5m0 3.5v.01'],
  unsure: ['M12 1L23 12L12 23L1 12Z', 'M9.5 9.8a2.5 2.5 0 1 1 3.7 2.2c-.8.4-1.2.8-1.2 1.5m0 3.2v.01'],
  note: [CIRCLE, 'M8 12h8'],
};

export function markShapes(tone: Tone): SVGElement[] {
  const [outline, sign] = MARKS[tone];
  return [svg('path', { class: 'outline', d: outline }), svg('path', { class: 'sign', d: sign })];
}

export function mark(tone: Tone): SVGElement {
  return svg('svg', { class: `mark ${tone}`, viewBox: '0 0 24 24', 'aria-hidden': 'true' }, markShapes(tone));
}

export function status(tone: Tone, word: string): HTMLElement {
  return el('span', { class: `status ${tone}` }, mark(tone), word);
}

export function masthead(subject: Child, aside?: Child): HTMLElement {
  const links = svg('path', { d: 'M3 7h11v7H3ZM10 10h11v7H10Z' });
  const logo = svg('svg', { class: 'logo', viewBox: '0 0 24 24', 'aria-hidden': 'true' }, links);
  return el('header', { class: 'masthead' }, el('h1', {}, logo, 'mnema', el('span', {}, subject)), aside);
}

export function card(id: string, title: string, aside: Child, ...body: Child[]): HTMLElement {
  const heading = el('header', {}, el('h2', { id: `${id}-title` }, title), aside);
  return el('section', { id, class: 'card', 'aria-labelledby': `${id}-title` }, heading, body);
}

export function empty(text: string): HTMLElement {
  return el('p', { class: 'empty' }, text);
}

export function table(headings: readonly string[], rows: readonly HTMLElement[]): HTMLElement {
  const cells = headings.map((heading) => el('th', { scope: 'col' }, heading));
  return el('table', {}, el('thead', {}, el('tr', {}, cells)), el('tbody', {}, rows));
}

const TO_THE_MINUTE = {
  year: 'numeric',
  month: 'short',
  day: 'numeric',
  hour: '2-digit',
  minute: '2-digit',
  hourCycle: 'h23',
  timeZoneName: 'short',
} as const;

const TIME_FORMATS = {
  minute: new Intl.DateTimeFormat(undefined, TO_THE_MINUTE),
  second: new Intl.DateTimeFormat(undefined, { ...TO_THE_MINUTE, second: '2-digit' }),
  clock: new Intl.DateTimeFormat(undefined, { timeStyle: 'long', hourCycle: 'h23' }),
};

/** In the reader's zone, which it names. A writer can claim a time that does not exist, which is shown as it stands. */
export function timeText(at: string, precision: keyof typeof TIME_FORMATS = 'minute'): string {
  const date = new Date(at);
  return Number.isNaN(date.getTime()) ? at : TIME_FORMATS[precision].format(date);
}

export function time(at: string, precision?: keyof typeof TIME_FORMATS): HTMLElement {
  return el('time', { datetime: at, title: at }, timeText(at, precision));
}

const VERDICTS: Record<Verdict, string> = {
  intact: 'Intact',
  drift: 'Drift',
  unknown: 'Could not check',
  broken: 'Broken',
};

export interface Headline {
  /** `none` while there is no report to show. */
  verdict: Verdict | 'none';
  tone: Tone;
  word: string;
  sentence: string;
}

export function verdictHeadline(verdict: Verdict, sentence: string): Headline {
  return { verdict, tone: VERDICT_TONES[verdict], word: VERDICTS[verdict], sentence };
}

/** Draws the top of either page into `section`. `next` stands under the sentence, and `aside` beside it. */
export function drawVerdict(
  section: HTMLElement,
  { verdict, tone, word, sentence }: Headline,
  { next, aside, below }: { next?: Child; aside?: Child; below?: Child } = {},
): void {
  section.className = `card ${tone}`;
  section.dataset.verdict = verdict;
  const words = el('div', {}, el('h2', {}, word), el('p', { class: 'sentence' }, sentence), next);
  update(section, el('div', { class: 'headline', role: 'status' }, mark(tone), words, aside), below);
}

/** One entry of a list of class `problems`. */
export function problem(tone: Tone, key: string, ...body: Child[]): HTMLElement {
  return el('li', { 'data-key': key }, mark(tone), el('div', {}, body));
}
