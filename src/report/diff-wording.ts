/** The words for what the lines of a diff do not show, shared by every front end. */
import { formatBytes, LIMITS } from '../base/limits.ts';
import { plural } from '../base/visible.ts';
import type { Hunk, NoLines } from '../memory/line-diff.ts';
import { parseVersion } from '../memory/version.ts';

const NO_LINES: Record<NoLines, string> = {
  unavailable: 'has content that is neither on this machine nor in git',
  binary: 'is binary',
  'too-large': `is too large to compare (over ${formatBytes(LIMITS.comparedBytes)} or ${plural(LIMITS.comparedLines, 'line')})`,
};

/** It follows the name of a file or a version. */
export function describeNoLines(why: NoLines): string {
  return NO_LINES[why];
}

interface Compared {
  before?: string | null;
  after?: string | null;
  hidden: boolean;
  withheld?: { before?: NoLines; after?: NoLines };
  hunks: readonly Hunk[];
}

export function diffNotes({ before, after, hidden, withheld, hunks }: Compared): string[] {
  const [was, is] = [parseVersion(before ?? ''), parseVersion(after ?? '')];
  const notes: string[] = [];
  if (hidden) notes.push('added lines hold hidden characters, shown as <U+…>');
  if (was.link !== is.link && was.link !== undefined) notes.push(`it was a link to ${was.link}`);
  if (is.link !== undefined) notes.push(`it is a link to ${is.link}`);
  if (after && was.executable !== is.executable) notes.push(`it is ${is.executable ? 'now' : 'no longer'} executable`);
  if (withheld?.before) {
    const shown = hunks.length > 0 ? ', so all of the later one is shown' : '';
    notes.push(`the earlier version ${NO_LINES[withheld.before]}${shown}`);
  }
  if (withheld?.after)
    notes.push(after === undefined ? 'it could not be read' : `the later version ${NO_LINES[withheld.after]}`);
  if (!withheld && hunks.length === 0 && was.digest !== is.digest)
    notes.push(was.digest && is.digest ? 'it differs only in bytes that are not UTF-8' : 'it has no lines');
  return notes;
}

export const NO_LINE_FEED = '\\ No newline at end of file';
