import { button, type Child, el, update } from '../dom.ts';

/** A modal dialog: a title, a body that scrolls, and commands below it. */
export class Sheet {
  private readonly header = el('header');
  readonly body = el('div', { class: 'view', tabindex: 0 });
  readonly footer = el('footer');
  readonly element: HTMLDialogElement;

  constructor(id: string) {
    this.element = el('dialog', { id, 'aria-labelledby': `${id}-title` }, this.header, this.body, this.footer);
    this.element.addEventListener('click', ({ target }) => target === this.element && this.element.close());
  }

  /** It comes to the front, also of another dialog. */
  open(): void {
    this.element.close();
    this.element.showModal();
  }

  drawHeader(title: string, facts: Child, below?: Child): void {
    const heading = el('h2', { id: `${this.element.id}-title`, class: 'path' }, title);
    const close = button({ class: 'close', 'aria-label': 'Close' }, () => this.element.close(), '×');
    update(this.header, el('div', {}, heading, facts), close, below);
  }
}
