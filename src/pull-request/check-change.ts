/** Verifies a change as one that is to join a base. */
import { type Checked, type CheckOptions, checkCommit } from '../check/check.ts';
import { type ChangeReport, toChangeReport } from '../report/change-report.ts';
import { toReport } from '../report/report.ts';
import { againstBase } from '../verify/inherited.ts';
import { requireRepository } from '../workspace/clone.ts';
import type { Workspace } from '../workspace/workspace.ts';

export interface CheckedChange {
  checked: Checked;
  report: ChangeReport;
  /** `checked` is undefined if the base has no trail. */
  base?: { commit: string; checked?: Checked };
}

/**
 * `check` verifies the change. The base is verified first, so that its revocations and rotations are
 * in force for a branch that was begun before them.
 */
export async function checkChange(
  workspace: Workspace,
  baseName: string | undefined,
  check: (options: Pick<CheckOptions, 'base'>) => Promise<Checked>,
): Promise<CheckedChange> {
  if (baseName === undefined) {
    const checked = await check({});
    return { checked, report: toReport(checked) };
  }
  const commit = requireRepository(workspace).commit(baseName);
  const base = { commit, checked: checkCommit(workspace, commit) };
  const checked = await check({ base: base.checked?.trail });
  return { checked, base, report: toChangeReport(checked, commit, againstBase(checked, base.checked)) };
}
