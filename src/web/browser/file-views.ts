/** A file's diff and blame. */
import { plural, visible } from '../../base/visible.ts';
import type { DiffLine } from '../../memory/line-diff.ts';
import type { Blame, BlamedLine } from '../../query/blame.ts';
import type { FileDiff } from '../../query/diff.ts';
import { describeNoLines, diffNotes } from '../../report/diff-wording.ts';
import { button, type Child, el } from './dom.ts';
import { empty, time } from './parts.ts';
import { problem } from './verdict.ts';

const LINES_AT_ONCE = 2000;
const LINE_CLASSES = { ' ': 'same', '+': 'added', '-': 'removed' };

const ORIGINS: Record<BlamedLine['origin'], string> = {
  write: 'written by',
  sign: 'first signed by',
  unattributed: 'seen to appear, by nobody known',
  unlogged: 'came with no event',
  unknown: 'origin unknown',
};

export function diffView(diff: FileDiff): Child {
  const rows = diff.hunks.flatMap(({ header, lines }): (string | DiffLine)[] => [header, ...lines]);
  return [
    notes(diffNotes(diff)),
    inPortions(rows, (row) =>
      typeof row === 'string'
        ? el('div', { class: 'band' }, row)
        : el(
            'div',
            { class: `line ${LINE_CLASSES[row.mark]}` },
            el('span', { class: 'number' }, `${row.number} ${row.mark}`),
            content(row.text, row.unterminated && ' (no line feed at the end)'),
          ),
    ),
  ];
}

export function blameView({ lines, gaps }: Blame): Child {
  const missing = gaps.map(({ version, why }) => `version ${version.slice(0, 12)} ${describeNoLines(why)}`);
  const row = (line: BlamedLine): Child => {
    const above = lines[line.line - 2];
    return [
      (above?.origin !== line.origin || above.event !== line.event) && credit(line),
      el('div', { class: 'line' }, el('span', { class: 'number' }, String(line.line)), content(line.text)),
    ];
  };
  return [notes(missing), lines.length > 0 ? inPortions(lines, row) : empty('The file is empty.')];
}

function credit({ origin, event, status, at, signer, actor, agent, session }: BlamedLine): HTMLElement {
  const who = origin === 'sign' ? [signer ?? actor] : [actor, agent, session];
  const words = el('strong', {}, `${ORIGINS[origin]} ${who.filter(Boolean).join(' · ')}`.trim());
  const known = origin === 'write' || origin === 'sign';
  return el(
    'div',
    { class: known ? 'band' : 'band warn' },
    words,
    at && time(at),
    event && el('span', {}, `${event}, ${status}`),
  );
}

function notes(messages: readonly string[]): Child {
  return el(
    'ul',
    { class: 'problems' },
    messages.map((message) => problem('warn', { message })),
  );
}

/** Hidden characters are marked, so that they differ from text that only spells `<U+200B>`. */
function content(text: string, note?: string): HTMLElement {
  const parts = text.split(/([^ -~]+)/).map((part) => (visible(part) === part ? part : el('mark', {}, part)));
  return el(
    'span',
    { class: 'text' },
    visible(text) === text ? text : parts,
    note && el('i', { class: 'aside' }, note),
  );
}

/** A long file comes in portions, so that the page stays quick. */
function inPortions<Row>(rows: readonly Row[], draw: (row: Row) => Child, from = 0): HTMLElement {
  const next = from + LINES_AT_ONCE;
  const more = button(
    { class: 'more' },
    () => more.replaceWith(inPortions(rows, draw, next)),
    `${plural(rows.length - next, 'more line')}…`,
  );
  return el('div', { class: 'lines' }, rows.slice(from, next).map(draw), next < rows.length && more);
}
