/** Checks every trail whose files a host loads. */

import { pathInside, realPath } from '../../disk/disk-tree.ts';
import { workTreeTop } from '../../git/repository.ts';
import type { ToolName } from '../../memory/loaded/tools.ts';
import { homeOf } from '../../workspace/find-trail.ts';
import { projectTrail, type RelatedTrail } from '../../workspace/related-trails.ts';
import { Workspace, type WorkspaceOptions } from '../../workspace/workspace.ts';
import type { HookContext } from '../host.ts';
import { type Concern, type GuardedTrail, guardTrail } from './concerns.ts';
import { mayBeClaude } from './loaded.ts';
import { scratchCopies } from './state.ts';

export interface GuardRequest {
  /** Where the host works, and the trails that are related to that. */
  folders: HookContext['folders'];
  trails: readonly RelatedTrail[];
  /** The folders that the host itself has named. */
  memory?: readonly string[];
  /** Undefined for a program that may be any agent. */
  host?: ToolName;
  /** The check runs in repositories that never had a trail too, and must not search their whole history for one. */
  inAnyRepository?: boolean;
  options: WorkspaceOptions;
}

export async function guardTrails(request: GuardRequest): Promise<GuardedTrail[]> {
  const { folders, host, options } = request;
  const isScratch = scratchCopies(homeOf(options));
  const top = workTreeTop(realPath(folders[0]));
  const staysInside = top !== undefined && folders.every((folder) => pathInside(top, realPath(folder)) !== undefined);
  const named = (request.memory ?? []).map(realPath);
  const guarded: GuardedTrail[] = [];
  for (const trail of [...(await absentTrail(request, top)), ...request.trails]) {
    const path = (staysInside && trail.kind === 'project' && pathInside(trail.root, top)) || undefined;
    const isClaudesMemory = trail.kind === 'memory' && !named.includes(trail.root);
    if (isScratch(trail.root) || (isClaudesMemory && !mayBeClaude(host))) continue;
    const hasOwnTrail = request.trails.some(({ root }) => root === top);
    const repository = path === undefined ? undefined : { path, hasOwnTrail };
    const found = await guardTrail(trail, { host, folder: realPath(folders[0]), repository, named }, options);
    // Other hosts load little from above their repository, so such a trail matters only if a file that they load is in doubt.
    const isBeside = repository && !mayBeClaude(host) && found.checked && !found.concerns.some(isOfLoadedFile);
    guarded.push(isBeside ? { ...found, concerns: [] } : found);
  }
  return guarded;
}

function isOfLoadedFile({ file, level }: Concern): boolean {
  return file !== undefined && level !== 'notice';
}

/** A repository with no trail in its working folder may have one in its history, or on another branch. */
async function absentTrail(
  { trails, inAnyRepository, options }: GuardRequest,
  top: string | undefined,
): Promise<RelatedTrail[]> {
  if (top === undefined || trails.some(({ root }) => pathInside(top, root) === '')) return [];
  const isBelowTop = trails.some(({ root, kind }) => kind === 'project' && pathInside(top, root) !== undefined);
  if (!inAnyRepository && !isBelowTop) return [projectTrail(top)];
  const { branchWithTrail } = await import('./before-init.ts');
  return branchWithTrail(new Workspace(top, options)) ? [projectTrail(top)] : [];
}
