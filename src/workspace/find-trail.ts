/** Finds the trail that a folder belongs to. */

import fs from 'node:fs';
import { dirname, resolve } from 'node:path';
import { MnemaError } from '../base/errors.ts';
import { TRAIL } from '../base/layout.ts';
import { ifPresent } from '../disk/atomic-file.ts';
import { pathInside } from '../disk/disk-tree.ts';
import { existsInFolder } from '../disk/safe-write.ts';
import { everHadTrail } from '../git/history.ts';
import { isBareRepository, isWorkTreeTop, Repository, workTreeTop } from '../git/repository.ts';
import { knownPlace } from '../home/known-folders.ts';
import { companions } from './companions.ts';
import { defaultHome } from './default-home.ts';
import type { WorkspaceOptions } from './workspace.ts';
import { Workspace } from './workspace.ts';

export function realFolder(folder: string): string {
  const real = ifPresent(() => fs.realpathSync.native(folder));
  if (real !== undefined && fs.statSync(real).isDirectory()) return real;
  throw new MnemaError('usage', `there is no folder ${folder}`, 'Check the path');
}

export function noTrail(folder: string): MnemaError {
  return new MnemaError('no-trail', `there is no trail in ${folder} or above it`, 'Start one: mnema init');
}

export function homeOf({ home, env }: WorkspaceOptions): string {
  return home ? resolve(home) : defaultHome(env);
}

/** The folder of the trail that holds what hosts load from the user's home. */
export function userTrail(options: WorkspaceOptions): string {
  const { user } = companions(homeOf(options)).read();
  if (user) return user.root;
  throw new MnemaError('no-trail', 'there is no trail of your own agent files yet', 'Start one: mnema agent install');
}

/** The user's trail lies above every project in the home, and serves only the hosts' own folders there. */
function isOutOfReach(home: string, root: string, start: string): boolean {
  const user = root === start ? undefined : companions(home).read().user;
  return user?.root === root && !user.folders.some((folder) => pathInside(folder, start) !== undefined);
}

/**
 * The nearest trail from a folder upward. A folder where one was deleted still counts, if this
 * machine or git's history knows of it, so that deleting a trail reads as a finding.
 */
export function openWorkspace(from: string, options: WorkspaceOptions = {}): Workspace {
  const start = realFolder(from);
  const home = homeOf(options);
  const passed: string[] = [];
  const deleted = (): Workspace | undefined =>
    passed.map((folder) => new Workspace(folder, options)).find((it) => knownPlace(home, it.root)?.pin || hadTrail(it));
  for (let folder = start; ; folder = dirname(folder)) {
    if (!isOutOfReach(home, folder, start)) {
      if (existsInFolder(folder, TRAIL) || (folder === start && knownPlace(home, folder)?.pin))
        return new Workspace(folder, options);
      passed.push(folder);
    }
    const top = folder === dirname(folder);
    const found = top || isWorkTreeTop(folder) ? deleted() : undefined;
    if (found) return found;
    if (top) throw noTrail(start);
    if (isWorkTreeTop(folder)) passed.length = 0;
  }
}

export function hadTrail({ repository }: Workspace): boolean {
  const head = repository?.state().head;
  return !!repository && !!head && everHadTrail(repository, head);
}

/** A clone can hold the files of a bare repository, whose config would name programs for git to run. */
function isInClone(folder: string, { env = process.env }: WorkspaceOptions): boolean {
  const top = workTreeTop(folder);
  return (
    top !== undefined &&
    (top === folder ||
      new Repository(top, folder, env).ask(['ls-files', '--error-unmatch', '--', folder]) !== undefined)
  );
}

/** For reading git objects only. In a bare repository, `inner` is the trail's folder within it. */
export function openRepository(from: string, inner: string, options: WorkspaceOptions = {}): Workspace {
  const start = realFolder(from);
  if (isBareRepository(start) && !isInClone(start, options))
    return new Workspace(resolve(start, inner), options, start);
  const folder = resolve(start, inner);
  const top = workTreeTop(folder);
  if (!top) throw new MnemaError('usage', `${folder} is in no git repository`, 'Leave out --rev');
  if (inner !== '.') return new Workspace(folder, options, top);
  for (let above = folder; ; above = dirname(above)) {
    if (above === top || existsInFolder(above, TRAIL)) return new Workspace(above, options, top);
  }
}
