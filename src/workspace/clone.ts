/** The clone that a workspace is in. */

import { join } from 'node:path';
import { sha256 } from '#crypto';
import { MnemaError } from '../base/errors.ts';
import { ifWritable } from '../disk/atomic-file.ts';
import { pathIn } from '../disk/path-in.ts';
import { isLinkedWorktree } from '../git/dot-git/folders.ts';
import type { Repository } from '../git/repository.ts';
import { findPlace, knownPlace, savePlace } from '../home/known-folders.ts';
import type { Workspace } from './workspace.ts';

export function requireRepository({ repository, root }: Workspace): Repository {
  if (repository) return repository;
  throw new MnemaError('usage', `${root} is in no git repository`, 'Run this in a repository');
}

export function hasWorktreeAt({ repository, root }: Workspace, path: string): boolean {
  return !!repository && isLinkedWorktree(repository.top, join(root, path));
}

/** The same for all linked worktrees of a clone, and different for each trail in it. */
export function cloneId(workspace: Workspace): string {
  const { home } = workspace;
  const repository = requireRepository(workspace);
  const place = findPlace(home, repository.state().commonDir, 'config');
  if (!knownPlace(home, place.path)) ifWritable(() => savePlace(home, place));
  return `${place.id}-${sha256(repository.prefix).slice(0, 8)}`;
}

export function cloneCache(workspace: Workspace): string {
  return pathIn(workspace.home, 'cache', cloneId(workspace));
}
