/** Lists every trail whose files an agent loads when it works in a folder. It runs no git. */

import fs from 'node:fs';
import { homedir } from 'node:os';
import { join, resolve } from 'node:path';
import { TRAIL } from '../base/layout.ts';
import { pathArgument } from '../base/visible.ts';
import { realPath } from '../disk/disk-tree.ts';
import { foldersUpFrom } from '../disk/folders-up.ts';
import { existsInFolder } from '../disk/safe-write.ts';
import { knownPlace } from '../home/known-folders.ts';
import { companions } from './companions.ts';
import { homeOf } from './find-trail.ts';
import type { WorkspaceOptions } from './workspace.ts';

export interface RelatedTrail {
  /** Its real path. A trail that this machine knew there is listed even if it has been deleted. */
  root: string;
  kind: 'project' | 'memory' | 'user';
  /** How a command reaches it from any folder: `mnema --user`, or `mnema -C <root>`. */
  command: string;
}

/**
 * The trails at and above `folder`, nearest first, then their auto memory, then the user's.
 * `alsoAt` names further folders in which a host says that it keeps memory.
 */
export function relatedTrails(
  folder: string,
  options: WorkspaceOptions = {},
  alsoAt: readonly string[] = [],
): RelatedTrail[] {
  const home = homeOf(options);
  const { user, beside } = companions(home).read();
  const isTrail = (root: string): boolean =>
    root !== user?.root && (existsInFolder(root, TRAIL) || !!(knownPlace(home, root)?.pin && fs.existsSync(root)));
  const projects = foldersUpFrom(realPath(resolve(folder))).filter(isTrail);
  const memories = projects.flatMap((root) => beside[root] ?? [usualAutoMemory(root, options.env ?? process.env)]);
  const others = [...new Set([...memories, ...alsoAt].map(realPath))].filter((it) => !projects.includes(it));
  return [
    ...projects.map(projectTrail),
    ...others.filter(isTrail).map((root): RelatedTrail => ({ ...projectTrail(root), kind: 'memory' })),
    ...(user ? [{ root: user.root, kind: 'user' as const, command: 'mnema --user' }] : []),
  ];
}

/** The trail whose folder this is: the user's, or else a project's. */
export function trailAt(root: string, options: WorkspaceOptions): RelatedTrail {
  return relatedTrails(root, options).find((trail) => trail.root === root) ?? projectTrail(root);
}

export function projectTrail(root: string): RelatedTrail {
  return { root, kind: 'project', command: `mnema -C ${pathArgument(root)}` };
}

export function userHome(env: NodeJS.ProcessEnv): string {
  return env.HOME || homedir();
}

export function claudeFolder(env: NodeJS.ProcessEnv): string {
  return resolve(env.CLAUDE_CONFIG_DIR || join(userHome(env), '.claude'));
}

/** Where Claude Code keeps a project's auto memory, unless its settings say otherwise. */
export function usualAutoMemory(project: string, env: NodeJS.ProcessEnv): string {
  return join(claudeFolder(env), 'projects', project.replace(/[^a-zA-Z0-9]/g, '-'), 'memory');
}

/** For the front ends, which import nothing of the disk. */
export { foldersUpFrom };
