/** Works out what a file would be without some of its changes. It writes nothing. */
import type { LineEdit } from '../../chain/write-details.ts';
import { lineEdits, linesOf } from '../../memory/line-diff.ts';
import { contentDigest, formatVersion, parseVersion } from '../../memory/version.ts';
import type { Revision } from '../file-history.ts';
import type { Versions } from '../version-content.ts';
import { type Descent, descentTo } from './descent.ts';
import { type Generation, type Lineage, statedEdits } from './lineage.ts';
import { joinLines, textOf } from './result-text.ts';
import { takeOut, type WeaveStep } from './weave.ts';

/** Why a file is left as it is. */
export type UndoObstacle =
  /** `later` is undefined for a change that no event tells of. */
  | { why: 'overlap'; undone: Revision; later?: Revision }
  /** Text that would come back, or a version in between, is neither on this machine nor in git. */
  | { why: 'missing'; undone: Revision };

export interface FileWithout {
  /** `versions` has its content. */
  version: string | null;
  /** The changes that this takes out. One that has left nothing in the file is not among them. */
  undone: Revision[];
}

type FileDescent = Descent<Revision>;

/** `version` is the file's now. */
export function fileWithout(
  lineage: Lineage<Revision>,
  versions: Versions,
  { path, version }: { path: string; version: string | null },
  changes: readonly Revision[],
): FileWithout | UndoObstacle {
  const targets = new Set(changes.flatMap(({ id }) => lineage.of(id) ?? []));
  const tip = lineage.at(path, version);
  let result: FileWithout = { version, undone: [] };
  // Changes that were made on different branches lie on different lines of descent.
  for (;;) {
    const steps = descentTo(lineage, tip, targets);
    const first = steps.findIndex(({ child }) => targets.has(child));
    const undone = steps[first]?.child.cause;
    if (!undone) return result;
    const isTarget = ({ child }: FileDescent): boolean => targets.has(child);
    const next = byLines(versions, steps, isTarget, result) ??
      (result.undone.length === 0 ? asAWhole(versions, steps.slice(first), isTarget) : undefined) ?? {
        why: 'missing',
        undone,
      };
    if ('why' in next) return next;
    result = { ...next, undone: [...result.undone, ...next.undone] };
    for (const { child } of steps) targets.delete(child);
  }
}

/** For a link, or a file that has no lines: it goes back only if nothing else has changed it since. */
function asAWhole(
  versions: Versions,
  steps: readonly FileDescent[],
  isTarget: (step: FileDescent) => boolean,
): FileWithout | UndoObstacle | undefined {
  const undone = steps.filter(isTarget).flatMap(({ child }) => child.cause ?? []);
  const [{ parent } = {}] = steps;
  if (!parent || !undone[0]) return undefined;
  const { path, version } = parent;
  // Later changes that have cancelled each other out do not count.
  const end = steps.findLastIndex(isTarget) + 1;
  const counted = steps[end - 1]?.child.version === steps.at(-1)?.child.version ? steps.slice(0, end) : steps;
  const later = counted.find((step) => !isTarget(step) && step.parent.version !== step.child.version);
  if (later && steps.at(-1)?.child.version !== version) {
    const isUnavailable = steps.some(({ child }) => versions.lines(child.path, child.version) === 'unavailable');
    return isUnavailable ? undefined : { why: 'overlap', undone: undone[0], later: later.child.cause };
  }
  return parseVersion(version ?? '').link !== undefined || versions.content(path, version)
    ? { version, undone }
    : undefined;
}

