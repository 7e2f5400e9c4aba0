import { MnemaError } from '../base/errors.ts';
import { parseIds } from '../verify/trust.ts';
import { glance } from './glance.ts';
import { atRest } from './rest.ts';
import { pinProject } from './survey.ts';
import type { Workspace } from './workspace.ts';

export interface ProjectIds {
  project: string;
  /** The newest rotation in force. Trusting it trusts the project too, and settles any rival. */
  rotation?: string;
  /** Whether this is the project that the folder or its remote is pinned to, if either is. */
  trusted: boolean;
}

export async function projectIds(workspace: Workspace): Promise<ProjectIds> {
  const { store, trail, trust } = await atRest(workspace, () => glance(workspace));
  return { project: store.project, rotation: trail.keyring.rotations.at(-1)?.id, trusted: !trust.finding };
}

/** Pins this folder and its remote to the project, or to one of its rotations, by name. */
export async function trustProject(workspace: Workspace, text: string): Promise<ProjectIds> {
  const [id = ''] = parseIds(text);
  const { store, trail, trust } = await atRest(workspace, () => glance(workspace, id));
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
  pinProject(workspace, { project: store.project, named: true }, 'replace');
  return { project: store.project, rotation: rotation?.id, trusted: true };
}
