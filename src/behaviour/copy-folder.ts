/** Copies a trail's folder so that nothing in the copy leads back into it. */
import fs from 'node:fs';
import { dirname, join, relative, resolve } from 'node:path';
import { systemCode } from '../base/errors.ts';
import { childPath } from '../base/tree.ts';
import { pathInside, realPath } from '../disk/disk-tree.ts';
import { gitEnvironment, gitFailure, gitIn } from '../git/run.ts';
import type { Workspace } from '../workspace/workspace.ts';

/**
 * `copy` does not exist yet. `written` are the paths that will be written in it, with their folders: a link on the way
 * to one of those is replaced by what it leads to, if that lies outside. What cannot be read is left out.
 */
export function copyFolder(workspace: Workspace, copy: string, written: ReadonlySet<string>): void {
  const { root, home } = workspace;
  const leftOut = new Set([dirname(copy), realPath(home)]);
  const copyEntry = (source: string, path: string, type: fs.Dirent | fs.Stats): void => {
    const target = join(copy, path);
    if (type.isFile()) fs.copyFileSync(source, target, fs.constants.COPYFILE_FICLONE);
    else if (type.isDirectory() && !leftOut.has(source)) {
      fs.mkdirSync(target, { recursive: true });
      for (const entry of fs.readdirSync(source, { withFileTypes: true })) {
        // A `.git` file points at the real repository.
        if (entry.name === '.git') continue;
        unlessUnreadable(() => copyEntry(join(source, entry.name), childPath(path, entry.name), entry));
      }
    } else if (type.isSymbolicLink()) {
      const text = fs.readlinkSync(source);
      const named = resolve(dirname(source), text);
      const end = realPath(named);
      const inside = pathInside(root, end);
      if (inside === undefined && written.has(path)) copyEntry(end, path, fs.statSync(end));
      else if (inside === undefined) fs.symlinkSync(end, target);
      else fs.symlinkSync(relative(dirname(target), join(copy, inside)) || '.', target);
    }
  };
  if (workspace.repository?.top === root) cloneRepository(workspace, copy);
  copyEntry(root, '', fs.statSync(root));
}

/** A folder that a container's user owns, or a file that has just gone, does not stop the search. A full disk does. */
function unlessUnreadable(copy: () => void): void {
  try {
    copy();
  } catch (error) {
    if (!['EACCES', 'ENOENT', 'ELOOP'].includes(systemCode(error) ?? '')) throw error;
  }
}

/** Agents and tests ask git about their folder. The clone borrows the objects, and has no remote and no hooks. */
function cloneRepository({ root, env, repository }: Workspace, copy: string): void {
  const { GIT_DIR, GIT_WORK_TREE, ...own } = gitEnvironment(env);
  const git = (cwd: string, ...args: string[]): void => {
    const result = gitIn(cwd, own)(args);
    if (result.status !== 0) throw gitFailure(args, result);
  };
  git(
    dirname(copy),
    'clone',
    '--quiet',
    '--shared',
    '--no-checkout',
    '--template=',
    '--origin=origin',
    '--',
    root,
    copy,
  );
  git(copy, 'remote', 'remove', 'origin');
  if (repository?.state().head) git(copy, 'read-tree', 'HEAD');
}
