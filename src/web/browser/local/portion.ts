import { plural } from '../../../base/visible.ts';
import { button, type Child } from '../dom.ts';

/** How much of a long list is drawn, so that the page stays quick. */
export class Portion {
  private readonly noun: string;
  private readonly step: number;
  private readonly redraw: () => void;
  private size: number;

  constructor(noun: string, first: number, step: number, redraw: () => void) {
    this.noun = noun;
    this.size = first;
    this.step = step;
    this.redraw = redraw;
  }

  of<Row>(rows: readonly Row[]): Row[] {
    return rows.slice(0, this.size);
  }

  /** The button that draws more. It stands right after the list, and hands the focus to the first new row. */
  more(total: number): Child {
    const showMore = ({ currentTarget }: Event): void => {
      const list = currentTarget instanceof Element ? currentTarget.previousElementSibling : null;
      const stops = (): HTMLElement[] => [...(list?.querySelectorAll<HTMLElement>('button, summary') ?? [])];
      const before = new Set(stops());
      this.size += this.step;
      this.redraw();
      const first = stops().find((stop) => !before.has(stop));
      (first ?? list?.closest<HTMLElement>('[tabindex]'))?.focus({ preventScroll: true });
    };
    const label = `${plural(total - this.size, `more ${this.noun}`)}…`;
    return total > this.size && button({ class: 'more', 'data-key': 'more' }, showMore, label);
  }
}
