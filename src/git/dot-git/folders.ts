/** Where git keeps a work tree's own files, found without running git. */
import { dirname, join, resolve } from 'node:path';
import { readText } from '../../disk/atomic-file.ts';
import { statOf } from '../../disk/change-stamp.ts';
import { pathIn } from '../../disk/path-in.ts';

/** The git folder that a `.git` entry is or names. */
export function gitFolderOf(folder: string): string | undefined {
  const entry = pathIn(folder, '.git');
  const stats = statOf(entry);
  if (!stats?.isFile()) return stats?.isDirectory() ? entry : undefined;
  const named = stats.size < 4096 ? /^gitdir: (.+)/.exec(readText(entry) ?? '')?.[1] : undefined;
  return named && resolve(folder, named.trim());
}

/** The git folder that all worktrees of a clone share. */
export function commonFolderOf(gitDir: string): string {
  const pointer = `${gitDir}/commondir`;
  return statOf(pointer) ? resolve(gitDir, readText(pointer)?.trim() ?? '') : gitDir;
}

/** Whether a folder is a linked worktree of the repository at `top`. Its git folder must name it in turn. */
export function isLinkedWorktree(top: string, folder: string): boolean {
  const gitDir = gitFolderOf(folder);
  if (gitDir === undefined) return false;
  return (
    isSame(dirname(gitDir), join(commonFolderOf(gitFolderOf(top) ?? top), 'worktrees')) &&
    isSame(resolve(gitDir, readText(join(gitDir, 'gitdir'))?.trim() ?? ''), join(folder, '.git'))
  );
}

function isSame(one: string, other: string): boolean {
  const [first, second] = [statOf(one), statOf(other)];
  return !!first && first.ino === second?.ino && first.dev === second.dev;
}
