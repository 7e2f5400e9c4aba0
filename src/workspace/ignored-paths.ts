/** What git ignores. A folder with no repository, such as a deployed copy, goes by its `.gitignore` files alone. */
import fs from 'node:fs';
import { homedir } from 'node:os';
import { join, relative, sep } from 'node:path';
import type { Ignore } from 'ignore';
import { TRAIL } from '../base/layout.ts';
import { parentPath } from '../base/tree.ts';
import { readText } from '../disk/atomic-file.ts';
import { statOf } from '../disk/change-stamp.ts';
import { requireDependency } from '../disk/dependencies.ts';
import { pathInside, realPath } from '../disk/disk-tree.ts';
import { foldersUpFrom } from '../disk/folders-up.ts';
import { withFolders } from '../memory/selection.ts';
import type { Workspace } from './workspace.ts';

/** Which of these paths, relative to the trail's folder, are ignored. */
export function ignoredPaths({ repository, root, env }: Workspace, paths: readonly string[]): Set<string> {
  if (repository) return repository.ignored(paths);
  // The user's home is no copy of a repository, so a `.gitignore` there says nothing of the projects below it.
  const home = realPath(env.HOME || homedir());
  const above = foldersUpFrom(root).filter((folder) => folder === root || pathInside(folder, home) === undefined);
  const top = above.at(-1) ?? root;
  const rules = new Map<string, Ignore | undefined>();

  /** The nearest `.gitignore` that names a path decides. A folder's `ending` is a slash. */
  const matches = (path: string, ending: string): boolean => {
    const absolute = join(root, path);
    for (const folder of foldersUpFrom(absolute).slice(1)) {
      if (!rules.has(folder)) rules.set(folder, readRules(join(folder, '.gitignore')));
      const found = rules.get(folder)?.test(relative(folder, absolute).replaceAll(sep, '/') + ending);
      if (found?.ignored || found?.unignored) return found.ignored;
      if (folder === top) break;
    }
    return false;
  };
  const isIgnored = (path: string): boolean =>
    matches(path, '') || [...withFolders([parentPath(path)])].some((folder) => folder !== '' && matches(folder, '/'));
  return new Set(paths.filter((path) => path !== '' && !path.startsWith(`${TRAIL}/`) && isIgnored(path)));
}

/** As git does, it follows no link, and ignores case where disks usually do. */
function readRules(file: string): Ignore | undefined {
  if (!statOf(file, fs.lstatSync)?.isFile()) return undefined;
  const ignore = requireDependency<typeof import('ignore')>('ignore');
  const ignorecase = ['darwin', 'win32'].includes(process.platform);
  return ignore({ ignorecase, allowRelativePaths: true }).add(readText(file) ?? '');
}