/** Undefined where the lines of some step cannot be told. `sofar` is the file without the changes of other branches. */
function byLines(
  versions: Versions,
  steps: readonly FileDescent[],
  isTarget: (step: FileDescent) => boolean,
  sofar: FileWithout,
): FileWithout | UndoObstacle | undefined {
  const tip = steps.at(-1)?.child;
  if (!tip || steps.some(({ parent, child }) => [parent, child].some(({ version }) => version?.includes('->'))))
    return undefined;
  const { path } = tip;
  const bytes = versions.asOnDisk(path, sofar.version);
  const text = bytes && linesOf(path, bytes);
  const tipText = versions.lines(path, tip.version);
  const indexes = new Map(steps.map(({ child }, index) => [child, index]));
  const woven = steps.map((step) => ({
    edits: editsOf(versions, step),
    undoes: step.child.undone.flatMap((generation) => indexes.get(generation) ?? []),
  }));
  if (!bytes || typeof text !== 'object' || typeof tipText !== 'object') return undefined;
  woven.push({ edits: lineEdits(tipText, text), undoes: [] });
  if (!woven.every((step): step is (typeof woven)[number] & WeaveStep => step.edits !== undefined)) return undefined;

  const targets = steps.flatMap((step, index) => (isTarget(step) ? index : []));
  const taken = takeOut(woven, text.length, targets);
  if (!taken) return undefined;
  const causeAt = (index: number): Revision | undefined => steps[index]?.child.cause;
  const overlap = ([index, later]: readonly [number, number]): UndoObstacle | undefined => {
    // An undo that is taken out stands for the steps that it took out.
    const undone = causeAt(targets.includes(index) ? index : (targets.at(-1) ?? index));
    return undone && { why: 'overlap', undone, later: causeAt(later) };
  };
  if ('overlap' in taken) return overlap(taken.overlap);
  const undone = taken.steps.flatMap((index) => causeAt(index) ?? []);
  if (undone.length === 0) return { ...sofar, undone };

  const lines = textOf(versions, steps, taken.lines, bytes);
  if (!Array.isArray(lines))
    return undone[0] && { why: 'missing', undone: (targets.includes(lines.step) && causeAt(lines.step)) || undone[0] };
  const existence = existenceWithout(steps, taken.steps, lines.length > 0);
  if (typeof existence === 'object') return overlap(existence);
  if (!existence) return { version: null, undone };

  const earlier = undone.map(({ before }) => parseVersion(before ?? '').digest);
  const content = joinLines(path, lines, earlier);
  const version = formatVersion({
    digest: contentDigest(path, content),
    executable: isExecutableWithout(steps, taken.steps),
  });
  versions.propose(path, content);
  return { version, undone };
}

function editsOf(versions: Versions, { parent, child }: FileDescent): readonly LineEdit[] | undefined {
  const stated = statedEdits(parent, child);
  if (stated) return stated;
  const [before, after] = [parent, child].map(({ path, version }) => versions.lines(path, version));
  return typeof before === 'object' && typeof after === 'object' ? lineEdits(before, after) : undefined;
}

/** A step that made the file, or deleted it. */
interface Turn {
  index: number;
  makes: boolean;
  isOut: boolean;
}

/** An undo that stays cancels the turn that it took out, unless nothing else would then say that the file is gone. */
function turnsOf(steps: readonly FileDescent[], out: readonly number[]): Turn[] {
  const turns = steps.flatMap(({ parent, child }, index) =>
    (parent.version === null) === (child.version === null)
      ? []
      : { index, child, makes: child.version !== null, isOut: out.includes(index) },
  );
  for (let at = turns.length - 1; at > 0; at--) {
    const [earlier, turn] = [turns[at - 1], turns[at]];
    if (earlier && turn && !turn.isOut && turn.child.undone.includes(earlier.child) && (turn.makes || at > 1))
      turns.splice(--at, 2);
  }
  return turns;
}

/** Whether the file is there without the steps `out`; or two steps of which one deleted it, and the other needs it otherwise. */
function existenceWithout(
  steps: readonly FileDescent[],
  out: readonly number[],
  hasLines: boolean,
): boolean | [number, number] {
  const turns = turnsOf(steps, out);
  const last = turns.at(-1);
  if (!last) return true;
  if (last.isOut) return hasLines || !turns[turns.findLastIndex(({ isOut }) => !isOut) + 1]?.makes;
  const deletion = turns.at(-2);
  if (last.makes)
    return deletion?.isOut && !steps[last.index]?.child.cause?.undoes ? [deletion.index, last.index] : true;
  return hasLines && [out[0] ?? 0, last.index];
}

function isExecutableWithout(steps: readonly FileDescent[], out: readonly number[]): boolean {
  const modeOf = ({ version }: Generation<Revision>): boolean | undefined =>
    version === null ? undefined : parseVersion(version).executable;
  const kept = steps.findLast(
    ({ parent, child }, index) =>
      !out.includes(index) && modeOf(child) !== undefined && modeOf(child) !== modeOf(parent),
  );
  const modes = kept ? [modeOf(kept.child)] : steps.flatMap(({ parent, child }) => [modeOf(parent), modeOf(child)]);
  return modes.find((mode) => mode !== undefined) ?? false;
}
