/** What hooks/hook.sh calls: `git-hook <hook> <mnema's folder in the git directory> <git's arguments>`. */
import { resolve } from 'node:path';
import { MnemaError } from '../../base/errors.ts';
import { guardedTrails } from '../../git-hooks/install/guarded.ts';
import { realFolder } from '../../workspace/find-trail.ts';
import { Workspace } from '../../workspace/workspace.ts';
import { EXIT } from '../exit.ts';

export async function gitHook([hook, folder = '', remote = '']: string[]): Promise<number> {
  const prefixes = guardedTrails(folder);
  if ((hook !== 'pre-commit' && hook !== 'pre-push') || !prefixes)
    throw new MnemaError('usage', 'the git hooks are not as mnema installs them', 'Run: mnema hooks install');
  // Git starts a hook at the top of the work tree.
  const top = realFolder('.');
  const workspaces = prefixes.map((prefix) => new Workspace(resolve(top, prefix), {}, top));
  const passed =
    hook === 'pre-commit'
      ? await (await import('./pre-commit.ts')).mayCommit(workspaces)
      : await (await import('./pre-push.ts')).mayPush(workspaces, remote);
  return passed ? EXIT.intact : EXIT.broken;
}
