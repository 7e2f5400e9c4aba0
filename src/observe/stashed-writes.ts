/** Logs a stash's change again, where a commit is to take its events and leave its text in the stash. */

import { SHELVE } from '../chain/kinds.ts';
import { type CheckedTrail, checkFolder } from '../check/check.ts';
import { stashedPaths } from '../git/history.ts';
import type { Step } from '../memory/history.ts';
import { judgeVersion } from '../memory/judge-version.ts';
import type { FileState } from '../memory/state.ts';
import { tipAt, withChanges } from '../memory/uncommitted/carried.ts';
import { StashedWork } from '../memory/uncommitted/stashed.ts';
import { FileInHistory } from '../verify/file-in-history.ts';
import type { Workspace } from '../workspace/workspace.ts';
import { Writer } from '../write/writer.ts';

/** Undefined outside a working folder in git. Git is asked about stashes only if `mayBeStashed` is true. */
export function stashedWorkOf(
  basis: CheckedTrail,
  file: FileState,
  mayBeStashed: () => boolean = () => true,
): StashedWork | undefined {
  const past = pastOf(basis, file);
  const work = past.uncommitted;
  if (!work) return undefined;
  const inStashes = (): (string | null)[] => (mayBeStashed() ? work.inStashes() : []);
  return new StashedWork(file.history, { ...work, inStashes }, basis.ledger.reaches, past);
}

/**
 * The step goes on from where the stash was made. So it counts only merged with the file, which is what a pop gives.
 * Its `segment` is that of the stashed work's last event.
 */
export function stashedStep(basis: CheckedTrail, file: FileState): Step | undefined {
  const { history, version, local } = file;
  const change = history.isNormal && version && !local ? stashedWorkOf(basis, file)?.change(version) : undefined;
  if (!change) return undefined;
  const { before, after, segment } = change;
  // A step from the file's own version is merged with nothing, so it must bear that version's flags too.
  const flags =
    before === version && file.flags ? [...new Set([...file.flags, ...(change.flags ?? [])])] : change.flags;
  const step = { before, after, flags, carried: true };
  const { signatures, steps } = history.inFull?.() ?? history;
  const alone = judgeVersion({ signatures, steps: [...steps, step] }, after, basis.ledger.reaches);
  // Without the changes that came since, the stashed text would erase them.
  return before === version || alone.state === 'suspect' ? { ...step, segment } : undefined;
}

/** Leaves the steps pending. */
export async function logAgain(workspace: Workspace, steps: readonly (Step & { path: string })[]): Promise<void> {
  if (steps.length === 0) return;
  const writer = await Writer.open(workspace);
  const events = steps.map(({ path, before, after, flags, joined, carried }) =>
    writer.prepare({ kind: SHELVE, data: { path, before, after, flags, joined, carried } }),
  );
  await writer.appendAll(events);
  await writer.settle();
}

/** For after a person has sealed the journal. A commit that no hook sees takes all that is sealed, and leaves these steps pending. */
export async function keepStashedWrites(workspace: Workspace): Promise<void> {
  const paths = workspace.repository ? [...stashedPaths(workspace.repository)] : [];
  if (paths.length === 0) return;
  const { files, basis } = await checkFolder(workspace, { paths });
  if (!basis || basis.keys.length === 0) return;
  const steps = files.flatMap((file) => {
    const { path, state, version, setAside, catchUp } = file;
    const isSound = (state === 'verified' || state === 'unreviewed') && !setAside && !catchUp;
    const step = isSound ? stashedStep(basis, file) : undefined;
    // A step from the file's own version would count by itself, and the file would read as rolled back.
    if (!version || !step?.segment || step.before === version) return [];
    // It names the merge, not the stashed version: that must stay the older one if the file is stashed too.
    const after = withChanges([tipAt(version)], [step], pastOf(basis, file));
    return after ? { ...step, path, after } : [];
  });
  await logAgain(workspace, steps);
}

function pastOf(basis: CheckedTrail, { path, found }: FileState): FileInHistory {
  return new FileInHistory(basis, path, found?.source ?? path);
}
