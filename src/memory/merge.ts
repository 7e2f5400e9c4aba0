/** The three-way merge of docs/format.md. A verdict rests on it, so no clock and no setting has a say in it. */
import { diffArrays } from 'diff/lib/diff/array.js';
import type { Lines } from './line-diff.ts';

/** A version that is further than this many added and removed lines from the base is not merged. */
const MOST_EDITS = 4000;

/** The lines of the base from `start` up to `end` give way to `lines`. */
interface Edit {
  start: number;
  end: number;
  lines: string[];
}

/** Counts the most that comparing can have cost: for each pair of texts, their lines times those that differ. */
export interface Effort {
  spent: number;
}

/** Undefined if two edits overlap or touch, unless they are the same edit. */
export function mergeLines(base: Lines, ours: Lines, theirs: Lines, effort: Effort = { spent: 0 }): Lines | undefined {
  const left = editsOf(base, ours, effort);
  const right = left && editsOf(base, theirs, effort);
  if (!left || !right) return undefined;
  const pieces: Lines[] = [];
  let last: Edit | undefined;
  for (const edit of [...left, ...right].sort((a, b) => a.start - b.start)) {
    if (last && isSame(last, edit)) continue;
    if (last && edit.start <= last.end) return undefined;
    pieces.push(base.slice(last?.end ?? 0, edit.start), edit.lines);
    last = edit;
  }
  return [...pieces, base.slice(last?.end ?? 0)].flat();
}

function isSame(a: Edit, b: Edit): boolean {
  return a.start === b.start && a.end === b.end && a.lines.join('') === b.lines.join('');
}

function editsOf(base: Lines, side: Lines, effort: Effort): Edit[] | undefined {
  const changes = diffArrays([...base], [...side], { maxEditLength: MOST_EDITS });
  const differing = changes?.reduce((sum, { added, removed, count }) => (added || removed ? sum + count : sum), 0);
  effort.spent += (base.length + side.length) * (1 + (differing ?? MOST_EDITS));
  if (!changes) return undefined;
  const edits: Edit[] = [];
  let at = 0;
  for (const { added, removed, count, value } of changes) {
    if (added || removed) {
      let edit = edits.at(-1);
      if (edit?.end !== at) {
        edit = { start: at, end: at, lines: [] };
        edits.push(edit);
      }
      if (added) edit.lines = edit.lines.concat(value);
      else edit.end += count;
    }
    if (!added) at += count;
  }
  return edits;
}
