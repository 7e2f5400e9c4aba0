/** The segment graph: a list that says whose each row is, beside a picture of how the rows follow each other. */

import { plural } from '../../../base/visible.ts';
import { EVENT_STATUS_WORDS } from '../../../report/event-wording.ts';
import { SEGMENT_TONES } from '../../../report/summary.ts';
import { type GraphRow, isSound } from '../../graph-layout.ts';
import { el, svg, update } from '../dom.ts';
import { card, empty, markShapes, timeText } from '../parts.ts';
import { linkTo } from './links.ts';
import { Portion } from './portion.ts';

/** The height of a row, as serve.css has it. */
const ROW = 44;
const LANE = 22;
const MARK = 20;
const RING = 'M12 4a8 8 0 1 0 0 16a8 8 0 1 0 0-16Z';

export class GraphCard {
  private readonly count = el('span', { class: 'muted' });
  private readonly body = el('div', {
    class: 'scroll',
    tabindex: 0,
    role: 'group',
    'aria-label': 'Graph of the trail files',
  });
  readonly element = card('segments', 'Segments', this.count, this.body);
  private readonly portion = new Portion('row', 30, 200, () => this.draw());
  private rows: readonly GraphRow[] = [];

  show(rows: readonly GraphRow[]): void {
    this.rows = rows;
    this.draw();
  }

  private draw(): void {
    const { rows } = this;
    const total = (some: readonly GraphRow[]): number => some.reduce((sum, { segments }) => sum + segments, 0);
    const troubled = total(rows.filter(({ kind }) => !isSound(kind)));
    update(
      this.count,
      `${plural(total(rows), 'trail file')}${troubled > 0 ? `, ${troubled} not counting` : ''}, newest first`,
    );
    const shown = this.portion.of(rows);
    const byId = new Map(rows.map((row, index) => [row.id, { row, index }]));
    const items = shown.map((row) =>
      item(
        row,
        row.parents.flatMap((id) => byId.get(id)?.row ?? []),
      ),
    );
    update(
      this.body,
      rows.length > 0
        ? el('div', { class: 'graph' }, picture(shown, byId), el('ol', {}, items))
        : empty('There is no trail file to show.'),
      this.portion.more(rows.length),
    );
  }
}

function item(row: GraphRow, parents: readonly GraphRow[]): HTMLElement {
  const { id, kind, name, signer, segments, events, span } = row;
  const whose = (it: GraphRow): string => it.signer ?? it.name ?? it.id;
  const title = kind === 'pending' ? `${plural(events, 'event')} pending` : whose(row);
  const facts = [
    parents.length > 1 && `merges ${[...new Set(parents.map(whose))].join(' and ')}`,
    kind === 'pending' ? 'not signed yet' : kind === 'anchored' ? kind : EVENT_STATUS_WORDS[kind],
    segments > 1 && plural(segments, 'trail file'),
    segments > 0 && events > 0 && plural(events, 'event'),
    span && timeText(span[1]),
    signer && name,
  ];
  const details = facts.filter(Boolean).join(' · ');
  const words = [el('strong', {}, title), el('small', { title: details }, details)];
  return el(
    'li',
    { 'data-key': id, 'data-kind': kind },
    span ? linkTo({ span }, words) : el('div', { tabindex: 0 }, words),
  );
}

function picture(shown: readonly GraphRow[], byId: ReadonlyMap<string, { row: GraphRow; index: number }>): SVGElement {
  const place = ({ lane }: GraphRow, index: number): [x: number, y: number] => [
    (lane + 0.5) * LANE,
    (index + 0.5) * ROW,
  ];
  const links = shown.flatMap((row, index) =>
    row.parents.flatMap((id) => {
      const parent = byId.get(id);
      if (!parent) return [];
      const [[x, y], [toX, toY]] = [place(row, index), place(parent.row, parent.index)];
      const loose = row.kind === 'pending' || parent.row.kind === 'missing';
      const bend = `${x} ${y + ROW / 2} ${toX} ${y + ROW / 2} ${toX} ${y + ROW}`;
      return svg('path', { class: loose ? 'edge loose' : 'edge', d: `M${x} ${y}C${bend}V${toY}` });
    }),
  );
  const marks = shown.map((row, index) => {
    const [x, y] = place(row, index);
    return svg('g', { transform: `translate(${x - MARK / 2} ${y - MARK / 2}) scale(${MARK / 24})` }, shape(row.kind));
  });
  const lanes = shown.flatMap((row) => [row.lane, ...row.parents.map((id) => byId.get(id)?.row.lane ?? 0)]);
  const size = { width: (Math.max(...lanes) + 1) * LANE, height: shown.length * ROW };
  return svg('svg', { ...size, 'aria-hidden': 'true' }, links, marks);
}

function shape(kind: GraphRow['kind']): SVGElement {
  if (kind === 'pending' || kind === 'attested') return svg('path', { class: kind, d: RING });
  if (kind === 'anchored') {
    const anchor = svg('path', { class: 'sign', d: 'M12 7v10M9.5 9.5h5M7 13a5 4 0 0 0 10 0' });
    return svg('g', { class: 'mark anchored' }, svg('path', { class: 'outline', d: 'M3 3h18v18H3Z' }), anchor);
  }
  return svg('g', { class: `mark ${SEGMENT_TONES[kind]} ${kind}` }, markShapes(SEGMENT_TONES[kind]));
}
