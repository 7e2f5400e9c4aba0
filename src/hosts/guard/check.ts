/** Checks every trail whose files a host loads. */
import { pathInside, realPath } from '../../disk/disk-tree.ts';
import { workTreeTop } from '../../git/repository.ts';
import { homeOf } from '../../workspace/find-trail.ts';
import { projectTrail, type RelatedTrail } from '../../workspace/related-trails.ts';
import { Workspace, type WorkspaceOptions } from '../../workspace/workspace.ts';
import { type GuardedTrail, guardTrail } from './concerns.ts';
import { scratchCopies } from './state.ts';

export interface GuardRequest {
  /** The folder that the host works in, and the trails that are related to it. */
  folder: string;
  trails: readonly RelatedTrail[];
  /** Undefined for a program that may be any agent. */
  host?: string;
  /** The check runs in repositories that never had a trail too, and must not search their whole history for one. */
  inAnyRepository?: boolean;
  options: WorkspaceOptions;
}

export async function guardTrails(request: GuardRequest): Promise<GuardedTrail[]> {
  const { host, options } = request;
  const isScratch = scratchCopies(homeOf(options));
  // Auto memory is Claude Code's alone.
  const isLoaded = ({ kind }: RelatedTrail): boolean => kind !== 'memory' || !request.inAnyRepository;
  const guarded: GuardedTrail[] = [];
  for (const trail of [...(await absentTrail(request)), ...request.trails])
    if (isLoaded(trail) && !isScratch(trail.root)) guarded.push(await guardTrail(trail, host, options));
  return guarded;
}

/** A repository with no trail in its working folder may have one in its history, or on another branch. */
async function absentTrail({ folder, trails, inAnyRepository, options }: GuardRequest): Promise<RelatedTrail[]> {
  const top = workTreeTop(realPath(folder));
  if (top === undefined || trails.some(({ root }) => pathInside(top, root) === '')) return [];
  const isBelowTop = trails.some(({ root, kind }) => kind === 'project' && pathInside(top, root) !== undefined);
  if (!inAnyRepository && !isBelowTop) return [projectTrail(top)];
  const { branchWithTrail } = await import('./before-init.ts');
  return branchWithTrail(new Workspace(top, options)) ? [projectTrail(top)] : [];
}
