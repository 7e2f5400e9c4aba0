/** The picture of activity over time. */
import { plural } from '../../../base/visible.ts';
import type { Activity } from '../../api.ts';
import { el, svg, update } from '../dom.ts';
import { card, empty, time, timeText } from '../parts.ts';
import { ask, isFailure, refresher } from './client.ts';
import { failureList } from './findings.ts';

const BAR = 10;
const HEIGHT = 100;
/** A single event stays visible beside thousands. */
const LEAST_HEIGHT = 2;
const SHARES = ['attested', 'pending', 'other'] as const;
const SHARE_WORDS = { attested: 'on record', pending: 'pending', other: 'not counting' };

export class ActivityCard {
  private readonly scale = el('span', { class: 'muted' });
  private readonly body = el('div', { class: 'activity' });
  readonly element = card('activity', 'Activity', this.scale, this.body);

  readonly refresh = refresher(async () => {
    const answer = await ask('activity');
    if (isFailure(answer)) {
      update(this.scale);
      update(this.body, failureList(answer));
    } else this.draw(answer);
    return answer;
  });

  private draw({ start, step, bars }: Activity): void {
    const most = Math.max(0, ...bars.map((bar) => bar.attested + bar.pending + bar.other));
    update(this.scale, most > 0 && `up to ${plural(most, 'event')} in ${duration(step)}`);
    if (most === 0) {
      update(this.body, empty('There is no event to show.'));
      return;
    }
    const startOf = (index: number): string => new Date(start + index * step).toISOString();
    const total = (share: (typeof SHARES)[number]): number => bars.reduce((sum, bar) => sum + bar[share], 0);
    const box = { viewBox: `0 0 ${bars.length * BAR} ${HEIGHT}`, preserveAspectRatio: 'none' };
    const columns = bars.map((bar, index) => column(bar, index, most, startOf(index)));
    const legend = SHARES.filter((share) => total(share) > 0).map((it) =>
      el('li', { 'data-key': it }, el('i', { class: it }), `${total(it).toLocaleString('en')} ${SHARE_WORDS[it]}`),
    );
    update(
      this.body,
      svg('svg', { ...box, role: 'img', 'aria-label': 'Events over time' }, columns),
      el('p', { class: 'axis' }, time(startOf(0)), time(startOf(bars.length))),
      el('ul', { class: 'legend' }, legend),
    );
  }
}

function column(bar: Activity['bars'][number], index: number, most: number, from: string): SVGElement {
  const shares = SHARES.filter((share) => bar[share] > 0);
  let top = HEIGHT;
  const pieces = shares.map((share) => {
    const height = Math.max(LEAST_HEIGHT, (bar[share] / most) * (HEIGHT - 2 * LEAST_HEIGHT));
    top -= height;
    return svg('rect', { class: share, x: index * BAR + 1, y: top, width: BAR - 2, height });
  });
  const counts = shares.map((share) => `${bar[share]} ${SHARE_WORDS[share]}`).join(', ');
  return svg('g', {}, svg('title', {}, `From ${timeText(from)}: ${counts}`), pieces);
}

function duration(milliseconds: number): string {
  const minutes = milliseconds / 60_000;
  if (minutes < 60) return plural(minutes, 'minute');
  return minutes < 1440 ? plural(minutes / 60, 'hour') : plural(minutes / 1440, 'day');
}
