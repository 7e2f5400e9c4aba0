/** Replaces or removes one of the user's own files, in one step: a reader, or a crash, sees the old or the new. */
import fs from 'node:fs';
import { dirname, join } from 'node:path';
import { MnemaError } from '../base/errors.ts';
import { ifPresent, removeFile, rename, syncFolder, writeFile } from './atomic-file.ts';
import { makeParents } from './safe-write.ts';

export type Replacement = { bytes: Uint8Array; executable: boolean } | { link: string } | null;

/** Fixed, so that the next attempt clears what a crash left. Callers hold a lock. */
const TEMPORARY = '.mnema-restore.tmp';

/** Refuses a path that lies beyond a link, or that a folder or a special file has taken. */
export function requireReplaceable(root: string, path: string): void {
  const names = path.split('/');
  for (let depth = 1; depth <= names.length; depth++) {
    const part = names.slice(0, depth).join('/');
    const stats = ifPresent(() => fs.lstatSync(join(root, part)));
    if (!stats || (depth < names.length ? stats.isDirectory() : stats.isFile() || stats.isSymbolicLink())) continue;
    throw stats.isSymbolicLink()
      ? new MnemaError(
          'not-allowed',
          `${part} is a link, and nothing is written through a link`,
          `Restore the file where it really is, or remove ${part}`,
        )
      : new MnemaError(
          'bad-input',
          `${part} is in the way: it is not a ${depth < names.length ? 'folder' : 'regular file'}`,
          'Move it aside, then run this again',
        );
  }
}

/** A link at the path is itself replaced. A regular file keeps its permissions, but for the executable bits. */
export function replaceFile(root: string, path: string, replacement: Replacement): void {
  const file = join(root, path);
  const temporary = join(dirname(file), TEMPORARY);
  makeParents(root, path);
  removeFile(temporary);
  if (replacement && 'bytes' in replacement) {
    writeFile(file, replacement.bytes, { mode: modeFor(file, replacement.executable), temporary });
    return;
  }
  if (replacement) {
    fs.symlinkSync(replacement.link, temporary);
    rename(temporary, file);
  } else removeFile(file);
  syncFolder(dirname(file));
}

function modeFor(file: string, executable: boolean): number {
  const stats = fs.lstatSync(file, { throwIfNoEntry: false });
  const plain = (stats?.isFile() ? stats.mode : 0o666) & 0o666;
  // Whoever may read it may run it.
  return executable ? plain | 0o100 | ((plain & 0o444) >> 2) : plain;
}
