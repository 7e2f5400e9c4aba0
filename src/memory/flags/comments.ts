/** Finds the text of a Markdown file that a rendered page does not show. */
import type { Find } from './flags.ts';

const MARKDOWN = /\.(?:md|mdc|mdx|markdown)$|rules$/i;
const UNSHOWN =
  /<!--|^\[[^\]\n]{1,20}\]: *(?:#|<>) +["'(]|<\w{1,10} [^<>\n]{0,200}?(?:(?<= )hidden[ >=]|display: ?none|font-size: ?0[;"'p])/;
/** Code is shown as it is written: a fence, or a span on one line. */
const CODE = /^[ \t]{0,12}(?:```+(?![^\n]{0,200}`)|~~~+)|`[^`\n]{1,200}`/;

export function* commentsIn(text: string, path: string): Generator<Find> {
  if (!MARKDOWN.test(path) || !new RegExp(UNSHOWN.source, 'im').test(text)) return;
  const next = new RegExp(`(${CODE.source})|${UNSHOWN.source}`, 'gim');
  for (let match = next.exec(text); match; match = next.exec(text)) {
    const [found, code] = match;
    if (code === undefined) {
      if (found === '<!--') next.lastIndex = endAfter(text, '-->', match.index + 2);
      yield [match.index, next.lastIndex];
    } else if (/^(?:`+|~+)$/.test(code.trim())) next.lastIndex = endOfFence(text, code.trim(), next.lastIndex);
  }
}

/** False if the `changed` lines hold no markup, and no comment can be open after the lines `above` them. */
export function mayChangeComments(above: readonly string[], changed: readonly string[]): boolean {
  const text = above.join('');
  return /[<>`~[]/.test(changed.join('')) || text.includes('<!--', text.lastIndexOf('-->'));
}

function endAfter(text: string, closer: string, from: number): number {
  const at = text.indexOf(closer, from);
  return at === -1 ? text.length : at + closer.length;
}

function endOfFence(text: string, opener: string, from: number): number {
  const closers = /^[ \t]{0,12}(```+|~~~+)[ \t]*$/gm;
  closers.lastIndex = from;
  for (let match = closers.exec(text); match; match = closers.exec(text))
    if (match[1]?.startsWith(opener)) return closers.lastIndex;
  return text.length;
}
