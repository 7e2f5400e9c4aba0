/** Buttons that lead to another view. Each raises an event, which `serve-page.ts` answers. */
import { button, type Child } from '../dom.ts';

export type Destination = { file: string } | { session: string } | { span: readonly [from: string, to: string] };

const EVENT = 'mnema-show';

export function linkTo(destination: Destination, ...children: Child[]): HTMLElement {
  const show = (): unknown => dispatchEvent(new CustomEvent(EVENT, { detail: destination }));
  return button({ class: 'link', 'aria-haspopup': !('span' in destination) && 'dialog' }, show, children);
}

export function onLink(show: (destination: Destination) => void): void {
  addEventListener(EVENT, (event) => event instanceof CustomEvent && show(event.detail));
}

export function sessionLink(session: string): HTMLElement {
  return linkTo({ session }, `session ${session}`);
}
