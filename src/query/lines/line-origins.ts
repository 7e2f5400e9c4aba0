/** Follows each line of a version back through its lineage, to the generation that first had it. */
import { type Lines, lineEdits, type NoLines, positionsBefore } from '../../memory/line-diff.ts';
import { type Generation, type LineageChange, positionsBroughtBack, statedEdits } from './lineage.ts';

export interface Origin<Cause> {
  /** The earliest generation that is known to have the line. */
  generation: Generation<Cause>;
  /** False if what came before it could not be compared, so that the line may be older. */
  certain: boolean;
}

export interface Traced<Cause> {
  origins: Origin<Cause>[];
  /** The versions on the way that could not be compared. */
  gaps: Map<string, NoLines>;
}

export type ReadLines = (path: string, version: string | null) => Lines | NoLines;

/** A line that is still being followed: where it is in the traced version, and in the generation at hand. */
interface Followed {
  traced: number;
  here: number;
}

/** Gives a line's position in a parent; undefined if the parent lacks it. */
type PositionBefore = (position: number) => number | undefined;

/** After this many comparisons that ran out of time, no more are made. */
const MOST_TIMEOUTS = 3;

/** Positions in events come before content, so that every clone gives the same answer. */
export function traceLines<Cause extends LineageChange>(
  from: Generation<Cause>,
  read: ReadLines,
  lines: Lines,
): Traced<Cause> {
  const origins: Origin<Cause>[] = new Array(lines.length);
  const gaps = new Map<string, NoLines>();
  const waiting = new Map([[from, lines.map((_, index): Followed => ({ traced: index, here: index }))]]);
  let timeouts = 0;
  const positionsByContent = (
    parent: Generation<Cause>,
    child: Generation<Cause>,
    followed: readonly Followed[],
  ): PositionBefore | NoLines => {
    const earlier = timeouts < MOST_TIMEOUTS ? read(parent.path, parent.version) : 'too-large';
    if (typeof earlier === 'string') return earlier;
    const later = read(child.path, child.version);
    const edits = lineEdits(earlier, typeof later === 'string' ? knownLines(followed, lines) : later);
    if (!edits) timeouts++;
    return edits ? positionsBefore(edits) : 'too-large';
  };

  while (waiting.size > 0) {
    const generation = [...waiting.keys()].reduce((a, b) => (a.order > b.order ? a : b));
    let followed = waiting.get(generation) ?? [];
    waiting.delete(generation);
    let certain = true;
    // Positions have told which lines are new, and another parent can only show that one was there before.
    const hasPositions = !!generation.previous && !!statedEdits(generation.previous, generation);
    // A parent that cannot be read gives way to its own parents: what they hold is older still.
    const parents = new Set(generation.parents);
    for (const parent of parents) {
      if (followed.length === 0) break;
      const positionBefore = positionsByEvents(parent, generation) ?? positionsByContent(parent, generation, followed);
      if (typeof positionBefore === 'string') {
        const isSettled = hasPositions && !isBranch(parent, generation);
        certain &&= isSettled;
        if (!isSettled) gaps.set(parent.version ?? '', positionBefore);
        if (!isSettled || generation.undone.length > 0)
          for (const grandparent of parent.parents) parents.add(grandparent);
        continue;
      }
      const passed = waiting.get(parent) ?? [];
      followed = followed.filter((line) => {
        const position = positionBefore(line.here);
        if (position === undefined) return true;
        line.here = position;
        passed.push(line);
        return false;
      });
      if (passed.length > 0) waiting.set(parent, passed);
    }
    for (const { traced } of followed) origins[traced] = { generation, certain };
  }
  return { origins, gaps };
}

function positionsByEvents(
  parent: Generation<LineageChange>,
  child: Generation<LineageChange>,
): PositionBefore | undefined {
  const edits = statedEdits(parent, child);
  if (edits) return positionsBefore(edits);
  const back = positionsBroughtBack(parent, child);
  return back && ((position) => back.get(position));
}

/** Whether a parent is another branch's write, or another name of the file, and no earlier state of this branch. */
function isBranch(parent: Generation<LineageChange>, child: Generation<LineageChange>): boolean {
  return parent.path !== child.path || (!!child.cause?.replaces && !parent.cause?.replaces);
}

/** A version whose content is missing, as far as the lines that outlived it tell. The others match no line. */
function knownLines(followed: readonly Followed[], lines: Lines): Lines {
  const known: string[] = [];
  for (const { traced, here } of followed) known[here] = lines[traced] ?? '';
  return Array.from(known, (line) => line ?? '\n\n');
}
