/** Verifies a change as one that is to join a base. */
import { type Checked, type CheckOptions, checkCommit } from '../check/check.ts';
import { leavesFilesInDoubt } from '../findings/table.ts';
import { type ChangeReport, toChangeReport } from '../report/change-report.ts';
import { toReport } from '../report/report.ts';
import { againstBase } from '../verify/inherited.ts';
import { unseenSubmodules } from '../verify/unseen-submodules.ts';
import { requireRepository } from '../workspace/clone.ts';
import type { Workspace } from '../workspace/workspace.ts';

export interface CheckedChange {
  checked: Checked;
  report: ChangeReport;
  /** `checked` is undefined if the base has no trail. */
  base?: { commit: string; checked?: Checked };
}

/**
 * `check` verifies the change, which is `revision` or else the working folder. The base is verified first, so that
 * its revocations and rotations are in force for a branch that was begun before them.
 */
export async function checkChange(
  workspace: Workspace,
  { base: baseName, rev: revision }: { base?: string; rev?: string },
  check: (options: Pick<CheckOptions, 'base'>) => Promise<Checked>,
): Promise<CheckedChange> {
  if (baseName === undefined) {
    const checked = await check({});
    return { checked, report: toReport(checked) };
  }
  const commit = requireRepository(workspace).commit(baseName);
  const base = { commit, checked: checkCommit(workspace, commit) };
  const checked = await withUnseenSubmodules(workspace, await check({ base: base.checked?.trail }), commit, revision);
  return { checked, base, report: toChangeReport(checked, commit, againstBase(checked, base.checked)) };
}

async function withUnseenSubmodules(
  workspace: Workspace,
  checked: Checked,
  base: string,
  revision: string | undefined,
): Promise<Checked> {
  const { basis, files, findings } = checked;
  const submodules = basis?.tree.git?.submodules();
  if (!basis || !submodules?.size || findings.some(leavesFilesInDoubt)) return checked;
  const repository = requireRepository(workspace);
  const { changedSubmodules } = await import('./changed-submodules.ts');
  const changed = changedSubmodules(repository, submodules, base, revision && repository.commit(revision));
  return { ...checked, findings: [...findings, ...unseenSubmodules(changed, basis.settings.policy, files)] };
}
