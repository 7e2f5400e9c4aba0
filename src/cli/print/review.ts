/** The files of a review as plain text, for where its own screen cannot be shown. */
import type { ReviewItem } from '../../approve/review-items.ts';
import { stateOf } from '../../report/summary.ts';
import type { Terminal } from '../terminal.ts';
import { diffText, flagsText } from './diff.ts';

export function printReviewItems(terminal: Terminal, items: readonly ReviewItem[]): void {
  terminal.write(
    flagsText(
      terminal,
      items.map(({ diff }) => diff),
    ),
  );
  for (const { tone, folder, text } of new Set(items.flatMap(({ skill }) => skill ?? [])))
    terminal.say(tone, `${folder}: ${text}`);
  for (const item of items) {
    terminal.line();
    terminal.line(`${item.path} (${item.class}, ${stateOf(item)})`);
    for (const { text, known } of item.authors) terminal.say(known ? 'note' : 'bad', text);
    terminal.write(diffText(terminal, item.diff));
  }
}
