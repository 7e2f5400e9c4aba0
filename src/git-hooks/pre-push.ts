/** The pre-push hook: each pushed tip is judged from git's objects, as the successor of the remote's. */
import { PROJECT_KEY, TRAIL } from '../base/layout.ts';
import type { Finding } from '../findings/finding.ts';
import { leavesFilesInDoubt } from '../findings/table.ts';
import { commitList, type GitFiles } from '../git/file-list.ts';
import { commitFiles } from '../git/git-tree.ts';
import { trailFilesAt } from '../git/trail-history.ts';
import { stampAfterPush } from '../stamp/after-push.ts';
import type { Workspace } from '../workspace/workspace.ts';
import { CommitChecker, isBeforeAnyTrail, type Objections, soundBasis } from './added-drift.ts';
import { boundary, type RefUpdate } from './ref-updates.ts';

const BRANCHES = 'refs/heads/';

/** Of the tip itself; or what the remote branch would lose; or that its tip is not here to compare with. */
export type PushRefusal = { ref: string } & (Objections | { lost: Finding[] } | { unseen: string });

/** `remote` is its name, or its address if it has none. */
export function prePush(workspace: Workspace, remote: string, updates: readonly RefUpdate[]): PushRefusal[] {
  const checker = new CommitChecker(workspace);
  return updates.flatMap((update) => judgeUpdate(checker, remote, update) ?? []);
}

/** Leaves a process behind that stamps these branches if the push goes through. It never holds the push up. */
export async function stampOncePushed(
  workspace: Workspace,
  remote: string,
  updates: readonly RefUpdate[],
): Promise<void> {
  const moved = updates.flatMap(({ ref, pushed }) =>
    pushed && ref.startsWith(BRANCHES) ? `${pushed}:${remote}/${ref.slice(BRANCHES.length)}` : [],
  );
  await stampAfterPush(workspace, moved);
}

function judgeUpdate(
  checker: CommitChecker,
  remote: string,
  { ref, pushed, replaced }: RefUpdate,
): PushRefusal | undefined {
  const { repository } = checker;
  const tip = pushed && repository.findCommit(pushed);
  if (!tip) return undefined;
  const files = commitList(repository, tip);
  const trailFiles = files.under(TRAIL);
  const own = new Map([[tip, trailFiles]]);
  const checked = checker.checkTrail(trailFiles, own);
  const basis = soundBasis(checked);
  if (!basis && !isBeforeAnyTrail(trailFiles, checked))
    return { ref, findings: checked.findings.filter(leavesFilesInDoubt), drift: [] };

  const before = replaced && repository.findCommit(replaced);
  if (replaced && ref.startsWith(BRANCHES)) {
    if (!before && (basis || wasSeenWithTrail(checker, remote, ref))) return { ref, unseen: replaced };
    const lost = before && !repository.isAncestor(before, tip) ? losses(checker, trailFiles, own, before) : [];
    if (lost.length > 0) return { ref, lost };
  }
  if (!basis) return undefined;
  const drift = checker.addedDrift(files, basis, before ? [before] : boundary(repository, tip, remote));
  return drift.length > 0 ? { ref, findings: [], drift } : undefined;
}

/** The history witness misses them once the remote's tip counts as an ancestor. */
function losses(checker: CommitChecker, trailFiles: GitFiles, own: Map<string, GitFiles>, before: string): Finding[] {
  const checked = checker.checkTrail(trailFiles, new Map([...own, ...trailFilesAt(checker.repository, [before])]));
  return isBeforeAnyTrail(trailFiles, checked) ? [] : checked.findings.filter(leavesFilesInDoubt);
}

function wasSeenWithTrail({ repository }: CommitChecker, remote: string, branch: string): boolean {
  const seen = repository.findCommit(`refs/remotes/${remote}/${branch.slice(BRANCHES.length)}`);
  return seen !== undefined && commitFiles(repository, seen, PROJECT_KEY).size > 0;
}
