/** Finds the branch that `approve` is to work on, and sends the result. */
import { MnemaError } from '../base/errors.ts';
import { pathArgument } from '../base/visible.ts';
import {
  currentBranch,
  findBranch,
  type NamedBranch,
  pushBranch,
  pushCommand,
  workTreeOf,
} from '../git/find-branch.ts';
import { requireRepository } from '../workspace/clone.ts';
import type { Workspace } from '../workspace/workspace.ts';
import type { Approval, Approved } from './approval.ts';
import { BranchApproval } from './approve-branch.ts';
import { FolderApproval } from './approve-here.ts';

export interface ApproveOptions {
  /** The default is the one that is checked out. */
  branch?: string;
  /** The remote, or the address of the fork, that has the branch. */
  remote?: string;
  /** A person will read the changes. Otherwise a branch is approved as it was last fetched, not as it has since become. */
  attended: boolean;
  push: boolean;
  message?: string;
}

export function openApproval(workspace: Workspace, options: ApproveOptions): Approval {
  const { branch: name, remote, attended, push, message } = options;
  if (name === undefined || name === 'HEAD') return approveHere(workspace, options);
  const repository = requireRepository(workspace);
  const branch = findBranch(repository, { name, remote, fresh: attended });
  if (branch.isLocal && branch.name === currentBranch(repository)?.name) return approveHere(workspace, options);
  const workTree = branch.isLocal ? workTreeOf(repository, branch.name) : undefined;
  if (workTree !== undefined) {
    const there = `mnema -C ${pathArgument(`${workTree}/${repository.prefix}`)} approve`;
    throw new MnemaError('usage', `${name} is checked out in ${workTree}`, `Approve it there: ${there}`);
  }
  if (push) requireRemote(branch);
  return new BranchApproval(workspace, branch, message);
}

function approveHere(workspace: Workspace, { remote, push, message }: ApproveOptions): Approval {
  if (remote !== undefined)
    throw new MnemaError(
      'usage',
      '--remote needs a branch',
      'Run this again, with the name of the branch after approve',
    );
  const approval = new FolderApproval(workspace, message);
  if (push) requireRemote(approval.branch);
  return approval;
}

function requireRemote(branch: NamedBranch | undefined): string {
  if (branch?.remote !== undefined) return branch.remote;
  throw new MnemaError('usage', `there is no ${branch ? 'remote to push to' : 'branch to push'}`, 'Leave out --push');
}

/** Returns whether there was anything to send. A local branch can hold an approval that was not pushed before. */
export function pushApproved(
  workspace: Workspace,
  branch: NamedBranch | undefined,
  { commit, uncommitted }: Approved,
): boolean {
  if (!branch || uncommitted || !(commit || branch.isLocal)) return false;
  pushBranch(requireRepository(workspace), requireRemote(branch), branch.name, commit ?? branch.tip);
  return true;
}

/** The command that sends a commit which was not pushed. */
export function howToPush(branch: NamedBranch | undefined, { commit, onBranch }: Approved): string | undefined {
  return commit && branch?.remote !== undefined
    ? pushCommand(branch.remote, branch.name, onBranch ?? commit)
    : undefined;
}
