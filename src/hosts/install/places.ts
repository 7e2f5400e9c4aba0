/** Where a host works, and what it loads from the user's home. */

import { join, resolve } from 'node:path';
import { pathInside, realPath } from '../../disk/disk-tree.ts';
import { workTreeTop } from '../../git/repository.ts';
import { TOOLS } from '../../memory/loaded/tools.ts';
import { realFolder } from '../../workspace/find-trail.ts';
import { relatedTrails, userHome } from '../../workspace/related-trails.ts';
import type { Host, Site, UserFiles } from '../host.ts';
import { hasTrail } from '../trails.ts';

/** Where every host but Claude Code finds a project's skills. */
export const SHARED_SKILL = '.agents/skills/mnema/SKILL.md';

/** The folder that was named; else the nearest trail within the repository, the repository's top, or the current folder. */
export function projectFolder({ named, current, options }: Site): string {
  if (named !== undefined) return realFolder(named);
  const trail = relatedTrails(current, options).find(({ kind, root }) => kind === 'project' && hasTrail(root))?.root;
  const top = workTreeTop(current);
  return trail !== undefined && trail.length >= (top?.length ?? 0) ? trail : (top ?? current);
}

/** A host's own folder in the user's home, or where its variable has `moved` it. */
export function hostFolder(host: Host, env: NodeJS.ProcessEnv, moved?: string): string {
  return resolve(moved?.trim() || join(userHome(env), host.homeFolder));
}

/** The table's patterns for a host whose own folder is `folder`. `normal` are those in it that it updates by itself. */
export function userFilesOf(host: Host, env: NodeJS.ProcessEnv, folder: string, normal: string[] = []): UserFiles[] {
  const lead = `${host.homeFolder}/`;
  // Codex keeps the skills that ship with it in `.system`, and replaces them when it is upgraded.
  const patterns = TOOLS[host.name].home.map((pattern) => pattern.replace(/^\.codex\/skills\/$/, '$&[!.]*'));
  const own = patterns.flatMap((pattern) => (pattern.startsWith(lead) ? [pattern.slice(lead.length)] : []));
  return [
    { folder, critical: own.filter((pattern) => !normal.some((it) => it.startsWith(pattern))), normal },
    { folder: userHome(env), critical: patterns.filter((pattern) => !pattern.startsWith(lead)) },
  ];
}

/** The folders of the user's files that lie outside the user's home. Each gets a trail of its own. */
export function foldersOutsideHome(files: readonly UserFiles[], env: NodeJS.ProcessEnv): UserFiles[] {
  return files.filter(({ folder }) => placeInHome(folder, env) === undefined);
}

export function placeInHome(folder: string, env: NodeJS.ProcessEnv): string | undefined {
  return pathInside(userHome(env), folder) ?? pathInside(realPath(userHome(env)), realPath(folder));
}
