/** Finds the trails that a hook concerns, without running git. */
import fs from 'node:fs';
import { dirname, join } from 'node:path';
import { PROJECT_KEY } from '../base/layout.ts';
import { pathInside, realPath } from '../disk/disk-tree.ts';

/** The nearest folder that holds a trail, from a path upward, as that path spells it. */
export function trailAbove(path: string): string | undefined {
  for (let folder = path; ; folder = dirname(folder)) {
    if (fs.existsSync(join(folder, PROJECT_KEY))) return folder;
    if (folder === dirname(folder)) return undefined;
  }
}

export function trailsOf(folders: readonly string[]): string[] {
  return [...new Set(folders.flatMap((folder) => trailAbove(realPath(folder)) ?? []))];
}

/**
 * Each trail's names for these paths, both as written and with links resolved. A path that lies in no
 * trail may be where a link from one of the `usual` trails leads, which knows it by its absolute path.
 */
export function pathsByTrail(paths: readonly string[], usual: () => string[]): Map<string, string[]> {
  const found = new Map<string, string[]>();
  const add = (root: string, name: string): void => {
    found.set(root, [...new Set([...(found.get(root) ?? []), name.normalize('NFC')])]);
  };
  for (const path of paths) {
    const real = realPath(path);
    for (const spelling of new Set([path, real])) {
      const folder = trailAbove(spelling);
      if (folder !== undefined) add(realPath(folder), pathInside(folder, spelling) ?? spelling);
      else if (spelling === real) for (const root of usual()) add(root, real);
    }
  }
  return found;
}
