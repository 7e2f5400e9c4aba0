/** Prints what changed in files. */
import { plural, visible } from '../../base/visible.ts';
import type { FlaggedLine } from '../../memory/flags/flags.ts';
import { isSeriousFlag } from '../../memory/flags/names.ts';
import type { FileDiff } from '../../query/diff.ts';
import { diffNotes, NO_LINE_FEED } from '../../report/diff-wording.ts';
import { describeFlaggedLine } from '../../report/flag-wording.ts';
import type { Terminal } from '../terminal.ts';

const MOST_MILD_LINES = 5;

/** The flagged lines of these files: every serious one first, then a few of each file's others. It is empty if there are none. */
export function flagsText(
  terminal: Terminal,
  files: readonly { path: string; flags: readonly FlaggedLine[] }[],
): string {
  const isSerious = ({ flags }: FlaggedLine): boolean => flags.some(isSeriousFlag);
  const serious = files.flatMap(({ path, flags }) =>
    flags.filter(isSerious).map((line) => terminal.marked('bad', `${path}, ${describeFlaggedLine(line)}`)),
  );
  const mild = files.flatMap(({ path, flags }) => {
    const lines = flags.filter((line) => !isSerious(line));
    const told = lines.slice(0, MOST_MILD_LINES).map((line) => `${path}, ${describeFlaggedLine(line)}`);
    if (lines.length > told.length) told.push(`${path} has ${plural(lines.length - told.length, 'more flagged line')}`);
    return told.map((text) => terminal.marked('warn', text));
  });
  return serious.concat(mild).join('');
}

/** One file's unified diff, after an empty line and the notes on what its lines do not show. */
export function diffText(terminal: Terminal, diff: FileDiff): string {
  const { path, before, after, hunks } = diff;
  // As in git's diffs, a tab ends a name that has a space in it.
  const name = (side: string, version: FileDiff['before']): string =>
    version === null ? '/dev/null' : `${side}/${visible(path)}${path.includes(' ') ? '\t' : ''}`;
  const lines = hunks.flatMap((hunk) => [
    terminal.paint('cyan', hunk.header),
    ...hunk.lines.map(
      ({ mark, text, unterminated }) =>
        `${terminal.change(mark, visible(text))}${unterminated ? `\n${NO_LINE_FEED}` : ''}`,
    ),
  ]);
  if (lines.length > 0)
    lines.unshift(
      terminal.paint('bold', `--- ${name('a', before)}`),
      terminal.paint('bold', `+++ ${name('b', after)}`),
    );
  const notes = diffNotes(diff).map((note) => terminal.marked('warn', `${path}: ${note}`));
  const text = notes.join('') + lines.map((line) => `${line}\n`).join('');
  return text && `\n${text}`;
}
