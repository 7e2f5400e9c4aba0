import fs from 'node:fs';
import { MnemaError } from '../base/errors.ts';
import { PROJECT_KEY } from '../base/layout.ts';
import { shellWord } from '../base/visible.ts';
import { existsInFolder } from '../disk/safe-write.ts';
import type { Words } from '../findings/finding.ts';
import type { Advice } from '../report/report.ts';
import type { Workspace } from '../workspace/workspace.ts';
import { HOSTS, type Host } from './hosts.ts';
import { readReceipt, wasSetUp } from './receipts.ts';
import { readSettings, withoutMark } from './settings-file.ts';

/** Why a host that was set up for this folder does not run its hooks. */
export async function adviseOnHosts(workspace: Workspace): Promise<Advice[]> {
  const advice: Advice[] = [];
  for (const host of HOSTS.filter(({ name }) => wasSetUp(workspace, name))) {
    const problem = await problemOf(host, workspace).catch((error: unknown) => {
      if (error instanceof MnemaError) return error;
      throw error;
    });
    if (problem) advice.push({ code: 'host-hooks', message: problem.message, remedy: problem.remedy });
  }
  return advice;
}

async function problemOf(host: Host, { root, env, options, home, repository }: Workspace): Promise<Words | undefined> {
  const remedy = `Run: mnema agent install ${host.name} ${shellWord(root)}`;
  const setup = await host.setup({ current: root, named: root, repository, env, options });
  const text = withoutMark(readSettings(setup.settings) ?? '');
  if (text.trim() === '' || setup.removeHooks(text) === text)
    return { message: `mnema's hooks are no longer in ${setup.settings}`, remedy };
  const hook = readReceipt(home, setup)?.hook ?? [];
  const gone = hook.slice(0, 2).find((path) => !fs.existsSync(path));
  if (gone !== undefined) return { message: `the hooks of ${host.name} need ${gone}, which is gone`, remedy };
  const bare = setup.trails.find(({ folder }) => !existsInFolder(folder, PROJECT_KEY));
  if (bare) return { message: `${host.name} keeps memory in ${bare.folder}, which has no trail`, remedy };
  return setup.obstacle?.(text, hook);
}
