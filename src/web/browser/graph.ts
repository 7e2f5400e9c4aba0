/** The picture of the segment graph. */
import { plural } from '../../base/visible.ts';
import { SEGMENT_TONES } from '../../report/summary.ts';
import { el, fill, svg, whenChanged } from './dom.ts';
import { type GraphInput, layOut, type PlacedSegment } from './graph-layout.ts';
import { card, empty, markShapes } from './parts.ts';

const COLUMN = 40;
const LANE = 34;
const MARGIN = 24;
const RING = 'M12 4a8 8 0 1 0 0 16a8 8 0 1 0 0-16Z';

export class GraphCard {
  private readonly count = el('span', { class: 'muted' });
  private readonly picture = el('div', { class: 'graph', tabindex: 0, role: 'group', 'aria-label': 'Segment graph' });
  private readonly legend = el('ul', { class: 'legend' });
  readonly element = card('segments', 'Segments', this.count, this.picture, this.legend);

  readonly show = whenChanged((input: GraphInput) => {
    const nodes = layOut(input);
    const { picture } = this;
    const fromEnd = picture.scrollWidth - picture.scrollLeft;
    const first = picture.childElementCount === 0;
    fill(this.count, `${plural(input.segments.length, 'segment')}, oldest first`);
    fill(picture, nodes.length > 0 ? drawGraph(nodes) : empty('There is no segment to show.'));
    const kinds = [...new Set(nodes.map(({ kind }) => kind))].filter((kind) => kind !== 'gap');
    fill(
      this.legend,
      kinds.map((kind) => el('li', {}, svg('svg', { viewBox: '0 0 24 24', 'aria-hidden': 'true' }, shape(kind)), kind)),
    );
    const broke = nodes.findIndex(({ kind }) => kind === 'broken' || kind === 'missing');
    if (broke !== -1) picture.scrollLeft = MARGIN + broke * COLUMN - picture.clientWidth / 2;
    else picture.scrollLeft = picture.scrollWidth - (first ? 0 : fromEnd);
  });
}

function drawGraph(nodes: readonly PlacedSegment[]): SVGElement {
  const placed = nodes.map((node, column) => ({ node, x: MARGIN + column * COLUMN, y: MARGIN + node.lane * LANE }));
  const byId = new Map(placed.map((it) => [it.node.id, it]));
  const width = 2 * MARGIN + (nodes.length - 1) * COLUMN;
  const height = 2 * MARGIN + Math.max(...nodes.map(({ lane }) => lane)) * LANE + 8;
  const links = placed.flatMap(({ node, x, y }) =>
    node.parents.flatMap((id) => {
      const from = byId.get(id);
      if (!from) return [];
      const bend = `${x - COLUMN / 2} ${from.y} ${x - COLUMN / 2} ${y}`;
      const loose = node.kind === 'pending' || from.node.kind === 'missing';
      return svg('path', {
        class: loose ? 'edge loose' : 'edge',
        d: `M${from.x} ${from.y}H${x - COLUMN}C${bend} ${x} ${y}`,
      });
    }),
  );
  const dots = placed.map(({ node, x, y }) =>
    svg(
      'g',
      { transform: `translate(${x - 12} ${y - 12})`, 'data-kind': node.kind, role: 'img' },
      svg('title', {}, describe(node)),
      shape(node.kind),
      svg('text', { x: 12, y: 37 }, label(node)),
    ),
  );
  return svg('svg', { width, height }, links, dots);
}

function shape(kind: PlacedSegment['kind']): SVGElement {
  if (kind === 'gap') return svg('path', { class: 'gap', d: 'M2 5h20v14H2ZM7 12h.01M12 12h.01M17 12h.01' });
  if (kind === 'pending') return svg('path', { class: 'pending', d: RING });
  if (kind === 'attested') return svg('path', { class: 'attested', d: RING });
  if (kind === 'anchored') {
    const anchor = svg('path', { class: 'sign', d: 'M12 7v10M9.5 9.5h5M7 13a5 4 0 0 0 10 0' });
    return svg('g', { class: 'mark anchored' }, svg('path', { class: 'outline', d: 'M3 3h18v18H3Z' }), anchor);
  }
  return svg('g', { class: `mark ${SEGMENT_TONES[kind]} ${kind}` }, markShapes(SEGMENT_TONES[kind]));
}

const COMPACT = new Intl.NumberFormat('en', { notation: 'compact', maximumSignificantDigits: 3 });

function label({ kind, count, segment }: PlacedSegment): string {
  if (kind === 'gap') return `×${COMPACT.format(count)}`;
  if (kind === 'pending') return `+${COMPACT.format(count)}`;
  const to = Number.parseInt(segment?.name ?? '', 10);
  return Number.isNaN(to) ? '?' : COMPACT.format(to);
}

function describe({ id, kind, count, segment }: PlacedSegment): string {
  if (kind === 'gap') return `${plural(count, 'segment')} not drawn`;
  if (kind === 'pending') return `${plural(count, 'event')} pending, not attested yet`;
  const { name = id, sort, events, signer, existedBy } = segment ?? {};
  const facts = [
    kind,
    sort,
    events && plural(events, 'event'),
    signer && `signed by ${signer}`,
    existedBy && `existed by ${existedBy.at} (${existedBy.provider})`,
  ];
  return `${name}: ${facts.filter(Boolean).join(', ')}`;
}
