/** Lays one file of a review out as rows of the screen. Lines are wrapped and never cut: all that is signed can be seen. */

import type { ReviewItem } from '../../approve/review-items.ts';
import { visible } from '../../base/visible.ts';
import { isSeriousFlag } from '../../memory/flags/names.ts';
import { diffNotes, NO_LINE_FEED } from '../../report/diff-wording.ts';
import { describeFlaggedLine } from '../../report/flag-wording.ts';

export interface Span {
  text: string;
  /** It stands for a character that does not show. */
  hidden?: boolean;
}

export interface Row {
  gutter: string;
  spans: Span[];
  color?: 'green' | 'red' | 'yellow' | 'cyan';
  dim?: boolean;
}

type RowStyle = Pick<Row, 'color' | 'dim'>;

const STYLES: Record<string, RowStyle> = { '+': { color: 'green' }, '-': { color: 'red' } };

/** No character below U+1100 takes two columns. Counting all others as two may wrap early, and never overflows. */
function widthOf(text: string): number {
  let width = 0;
  for (const char of text) width += char < '\u1100' && char !== '©' && char !== '®' ? 1 : 2;
  return width;
}

function wrap(text: string, room: number): Span[][] {
  if (text.length <= room && /^[ -~]*$/.test(text)) return [[{ text }]];
  let row: Span[] = [];
  const rows = [row];
  let used = 0;
  for (const char of text) {
    const shown = char === '\t' ? '    ' : visible(char);
    const hidden = char !== '\t' && shown !== char;
    const width = widthOf(shown);
    if (used + width > room && used > 0) {
      row = [];
      rows.push(row);
      used = 0;
    }
    const last = row.at(-1);
    if (last?.hidden === hidden) last.text += shown;
    else row.push({ text: shown, hidden });
    used += width;
  }
  return rows;
}

export function rowsOf({ path, diff, authors, skill, again }: ReviewItem, columns: number): Row[] {
  const rows: Row[] = [];
  const add = (gutter: string, text: string, style: RowStyle = {}, continued = ' '.repeat(gutter.length)): void => {
    for (const [index, spans] of wrap(text, columns - gutter.length - 1).entries())
      rows.push({ gutter: index === 0 ? gutter : continued, spans, ...style });
  };
  if (widthOf(visible(path)) > columns / 3) add(' ', path);
  if (again) add(' ! ', 'it changed after it was shown: look again', { color: 'yellow' });
  for (const line of diff.flags) {
    const isSerious = line.flags.some(isSeriousFlag);
    add(isSerious ? ' ✗ ' : ' ! ', describeFlaggedLine(line), { color: isSerious ? 'red' : 'yellow' });
  }
  if (skill) {
    const isGood = skill.tone === 'good';
    add(isGood ? ' ✓ ' : ' ✗ ', `${skill.folder}: ${skill.text}`, { color: isGood ? 'green' : 'red' });
  }
  for (const { text, known } of authors) add(known ? ' · ' : ' ✗ ', text, known ? {} : { color: 'red' });
  for (const note of diffNotes(diff)) add(' ! ', note, { color: 'yellow' });

  const digits = String(diff.hunks.at(-1)?.lines.reduce((most, { number }) => Math.max(most, number), 0)).length + 1;
  const blank = ' '.repeat(digits + 1);
  for (const { header, lines } of diff.hunks) {
    if (rows.length > 0) add('', '');
    add(blank, header, { color: 'cyan' });
    for (const { mark, text, number, unterminated } of lines) {
      add(`${String(number).padStart(digits)} ${mark} `, text, STYLES[mark], `${blank}${mark}↪`);
      if (unterminated) add(blank, NO_LINE_FEED, { dim: true });
    }
  }
  return rows;
}
