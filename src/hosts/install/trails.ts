/** Starts the trails that a host needs. */

import fs from 'node:fs';
import { join } from 'node:path';
import { fittingPolicy, init } from '../../approve/init.ts';
import { MnemaError } from '../../base/errors.ts';
import { POLICY } from '../../base/layout.ts';
import { checkFolder } from '../../check/check.ts';
import { pathInside, realPath } from '../../disk/disk-tree.ts';
import { literalPattern } from '../../memory/patterns.ts';
import { AGENT_FILES } from '../../memory/starter-policy.ts';
import { requireSound } from '../../report/refusal.ts';
import { companions } from '../../workspace/companions.ts';
import { homeOf, realFolder } from '../../workspace/find-trail.ts';
import { userHome } from '../../workspace/related-trails.ts';
import { Remedies } from '../../workspace/remedies.ts';
import { Workspace, type WorkspaceOptions } from '../../workspace/workspace.ts';
import type { Site, UserFiles } from '../host.ts';
import { hasTrail } from '../trails.ts';
import { logAsFound } from './found.ts';
import { changeOwnFile } from './own-change.ts';
import { foldersOutsideHome, placeInHome } from './places.ts';

export interface StartedTrail {
  workspace: Workspace;
  started: boolean;
  /** How many files were logged as found. */
  found: number;
}

/** With no `patterns` the folder is a project's, whose files wait for a signature. Any other's are logged as found. */
export async function ensureTrail(
  folder: string,
  patterns: string | undefined,
  options: WorkspaceOptions,
): Promise<StartedTrail> {
  fs.mkdirSync(folder, { recursive: true });
  const workspace = new Workspace(realFolder(folder), options);
  if (hasTrail(workspace.root)) return { workspace, started: false, found: 0 };
  await init(workspace, { policy: fittingPolicy(workspace, patterns ?? AGENT_FILES) }).catch((error: unknown) => {
    if (!(error instanceof MnemaError)) throw error;
    // The person is in their project's folder, and this may be another trail.
    throw new MnemaError(error.code, error.message, new Remedies(workspace).commands(error.remedy), error);
  });
  return { workspace, started: true, found: patterns === undefined ? 0 : await logAsFound(workspace) };
}

/** Makes the user's trail track these files too. Only what it did not track before is logged as found. */
export async function coverUserFiles(files: readonly UserFiles[], { env, options }: Site): Promise<StartedTrail[]> {
  const trails: StartedTrail[] = [];
  for (const outside of foldersOutsideHome(files, env))
    trails.push(await ensureTrail(outside.folder, `[only]\n${sections([outside], () => '')}`, options));
  const inside = files.filter(({ folder }) => placeInHome(folder, env) !== undefined);
  const leadOf = (folder: string): string => literalPattern(placeInHome(folder, env) ?? '').replace(/.$/, '$&/');
  const patterns = sections(inside, leadOf);
  if (patterns === '') return trails;

  const root = realFolder(userHome(env));
  const folders = inside.flatMap(({ folder, critical }) =>
    placeInHome(folder, env) ? [realPath(folder)] : critical.map((pattern) => join(root, pattern.split('/')[0] ?? '')),
  );
  // The hooks name a script in the machine's home, where the keys are too. No reference may lead in there.
  const own = pathInside(root, realPath(homeOf(options)));
  const trail = await ensureTrail(root, `[home]\n${own ? `!${literalPattern(own)}/\n` : ''}${patterns}`, options);
  await companions(homeOf(options)).change(({ user, beside }) => ({
    beside,
    user: { root, folders: [...new Set([...(user?.folders ?? []), ...folders])] },
  }));
  if (!trail.started) trail.found = await addPatterns(trail.workspace, (known) => sections(inside, leadOf, known));
  return [...trails, trail];
}

/** The text of a policy, less the lines that are `known`. */
function sections(
  files: readonly UserFiles[],
  leadOf: (folder: string) => string,
  known: readonly string[] = [],
): string {
  const section = (name: 'critical' | 'normal'): string => {
    const all = files.flatMap((it) => (it[name] ?? []).map((pattern) => leadOf(it.folder) + pattern));
    const lines = all.filter((line) => !known.includes(line));
    return lines.length > 0 ? `[${name}]\n${lines.join('\n')}\n` : '';
  };
  return section('critical') + section('normal');
}

/** Gives the number of files that were logged as found. */
async function addPatterns(workspace: Workspace, missingFrom: (lines: string[]) => string): Promise<number> {
  const checked = await checkFolder(workspace);
  const { texts } = requireSound(checked).settings;
  const [text = ''] = texts.policy;
  const added = missingFrom(text.split('\n'));
  if (added === '') return 0;
  if (checked.files.find(({ path }) => path === POLICY)?.state !== 'verified') {
    const remedy = `See it: mnema --user diff ${POLICY}. Undo it or sign it, then run this again`;
    throw new MnemaError('bad-input', `${join(workspace.root, POLICY)} has a change that nobody has signed`, remedy);
  }
  await changeOwnFile(join(workspace.root, POLICY), `${text.trimEnd()}\n\n${added}`, workspace.root, workspace.options);
  return logAsFound(workspace, checked.files);
}
