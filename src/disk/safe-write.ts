/** Writes into a trail's folder, which may be a stranger's clone: never through a link, never outside it. */
import fs from 'node:fs';
import { join } from 'node:path';
import { MnemaError } from '../base/errors.ts';
import { isSafePath } from '../base/tree.ts';
import { ifPresent, makeFolder, writeFile } from './atomic-file.ts';

export function existsInFolder(root: string, path: string): boolean {
  return ifPresent(() => fs.lstatSync(join(root, path), { throwIfNoEntry: false })) !== undefined;
}

/** False for a link to a folder. */
export function isRealFolder(root: string, path: string): boolean {
  return ifPresent(() => fs.lstatSync(join(root, path), { throwIfNoEntry: false }))?.isDirectory() ?? false;
}

/** Callers that can meet hold a lock, so the temporary name is fixed, and a crash leaves no litter for long. */
export function writeInFolder(root: string, path: string, data: Uint8Array | string, mode = 0o666): void {
  makeParents(root, path);
  const file = join(root, path);
  writeFile(file, data, { mode, temporary: `${file}.tmp` });
}

/** For a file that processes with no lock in common may each add, with the same bytes. One that is there stays. */
export function addToFolder(root: string, path: string, data: Uint8Array | string): void {
  if (existsInFolder(root, path)) return;
  makeParents(root, path);
  writeFile(join(root, path), data, { mode: 0o666 });
}

export function makeParents(root: string, path: string): void {
  if (!isSafePath(path)) throw new MnemaError('bad-input', `${path} is not a path inside ${root}`, 'Run: mnema doctor');
  let folder = root;
  for (const name of path.split('/').slice(0, -1)) {
    folder = join(folder, name);
    const stats = fs.lstatSync(folder, { throwIfNoEntry: false });
    if (!stats) makeFolder(folder, 0o777);
    else if (!stats.isDirectory()) {
      throw new MnemaError(
        'broken-trail',
        `${folder} is a link or a file, where a folder should be`,
        'Delete it, then run: mnema doctor --fix',
      );
    }
  }
}
