/** Gets the verification that the guard goes by, also where the trail is damaged, deleted or on another branch. */

import { MnemaError } from '../../base/errors.ts';
import { parseAs } from '../../base/json.ts';
import type { Checked } from '../../check/check.ts';
import { checkFolder } from '../../check/check.ts';
import { snapshotPath, Texts } from '../../check/settings.ts';
import { readText } from '../../disk/atomic-file.ts';
import { isBreak, leavesFilesInDoubt } from '../../findings/table.ts';
import { knownPlace } from '../../home/known-folders.ts';
import { verifyFiles } from '../../verify/files.ts';
import type { Settings } from '../../verify/signed.ts';
import { parseSettings } from '../../verify/signed.ts';
import { homeOf } from '../../workspace/find-trail.ts';
import type { RelatedTrail } from '../../workspace/related-trails.ts';
import type { WorkspaceOptions } from '../../workspace/workspace.ts';
import { Workspace } from '../../workspace/workspace.ts';
import { hasTrail } from '../trails.ts';

/** A checkout can set a hook's environment, so there no variable outranks the id that the folder is pinned to. */
export function guardedWorkspace(root: string, options: WorkspaceOptions): Workspace {
  const { MNEMA_TRUST, ...env } = options.env ?? process.env;
  const isPinned = MNEMA_TRUST !== undefined && knownPlace(homeOf(options), root)?.pin !== undefined;
  return new Workspace(root, isPinned ? { ...options, env } : options);
}

/** A broken trail has no say in how it is guarded. */
export function lastSoundSettings(workspace: Workspace): Settings | undefined {
  const project = workspace.place.pin?.project;
  const texts = project && parseAs(Texts, readText(snapshotPath(workspace.storeOf(project))) ?? '');
  return texts ? parseSettings(texts) : undefined;
}

export function isUnsound({ findings }: Checked): boolean {
  return findings.some((finding) => isBreak(finding) || leavesFilesInDoubt(finding) || finding.code === 'bad-settings');
}

/** There is no `checked` if no branch has a trail. `branch` is set if the working folder's has none. */
export async function checkOnAnyBranch(
  workspace: Workspace,
  { kind }: RelatedTrail,
): Promise<{ checked?: Checked; branch?: string }> {
  try {
    if (kind !== 'user' && hasTrail(workspace.root)) return { checked: await checkFolder(workspace) };
    // A trail that has lost its policy tracks every Markdown file, and so would have the user's whole home read.
    const checked = await checkFolder(workspace, { trailOnly: true });
    const { basis } = checked;
    const settings = (isUnsound(checked) && lastSoundSettings(workspace)) || basis?.settings;
    return {
      checked: { ...checked, files: basis && settings ? verifyFiles(workspace.tree, { ...basis, settings }) : [] },
    };
  } catch (error) {
    if (!(error instanceof MnemaError) || error.code !== 'no-trail') throw error;
    const { branchWithTrail, checkAgainst } = await import('./before-init.ts');
    const branch = branchWithTrail(workspace);
    return branch === undefined ? {} : { checked: checkAgainst(workspace, branch), branch };
  }
}
