import { resolve } from 'node:path';
import { plural } from '../../base/visible.ts';
import type { Objections } from '../../git-hooks/added-drift.ts';
import { toReport } from '../../report/report.ts';
import { hasChangedCase, stageCaseRenames } from '../../workspace/case-renames.ts';
import { hasWorktreeAt } from '../../workspace/clone.ts';
import { Remedies } from '../../workspace/remedies.ts';
import type { Workspace } from '../../workspace/workspace.ts';
import { err } from '../terminal.ts';
import { printFileProblems, printFindings } from './report.ts';

/** Past this many, files are only counted. */
const MOST_FILES = 10;

/** Git starts a hook at the top of the work tree, and says in `GIT_PREFIX` where the person is. */
export function remediesInHook(workspace: Workspace): Remedies {
  return new Remedies(workspace, resolve(workspace.env.GIT_PREFIX ?? ''));
}

export function printCaseRenames(workspace: Workspace, files: readonly { path: string }[]): void {
  const remedies = remediesInHook(workspace);
  const commands = stageCaseRenames(workspace, files, remedies);
  if (commands.length === 0) return;
  err.problem('warn', {
    message: 'git has not noticed a rename that changes only upper and lower case',
    remedy: remedies.commands(`Stage it: ${commands.join(' && ')}`),
  });
}

/** `mendedByAdding` are files that need only be staged. */
export function printObjections(
  workspace: Workspace,
  { findings, drift }: Objections,
  mendedByAdding: ReadonlySet<string> = new Set(),
): void {
  const report = toReport({ findings, files: drift.slice(0, MOST_FILES), witnesses: [], pending: 0 });
  const remedies = remediesInHook(workspace);
  const prefix = workspace.repository?.prefix;
  if (prefix) err.say('note', `in the trail of ${prefix}:`);
  printFindings(err, report, remedies);
  printCaseRenames(
    workspace,
    drift.filter(({ path }) => mendedByAdding.has(path)),
  );
  for (const file of report.files) {
    if (!mendedByAdding.has(file.path)) printFileProblems(err, [file], remedies);
    else if (hasWorktreeAt(workspace, file.path)) {
      err.problem('bad', {
        message: `${file.path} is another worktree, which git has staged as a submodule`,
        remedy: remedies.commands(`Leave it out: git reset -q -- ${remedies.path(file.path)}`),
      });
    } else if (!hasChangedCase(workspace, file.path)) {
      err.problem('bad', {
        message: `${file.path} is not staged as it was signed or logged`,
        remedy: remedies.commands(`Stage it as it is in the working folder: git add ${remedies.path(file.path)}`),
      });
    }
  }
  if (drift.length > MOST_FILES)
    err.say('bad', remedies.commands(`and ${plural(drift.length - MOST_FILES, 'more file')}. See them: mnema status`));
}
