/** The far-reaching permissions in settings that a host rewrites. They are no drift, so a person is told of each once. */
import { join } from 'node:path';
import * as v from 'valibot';
import { parseAs } from '../base/json.ts';
import { LIMITS } from '../base/limits.ts';
import { childPath, readOne } from '../base/tree.ts';
import type { Checked } from '../check/check.ts';
import { ifWritable, readText, writeFile } from '../disk/atomic-file.ts';
import type { Words } from '../findings/finding.ts';
import { grantsIn } from '../memory/loaded/grants.ts';
import { REWRITTEN } from '../memory/loaded/rewritten.ts';
import { listTracked } from '../memory/scan.ts';
import { narrowed, withFolders } from '../memory/selection.ts';
import type { Workspace } from '../workspace/workspace.ts';

/**
 * Those that `audience`, such as `doctor`, has not been told of. One that is taken back and given again is told again.
 * `folder` is where the agent works, from the trail's folder.
 */
export function newGrants(workspace: Workspace, { basis, files }: Checked, audience: string, folder = ''): Words[] {
  if (!basis) return [];
  const { tree } = workspace;
  const { policy } = basis.settings;
  // A file that holds nothing but such keys has no state, so it is looked for by name.
  const names = Object.keys(REWRITTEN[policy.inHome ? 'home' : 'project']);
  const paths = [
    ...['', ...withFolders([folder])].flatMap((above) => names.map((name) => childPath(above, name))),
    ...files.flatMap(({ path, found }) => (found?.rewritten ? path : [])),
  ];
  const grants = listTracked(tree, narrowed(policy, paths)).flatMap(({ path, source, rewritten }) => {
    const bytes = rewritten && source !== undefined && readOne(tree, source, LIMITS.hostSettingsBytes);
    return bytes ? grantsIn(path, bytes, rewritten).map((grant) => ({ path, message: `${path} ${grant}` })) : [];
  });

  const file = join(basis.store.stateFolder, `grants-${audience}.json`);
  const told = parseAs(v.array(v.string()), readText(file) ?? '') ?? [];
  const elsewhere = told.filter((message) => !paths.some((path) => message.startsWith(`${path} `)));
  const now = [...elsewhere, ...grants.map(({ message }) => message)];
  if (String(now) !== String(told)) ifWritable(() => writeFile(file, JSON.stringify(now), { durable: false }));
  return grants
    .filter(({ message }) => !told.includes(message))
    .map(({ path, message }) => ({
      message,
      remedy: `If you did not choose that, take it out of ${path}. This is said only once`,
    }));
}
