import fs from 'node:fs';
import { MnemaError } from '../base/errors.ts';
import { shellWord } from '../base/visible.ts';
import type { Words } from '../findings/finding.ts';
import type { FileState } from '../memory/state.ts';
import type { Advice } from '../report/report.ts';
import type { Workspace } from '../workspace/workspace.ts';
import type { Host } from './host.ts';
import { HOSTS, setupOf } from './hosts.ts';
import { type Installation, installationIn } from './install/receipts.ts';
import { hasTrail } from './trails.ts';

/** Why a host that was set up for this folder does not run its hooks. */
export async function adviseOnHosts(workspace: Workspace, files: readonly FileState[]): Promise<Advice[]> {
  const advice: Advice[] = [];
  for (const host of HOSTS) {
    const installation = installationIn(workspace, host.name);
    const problem =
      installation &&
      (await problemOf(host, workspace, installation, files).catch((error: unknown) => {
        if (error instanceof MnemaError) return error;
        throw error;
      }));
    if (problem) advice.push({ code: 'host-hooks', message: problem.message, remedy: problem.remedy });
  }
  return advice;
}

async function problemOf(
  host: Host,
  workspace: Workspace,
  { program = [], noAsk }: Installation,
  files: readonly FileState[],
): Promise<Words | undefined> {
  const { root, env, options, repository } = workspace;
  const remedy = `Run: mnema agent install ${host.name} ${shellWord(root)}${noAsk ? ' --no-ask' : ''}`;
  const site = { current: root, named: root, repository, env, options };
  const [setup, { hookOf }, { readSettings, withoutMark }] = await Promise.all([
    setupOf(host, site),
    import('./install/hook-command.ts'),
    import('./install/settings-file.ts'),
  ]);
  const text = withoutMark(readSettings(setup.settings) ?? '');
  if (text.trim() === '' || setup.removeHooks(text) === text)
    return { message: `mnema's hooks are no longer in ${setup.settings}`, remedy };
  const hook = hookOf(host, setup, site);
  const missing = setup.missingHooks(text, hook);
  if (missing.length > 0)
    return {
      message: `in ${setup.settings}, mnema's hooks are missing, changed or out of date: ${missing.join(', ')}`,
      remedy,
    };
  const gone = [...hook.slice(0, 2), ...program].find((path) => !fs.existsSync(path));
  if (gone !== undefined)
    return { message: `the hooks of ${host.name} were set up with ${gone}, which is gone`, remedy };
  const bare = setup.memory?.find(({ folder }) => !hasTrail(folder));
  if (bare) return { message: `${host.name} keeps memory in ${bare.folder}, which has no trail`, remedy };
  const tracked = files.flatMap(({ path, version }) => (version ? [`${root}/${path}`] : []));
  return setup.obstacle?.(text, hook, tracked);
}
