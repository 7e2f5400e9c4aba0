/**
 * A commit can take the events of logged writes whose text it leaves in the folder or in a stash, as when they
 * were made before a pull. They count for nothing from then on, so their change is logged again, to wait.
 */

import { SHELVE } from '../chain/kinds.ts';
import { type CheckedTrail, checkFolder } from '../check/check.ts';
import type { Step } from '../memory/history.ts';
import { judgeVersion } from '../memory/judge-version.ts';
import type { FileState } from '../memory/state.ts';
import { changesOf, latestRun } from '../memory/uncommitted/carried.ts';
import { isCommitted, stashedVersions } from '../memory/uncommitted/work.ts';
import { keepMerged } from '../observe/discards.ts';
import { FileInHistory } from '../verify/file-in-history.ts';
import type { Workspace } from '../workspace/workspace.ts';
import { Writer } from '../write/writer.ts';
import type { StagedTrail, StagingChoice } from './choose-staged.ts';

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
  const leftOut = files.flatMap((file) => {
    const version = versions.get(file.path);
    if (!version || !file.history.isNormal || file.local) return [];
    return (file.version === version ? inStash(file, basis, isTaken) : inFolder(file, version)) ?? [];
  });
  if (leftOut.length === 0) return choice;
  const waiting = withoutLastSegment(staged, choice, basis, leftOut);
  if (waiting) return waiting;

  for (const { file, stashedIn } of leftOut) if (!stashedIn) keepMerged(workspace, basis, file);
  const writer = await Writer.open(workspace);
  const events = leftOut.flatMap(({ file: { path }, steps }) =>
    steps.map(({ before, after, flags, joined, carried }) => ({ path, before, after, flags, joined, carried })),
  );
  await writer.appendAll(events.map((data) => writer.prepare({ kind: SHELVE, data })));
  await writer.settle();
  return choice;
}

/** The folder has the merge of the writes with what was pulled, and `staged` is another version. */
function inFolder(file: FileState, staged: string): LeftOut | undefined {
  const { state, joined, catchUp, version: after, flags } = file;
  if (catchUp) return { file, steps: catchUp };
  if (state !== 'unreviewed' || !joined || !after) return undefined;
  return { file, steps: [{ before: staged, after, flags, carried: true }] };
}

/** The step goes on from where the stash was made. So it counts only merged with the file, which is what a pop gives. */
function inStash(file: FileState, basis: CheckedTrail, isTaken: (step: Step) => boolean): LeftOut | undefined {
  const { reaches } = basis.ledger;
  const past = new FileInHistory(basis, file.path, file.found?.source ?? file.path);
  const work = past.uncommitted;
  if (!work) return undefined;
  const { signatures, steps } = file.history.inFull?.() ?? file.history;
  const stashed = stashedVersions(file.history, work, reaches).filter((version) => version !== file.version);
  const uncommitted = steps.filter((step) => !isCommitted(work, step));
  const end = uncommitted.findLastIndex(({ after }) => stashed.includes(after));
  const [change, more] = changesOf(latestRun(uncommitted.slice(0, end + 1)));
  if (!change || more || !isTaken(change)) return undefined;

  const step = { before: change.before, after: change.after, flags: change.flags, carried: true };
  const alone = judgeVersion({ signatures, steps: [...steps, step] }, step.after, reaches);
  // Without the changes that came since, the stashed text would erase them.
  if (step.before !== file.version && alone.state !== 'suspect') return undefined;
  return { file, steps: [step], stashedIn: change.segment };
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
