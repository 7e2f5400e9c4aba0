/** Remedies, with each command made to work from any folder, and a button that copies it. */
import { shellWord } from '../../../base/visible.ts';
import { button, type Child, el } from '../dom.ts';

/**
 * A word as `shellWord` writes it, or a placeholder. A quoted one is taken whole, so no file's name can start a command.
 * A last dot or comma belongs to the word unless prose follows it.
 */
const WORD = String.raw`(?:'[^']*'|\\'|"\$\(printf '[^']*'\)")+|<[^>]*>|[\w@%+=:,./^-]+(?=$| --| &&)|[\w@%+=:,./^-]*[\w@%+=:/^-]`;
const CALL = `(?:mnema|git)(?: (?!if )(?:${WORD}))+`;
const COMMAND = new RegExp(String.raw`((?<=^|: +|then |\()${CALL}(?: && ${CALL})*)`);
const COPIED_MS = 1500;

let root: string | undefined;

/** Names the folder of the trail that the page shows. */
export function setCommandFolder(folder: string): void {
  root = folder;
}

function inFolder(call: string): string {
  if (root === undefined || /^mnema (-C|--user) /.test(call)) return call;
  const folder = shellWord(root);
  return call.replace(' ', () => ` -C ${folder} `);
}

function command(text: string): HTMLElement {
  const whole = text.replace(new RegExp(CALL, 'g'), inFolder);
  const copy = button({ class: 'copy', 'aria-label': `Copy: ${text}` }, copyCommand, 'Copy');
  return el('span', { class: 'command' }, el('code', {}, whole), copy);
}

/** It copies the very text that is shown. Where the browser refuses, that text is left selected. */
async function copyCommand({ currentTarget: copy }: Event): Promise<void> {
  if (!(copy instanceof Element) || !copy.previousElementSibling) return;
  const code = copy.previousElementSibling;
  try {
    await navigator.clipboard.writeText(code.textContent);
    copy.replaceChildren('Copied');
    setTimeout(() => copy.replaceChildren('Copy'), COPIED_MS);
  } catch {
    getSelection()?.selectAllChildren(code);
  }
}

/** One line for each command, after the words that lead to it. */
export function remedy(text: string): HTMLElement {
  return el('div', { class: 'remedy' }, text.split('\n').map(steps));
}

function steps(line: string): Child {
  const parts = line.split(COMMAND);
  return parts.map((part, index) => {
    const words = part.replace(/^[.,;)]+/, '').trim();
    const next = parts[index + 1];
    return index % 2 === 0 && (words || next) && el('p', {}, el('span', {}, words), next && command(next));
  });
}
