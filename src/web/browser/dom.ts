/** The only way that the pages make elements. A string is always text, with what is hidden in it made visible. */
import { groupBy } from '../../base/collections.ts';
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

export function button(
  attributes: Attributes,
  onClick: (event: Event) => void,
  ...children: Child[]
): HTMLButtonElement {
  const element = el('button', { type: 'button', ...attributes }, children);
  element.onclick = onClick;
  return element;
}

/** Replaces what an element holds. */
export function fill<Parent extends Element>(parent: Parent, ...children: Child[]): Parent {
  parent.replaceChildren();
  append(parent, children);
  return parent;
}

/**
 * Makes an element hold what these new children say, and touches only what differs. So the focus, a selection and
 * a scroll position stay where they are. An element with a `data-key` stands for the old one with that key.
 */
export function update(parent: Element, ...children: Child[]): void {
  patchChildren(parent, el('div', {}, children));
}

/** Whether the focus or a selection is in this node. */
export function isInUse(node: Node): boolean {
  const selection = getSelection();
  return node.contains(document.activeElement) || (selection?.type === 'Range' && selection.containsNode(node, true));
}

function patchChildren(parent: Element, model: Element): void {
  const kindOf = (node: Node): string => `${node.nodeName} ${node instanceof Element && node.getAttribute('data-key')}`;
  const old = groupBy([...parent.childNodes].reverse(), kindOf);
  const nodes = [...model.childNodes].map((node) => patch(old.get(kindOf(node))?.pop(), node));
  for (const unused of [...old.values()].flat()) unused.remove();
  let next = parent.firstChild;
  for (const node of nodes) {
    // A node that is moved loses the focus and the selection, so the others move around such a one.
    if (node === next || (node.parentNode === parent && isInUse(node))) next = node.nextSibling;
    else parent.insertBefore(node, next);
  }
}

function patch(node: ChildNode | undefined, model: ChildNode): ChildNode {
  if (!node) return model;
  if (node instanceof Element && model instanceof Element) {
    // Whether a `<details>` is open is the reader's choice.
    for (const name of new Set([...node.getAttributeNames(), ...model.getAttributeNames()])) {
      const value = model.getAttribute(name);
      if (name === 'open' || value === node.getAttribute(name)) continue;
      if (value === null) node.removeAttribute(name);
      else node.setAttribute(name, value);
    }
    if (node instanceof HTMLElement && model instanceof HTMLElement) node.onclick = model.onclick;
    patchChildren(node, model);
  } else if (node.nodeValue !== model.nodeValue) node.nodeValue = model.nodeValue;
  return node;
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
