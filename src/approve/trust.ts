import { MnemaError } from '../base/errors.ts';
import { readHeads } from '../check/read-heads.ts';
import { pinProject } from '../check/remember.ts';
import { parseIds } from '../verify/trust.ts';
import { withFolderLock } from '../workspace/folder-lock.ts';
import type { Workspace } from '../workspace/workspace.ts';

export interface ProjectIds {
  project: string;
  /** The newest rotation in force. Trusting it trusts the project too, and settles any rival. */
  rotation?: string;
  /** Whether this is the project that the folder or its remote is pinned to, if either is. */
  trusted: boolean;
}

export async function projectIds(workspace: Workspace): Promise<ProjectIds> {
  const { store, trail, trust } = await withFolderLock(workspace, () => readHeads(workspace));
  return { project: store.project, rotation: trail.keyring.rotations.at(-1)?.id, trusted: !trust.finding };
}

/** Pins this folder and its remote to the project, or to one of its rotations, by name. */
export async function trustProject(workspace: Workspace, text: string): Promise<ProjectIds> {
  const [id = ''] = parseIds(text);
  const naming = workspace.trusting(id);
  const { store, trail, trust } = await withFolderLock(naming, () => readHeads(naming));
  if (trust.finding) {
    throw new MnemaError(
      'broken-trail',
      `this trail is of project ${store.project}, not ${id}, so nothing was trusted`,
      'Check the id, and that this is the right clone and branch',
    );
  }
  const { endorsed, rotations } = trail.keyring;
  const rotation = endorsed.get(id);
  if (rotation)
    store.knowledge.choose(
      id,
      [...endorsed.values()]
        .filter((it) => it.previous === rotation.previous || !rotations.includes(it))
        .map((it) => it.id),
    );
  pinProject(workspace, store.project);
  return { project: store.project, rotation: rotation?.id, trusted: true };
}
