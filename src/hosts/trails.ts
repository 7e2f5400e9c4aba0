/** Finds the trails that a hook concerns, without running git. */

import fs from 'node:fs';
import { PROJECT_KEY } from '../base/layout.ts';
import { pathInside, realPath } from '../disk/disk-tree.ts';
import { foldersUpFrom } from '../disk/folders-up.ts';
import { pathIn } from '../disk/path-in.ts';
import { type RelatedTrail, relatedTrails } from '../workspace/related-trails.ts';
import type { WorkspaceOptions } from '../workspace/workspace.ts';
import type { HookContext } from './host.ts';

export function hasTrail(folder: string): boolean {
  return fs.existsSync(pathIn(folder, PROJECT_KEY));
}

/** The nearest folder that holds a trail, from a path upward, as that path spells it. */
export function trailAbove(path: string): string | undefined {
  return foldersUpFrom(path).find(hasTrail);
}

/** Every trail whose files a session loads, each once. */
export function sessionTrails(
  { folders, memory }: Pick<HookContext, 'folders' | 'memory'>,
  options: WorkspaceOptions,
): RelatedTrail[] {
  const trails = [...new Set(folders)].flatMap((folder) => relatedTrails(folder, options, memory));
  return trails.filter(({ root }, index) => trails.findIndex((it) => it.root === root) === index);
}

/**
 * Each trail's names for these paths, both as written and with links resolved. A path outside all of a session's
 * projects may be where a link from one of its trails leads, which knows it by its absolute path.
 */
export function pathsByTrail(paths: readonly string[], usual: readonly RelatedTrail[]): Map<string, string[]> {
  const found = new Map<string, string[]>();
  const add = (root: string, name: string): void => {
    found.set(root, [...new Set([...(found.get(root) ?? []), name.normalize('NFC')])]);
  };
  for (const path of paths) {
    const real = realPath(path);
    for (const spelling of new Set([path, real])) {
      for (const folder of foldersUpFrom(spelling).filter(hasTrail))
        add(realPath(folder), pathInside(folder, spelling) ?? spelling);
    }
    const outside = usual.filter(({ root }) => pathInside(root, real) === undefined);
    const isInProject = usual.some((trail) => trail.kind !== 'user' && !outside.includes(trail));
    for (const { root } of isInProject ? [] : outside) if (hasTrail(root)) add(root, real);
  }
  return found;
}
