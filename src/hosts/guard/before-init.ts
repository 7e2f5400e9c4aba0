/** A branch from before `mnema init` has no trail, so its files are judged by the trail of another branch. */
import { PROJECT_KEY } from '../../base/layout.ts';
import { type Checked, checkCommit } from '../../check/check.ts';
import { machineOf } from '../../check/evidence.ts';
import { describeObjects } from '../../git/objects.ts';
import { records } from '../../git/run.ts';
import { verifyFiles } from '../../verify/files.ts';
import type { Workspace } from '../../workspace/workspace.ts';

const MOST_BRANCHES = 500;
const USUAL_DEFAULT = /^refs\/(heads|remotes\/[^/]+)\/(HEAD|main|master)$/;

/**
 * The default branch if it has the trail; a local one comes before the remote's. Else the newest branch that has it,
 * but only in a folder that has had the trail: anyone may have pushed a branch that starts one.
 */
export function branchWithTrail({ repository, place }: Workspace): string | undefined {
  if (!repository) return undefined;
  const args = ['for-each-ref', '--sort=-committerdate', '--format=%(refname)', 'refs/heads/', 'refs/remotes/'];
  const rank = (ref: string): number => (USUAL_DEFAULT.test(ref) ? 0 : 2) + (ref.startsWith('refs/heads/') ? 0 : 1);
  const refs = records(repository.ask(args), '\n')
    .filter((ref) => place.pin || USUAL_DEFAULT.test(ref))
    .sort((a, b) => rank(a) - rank(b))
    .slice(0, MOST_BRANCHES);
  const keys = describeObjects(
    repository,
    refs.map((ref) => `${ref}:${repository.prefix}${PROJECT_KEY}`),
  );
  return refs.find((_, index) => keys[index]);
}

/** The trail of `branch`, with the files of the working folder. */
export function checkAgainst(workspace: Workspace, branch: string): Checked | undefined {
  const commit = workspace.repository?.commit(branch);
  const checked = commit === undefined ? undefined : checkCommit(workspace, commit, { trailOnly: true });
  if (!checked?.basis) return checked;
  // Files that git ignores are signed for the working folder, whatever its branch.
  const { folder } = machineOf(workspace, 'content', () => new Set()).memoryOf(checked.basis.store.project);
  return { ...checked, files: verifyFiles(workspace.tree, { ...checked.basis, folder }) };
}
