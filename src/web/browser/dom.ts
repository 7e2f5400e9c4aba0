/** The only way that the pages make elements. A string is always text, with what is hidden in it made visible. */
import { visible } from '../../base/visible.ts';

export type Child = Node | string | false | undefined | readonly Child[];
type Attributes = Record<string, string | number | boolean | undefined>;

export function el<Tag extends keyof HTMLElementTagNameMap>(
  tag: Tag,
  attributes: Attributes = {},
  ...children: Child[]
): HTMLElementTagNameMap[Tag] {
  return fill(withAttributes(document.createElement(tag), attributes), ...children);
}

export function svg(tag: keyof SVGElementTagNameMap, attributes: Attributes = {}, ...children: Child[]): SVGElement {
  return fill(withAttributes(document.createElementNS('http://www.w3.org/2000/svg', tag), attributes), ...children);
}

export function button(attributes: Attributes, onClick: () => void, ...children: Child[]): HTMLButtonElement {
  const element = el('button', { type: 'button', ...attributes }, children);
  element.addEventListener('click', onClick);
  return element;
}

/** Replaces what an element holds. The keyboard's focus stays with the element that has the same `data-key`. */
export function fill<Parent extends Element>(parent: Parent, ...children: Child[]): Parent {
  const focused = parent.contains(document.activeElement) ? document.activeElement?.getAttribute('data-key') : null;
  parent.replaceChildren();
  append(parent, children);
  if (focused) parent.querySelector<HTMLElement>(`[data-key="${CSS.escape(focused)}"]`)?.focus({ preventScroll: true });
  return parent;
}

/** Draws only when the data differs from the last, so that a live page keeps selections and scroll positions. */
export function whenChanged<Data>(draw: (data: Data) => void): (data: Data) => void {
  let drawn: string | undefined;
  return (data) => {
    const json = JSON.stringify(data);
    if (json !== drawn) draw(data);
    drawn = json;
  };
}

function append(parent: Element, child: Child): void {
  if (typeof child === 'string') parent.append(visible(child));
  else if (child instanceof Node) parent.append(child);
  else if (child) for (const inner of child) append(parent, inner);
}

function withAttributes<Target extends Element>(element: Target, attributes: Attributes): Target {
  for (const [name, value] of Object.entries(attributes)) {
    if (value !== undefined && value !== false)
      element.setAttribute(name, value === true ? '' : visible(String(value)));
  }
  return element;
}
