/**
 * A commit can take the events of logged writes whose text it leaves in the folder or in a stash, as when they
 * were made before a pull. They count for nothing from then on, so their change is logged again, to wait.
 * So is that of a signature whose text a stash holds.
 */

import { type CheckedTrail, checkFolder } from '../check/check.ts';
import type { Step } from '../memory/history.ts';
import type { FileState } from '../memory/state.ts';
import { keepMerged } from '../observe/discards.ts';
import { logAgain, stashedStep } from '../observe/stashed-writes.ts';
import type { Workspace } from '../workspace/workspace.ts';
import type { StagedTrail, StagingChoice } from './choose-staged.ts';
import { restate } from './restate.ts';
import { stashedSignature } from './stashed-signatures.ts';

interface LeftOut {
  file: FileState;
  /** The steps that log its change again. */
  steps: Step[];
  /** The root of the segment that has its last write, if a stash holds the text. */
  stashedIn?: string;
}

/** Returns what to stage. Only `paths` are looked at. */
export async function keepLeftOutWrites(
  workspace: Workspace,
  staged: StagedTrail,
  choice: StagingChoice,
  paths: readonly string[],
): Promise<StagingChoice> {
  const { files, basis } = await checkFolder(workspace, { paths });
  if (!basis || basis.keys.length === 0) return choice;
  const versions = staged.versions();
  const isTaken = ({ segment = '' }: Step): boolean => {
    const name = basis.trail.graph.get(segment)?.name;
    return name !== undefined && !choice.heldBack.includes(name);
  };
  const signs = files.flatMap(
    (file) => (file.version === versions.get(file.path) && stashedSignature(basis, file)) || [],
  );
  const signed = signs.length > 0 && (await restate(workspace, { signs })) ? signs.map(({ data }) => data.path) : [];
  const leftOut = files.flatMap((file): LeftOut | [] => {
    const version = versions.get(file.path);
    if (!version || !file.history.isNormal || file.local || signed.includes(file.path)) return [];
    if (file.version !== version) return inFolder(file, version) ?? [];
    const step = stashedStep(basis, file);
    return step && isTaken(step) ? { file, steps: [step], stashedIn: step.segment } : [];
  });
  if (leftOut.length === 0) return choice;
  const waiting = withoutLastSegment(staged, choice, basis, leftOut);
  if (waiting) return waiting;

  for (const { file, stashedIn } of leftOut) if (!stashedIn) keepMerged(workspace, basis, file);
  await logAgain(
    workspace,
    leftOut.flatMap(({ file: { path }, steps }) => steps.map((step) => ({ ...step, path }))),
  );
  return choice;
}

/** The folder has the merge of the writes with what was pulled, and `staged` is another version. */
function inFolder(file: FileState, staged: string): LeftOut | undefined {
  const { state, joined, catchUp, version: after, flags } = file;
  if (catchUp) return { file, steps: catchUp };
  if (state !== 'unreviewed' || !joined || !after) return undefined;
  return { file, steps: [{ before: staged, after, flags, carried: true }] };
}

/** Steps that an earlier commit logged again wait while nothing else is due. Otherwise every commit would add them anew. */
function withoutLastSegment(
  staged: StagedTrail,
  { heldBack }: StagingChoice,
  { trail }: CheckedTrail,
  leftOut: readonly LeftOut[],
): StagingChoice | undefined {
  const last = trail.graph.heads().find(({ root }) => leftOut.every(({ stashedIn }) => stashedIn === root));
  if (!last || last.count !== leftOut.length) return undefined;
  const choice = staged.choose([...heldBack, last.name]);
  return 'add' in choice ? { ...choice, waitingFor: leftOut.map(({ file }) => file) } : undefined;
}
