import { MnemaError, messageOf, systemCode } from '../../../base/errors.ts';
import { hooksProblem, installHooks, uninstallHooks } from '../../../git-hooks/install/hooks.ts';
import { requireRepository } from '../../../workspace/clone.ts';
import { Workspace } from '../../../workspace/workspace.ts';
import { command } from '../../command.ts';
import { EXIT } from '../../exit.ts';
import { out } from '../../terminal.ts';

/** Returns whether git will run them. */
async function installFor(workspace: Workspace): Promise<boolean> {
  const repository = requireRepository(workspace);
  const changed = await installHooks(repository, workspace.home);
  const problem = hooksProblem(repository);
  if (problem) out.problem('warn', problem);
  else out.say('good', 'installed the git hooks: pre-commit, post-commit and pre-push');
  if (changed.length > 0)
    out.say('note', `added a line that calls mnema where it is installed. Commit: ${changed.join(', ')}`);
  return !problem;
}

/** For commands whose own work is done by then, and stands whatever becomes of the hooks. */
export async function offerHooks(workspace: Workspace): Promise<void> {
  try {
    if (workspace.repository) await installFor(workspace);
  } catch (error) {
    if (!(error instanceof MnemaError) && !systemCode(error)) throw error;
    const remedy = error instanceof MnemaError ? error.remedy : 'Mend that, then run: mnema hooks install';
    out.problem('warn', { message: `the git hooks could not be installed: ${messageOf(error)}`, remedy });
  }
}

export const install = command({
  summary: 'Install the git hooks, beside any that are there',
  examples: [['mnema hooks install', 'Check each commit and push of this clone']],
  async run(context) {
    return (await installFor(context.open())) ? undefined : EXIT.failed;
  },
});

export const uninstall = command({
  summary: 'Remove the git hooks, and leave other hooks as they were',
  examples: [['mnema hooks uninstall', "Stop checking this trail's commits and pushes"]],
  async run(context) {
    let trail: Workspace | undefined;
    try {
      trail = context.open();
    } catch (error) {
      if (!(error instanceof MnemaError) || error.code !== 'no-trail') throw error;
    }
    const repository = requireRepository(trail ?? new Workspace(context.folder, context.options));
    const remaining = (await uninstallHooks(repository, trail ? 'this-trail' : 'all')).map((prefix) => prefix || './');
    if (remaining.length === 0) out.say('good', 'removed the git hooks');
    else out.say('good', `the git hooks now pass this trail over, and stay for: ${remaining.join(', ')}`);
    return undefined;
  },
});
