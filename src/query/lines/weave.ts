/**
 * Takes changes out of a file and keeps all others, from positions alone. A weave lists every line that the file
 * has had, in order, with the steps that added and removed it. A line is shown if the step that added it is in
 * force and none that removed it is. So neighbours never conflict: only changes of the very same lines do.
 */
import { LIMITS } from '../../base/limits.ts';
import type { LineEdit } from '../../chain/write-details.ts';

export interface WeaveStep {
  edits: readonly LineEdit[];
  /** The earlier steps that it took out, by their indexes. */
  undoes: readonly number[];
}

/** One edit of a step. */
interface Edit {
  step: number;
  /** It put lines in the place of others. */
  replaces: boolean;
}

interface WovenLine {
  addedBy?: Edit;
  removedBy: Edit[];
  shown: boolean;
  /** The step that last took it away, and its position just before. */
  lastSeen?: LinePlace;
  /** It was put between the lines of this replacement. */
  within?: Edit;
  /** While it was gone, this edit replaced the lines on both sides of it. */
  coveredBy?: Edit;
}

export interface LinePlace {
  step: number;
  position: number;
}

/** A line of the result: one that the file has now, by its position, or one that comes back. */
export type ResultLine = { now: number; addedBy?: number } | LinePlace;

export type TakenOut = { lines: ResultLine[]; steps: number[] } | { overlap: [undone: number, later: number] };

/** `length` is the number of lines after the last step. Undefined if the positions do not fit that. */
export function takeOut(steps: readonly WeaveStep[], length: number, targets: readonly number[]): TakenOut | undefined {
  const growth = ({ edits }: WeaveStep): number => edits.reduce((sum, [, removed, added]) => sum + added - removed, 0);
  let count = steps.reduce((left, step) => left - growth(step), length);
  if (count < 0 || count > LIMITS.comparedLines) return undefined;
  let weave = Array.from({ length: count }, (): WovenLine => ({ removedBy: [], shown: true }));
  /** The steps that were replayed as the taking out of others, newest first. */
  let undos: [step: number, undoes: readonly number[]][] = [];

  for (const [index, step] of steps.entries()) {
    const [at = 0, removed = 0] = step.edits.at(-1) ?? [];
    if (at + removed > count) return undefined;
    count += growth(step);
    // Replayed in this way, an undo brings back the very lines that went, so that it can be undone in turn.
    const off = step.undoes.length > 0 ? stepsOff([[index, step.undoes], ...undos]) : undefined;
    if (off && weave.filter((line) => isShown(line, off)).length === count) {
      undos = [[index, step.undoes], ...undos];
      show(weave, off, index);
    } else if (step.edits.length > 0) weave = withEdits(weave, step.edits, index);
    if (weave.length > MOST_LINES) return undefined;
  }

  const [before, after] = [stepsOff(undos), stepsOff([[steps.length, targets], ...undos])];
  const lines: ResultLine[] = [];
  let now = 0;
  for (const line of weave) {
    const overlap = overlapAt(line, before, after);
    if (overlap) return { overlap };
    if (isShown(line, after))
      lines.push(line.shown || !line.lastSeen ? { now, addedBy: line.addedBy?.step } : line.lastSeen);
    if (line.shown) now++;
  }
  return { lines, steps: targets.filter((step) => !before.has(step)) };
}

/** Positions come from events, and must not make the weave fill the memory. */
const MOST_LINES = 10 * LIMITS.comparedLines;

/** The steps that are not in force. An undo that was itself undone takes nothing out. */
function stepsOff(undos: readonly [step: number, undoes: readonly number[]][]): Set<number> {
  const off = new Set<number>();
  for (const [step, undoes] of undos) if (!off.has(step)) for (const undone of undoes) off.add(undone);
  return off;
}

function isShown({ addedBy, removedBy }: WovenLine, off: ReadonlySet<number>): boolean {
  return !(addedBy && off.has(addedBy.step)) && removedBy.every(({ step }) => off.has(step));
}

function show(weave: readonly WovenLine[], off: ReadonlySet<number>, step: number): void {
  let position = 0;
  for (const line of weave) {
    if (line.shown) line.lastSeen = { step, position: position++ };
    line.shown = isShown(line, off);
  }
}

/** New lines go after any that are gone from their place, and before those that they replace. */
function withEdits(weave: readonly WovenLine[], edits: readonly LineEdit[], step: number): WovenLine[] {
  const parts: WovenLine[][] = [];
  let [index, position, copied] = [0, 0, 0];
  let above: WovenLine | undefined;
  for (const [at, removed, added] of edits) {
    const edit = { step, replaces: removed > 0 && added > 0 };
    for (let line = weave[index]; line && (position < at || !line.shown); line = weave[++index]) {
      if (line.shown) [above, position] = [line, position + 1];
    }
    const within = above?.addedBy?.replaces && above.addedBy === weave[index]?.addedBy ? above.addedBy : undefined;
    parts.push(
      weave.slice(copied, index),
      Array.from({ length: added }, () => ({ addedBy: edit, removedBy: [], shown: true, within })),
    );
    copied = index;
    for (let line = weave[index]; line && position < at + removed; line = weave[++index]) {
      if (line.shown) {
        line.removedBy.push(edit);
        line.lastSeen = { step, position: position++ };
        line.shown = false;
      } else if (edit.replaces) line.coveredBy ??= edit;
    }
  }
  return ([] as WovenLine[]).concat(...parts, weave.slice(copied));
}

/** Two steps that changed one line, of which only the first would be taken out or put back. */
function overlapAt(
  line: WovenLine,
  before: ReadonlySet<number>,
  after: ReadonlySet<number>,
): [number, number] | undefined {
  const { addedBy, removedBy, within, coveredBy } = line;
  const changes = (edit: Edit | undefined): boolean => !!edit && before.has(edit.step) !== after.has(edit.step);
  const toggled = [addedBy, ...removedBy].find(changes);
  const shown = isShown(line, after);
  if (within && changes(within) && shown && addedBy && !changes(addedBy)) return [within.step, addedBy.step];
  if (!toggled) return undefined;
  if (shown) return coveredBy && !after.has(coveredBy.step) ? [toggled.step, coveredBy.step] : undefined;
  // A line that a later step simply removed is gone either way.
  const later = removedBy.find(
    (edit) => !changes(edit) && !after.has(edit.step) && (edit.replaces || toggled.replaces),
  );
  return later && [toggled.step, later.step];
}
