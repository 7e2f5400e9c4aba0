/** Where a clone's branch pins are kept, and when they are dropped. */
import { pathIn } from '../disk/path-in.ts';
import { isDefaultBranch, localBranches } from '../git/history.ts';
import { BranchPins } from '../home/pins.ts';
import type { ProjectStore } from '../home/project-store.ts';
import type { BranchPin } from '../verify/evidence.ts';
import { cloneId } from '../workspace/clone.ts';
import type { Workspace } from '../workspace/workspace.ts';

export function branchPins(workspace: Workspace, store: ProjectStore): BranchPins {
  return new BranchPins(pathIn(store.folder, 'clones', cloneId(workspace)));
}

/** Pinning a new branch is the occasion to forget those that are gone. */
export function saveBranchPins(
  workspace: Workspace,
  store: ProjectStore,
  changed: ReadonlyMap<string, BranchPin>,
): void {
  if (changed.size === 0) return;
  const pins = branchPins(workspace, store);
  const isAnyNew = [...changed.keys()].some((branch) => !pins.has(branch));
  for (const [branch, pin] of changed) pins.save(branch, pin);
  if (isAnyNew) dropDeletedBranches(workspace, store);
}

/** A default branch keeps its pins: deleting it and making it anew must not hide a shorter trail. */
export function dropDeletedBranches(workspace: Workspace, store: ProjectStore): void {
  const { repository } = workspace;
  if (!repository) return;
  const isKept = (branch: string): boolean =>
    branch === repository.state().branch || isDefaultBranch(repository, branch);
  branchPins(workspace, store).dropOthers(
    localBranches(repository).map(({ branch }) => branch),
    isKept,
  );
}
