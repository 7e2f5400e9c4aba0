import fs from 'node:fs';
import { basename, dirname, isAbsolute, join, relative, sep } from 'node:path';
import { systemCode } from '../base/errors.ts';
import type { Entry, EntryType, FileContent, Link, Tree, Unreadable } from '../base/tree.ts';
import { ifWritable } from './atomic-file.ts';

/** Never follows a link in the last component, and never waits on a pipe or a device. */
const OPEN_FLAGS = fs.constants.O_RDONLY | fs.constants.O_NOFOLLOW | fs.constants.O_NONBLOCK;

/** A folder on disk. What lies beyond a link that leaves it has an absolute path. */
export class DiskTree implements Tree {
  protected readonly root: string;

  /** `root` is a real path. */
  constructor(root: string) {
    this.root = root;
  }

  list(folder: string): Entry[] | Unreadable {
    try {
      const entries = fs.readdirSync(this.locate(folder), { withFileTypes: true });
      return entries.map((entry) => ({ name: entry.name, type: typeOf(entry) }));
    } catch (error) {
      const failure = unreadable(error);
      // A name that is not UTF-8 cannot be opened by the text that Node makes of it.
      return failure.unreadable === 'missing' && !folder.includes('\ufffd') ? [] : failure;
    }
  }

  *read(paths: readonly string[], limit: number): Generator<[string, FileContent | Unreadable]> {
    let buffer = Buffer.allocUnsafeSlow(64 * 1024);
    const readFrom = (fd: number): FileContent | Unreadable => {
      const stats = fs.fstatSync(fd);
      if (!stats.isFile()) return { unreadable: 'not-a-file' };
      if (stats.size > limit) return { unreadable: 'too-large' };
      if (stats.size > buffer.length) buffer = Buffer.allocUnsafeSlow(Math.min(limit, Math.ceil(1.25 * stats.size)));
      let length = 0;
      for (let count = 1; count > 0 && length < stats.size; length += count) {
        count = fs.readSync(fd, buffer, length, stats.size - length, length);
      }
      return { bytes: buffer.subarray(0, length), executable: (stats.mode & 0o100) !== 0 };
    };
    for (const path of paths) {
      let file: FileContent | Unreadable;
      let fd: number | undefined;
      try {
        fd = fs.openSync(this.locate(path), OPEN_FLAGS);
        file = readFrom(fd);
      } catch (error) {
        file = unreadable(error);
      } finally {
        if (fd !== undefined) fs.closeSync(fd);
      }
      yield [path, file];
    }
  }

  follow(path: string): Link {
    let target = '';
    try {
      target = fs.readlinkSync(this.locate(path)).split(sep).join('/');
      const real = fs.realpathSync.native(this.locate(path));
      const inside = pathInside(this.root, real);
      return {
        target,
        end: { path: inside ?? real, type: typeOf(fs.statSync(real)) },
        leavesFolder: inside === undefined,
      };
    } catch (error) {
      if (!systemCode(error)) throw error;
      return { target, leavesFolder: false };
    }
  }

  pathOf(absolute: string): string | undefined {
    return isAbsolute(absolute)
      ? (pathInside(this.root, absolute) ?? pathInside(this.root, realPath(absolute)))
      : undefined;
  }

  protected locate(path: string): string {
    return isAbsolute(path) ? path : `${this.root}/${path}`;
  }
}

/** With links resolved, as far as the path exists. */
export function realPath(path: string): string {
  const real = fs.existsSync(path) ? ifWritable(() => fs.realpathSync.native(path)) : undefined;
  return real ?? (path === dirname(path) ? path : join(realPath(dirname(path)), basename(path)));
}

/** An absolute path as a tree at `root` names it; undefined if it lies outside. */
export function pathInside(root: string, path: string): string | undefined {
  const names = relative(root, path).split(sep);
  return names[0] === '..' || isAbsolute(names.join(sep)) ? undefined : names.join('/');
}

function typeOf(entry: fs.Dirent | fs.Stats): EntryType {
  return entry.isFile() ? 'file' : entry.isDirectory() ? 'folder' : entry.isSymbolicLink() ? 'link' : 'other';
}

function unreadable(error: unknown): Unreadable {
  const code = systemCode(error);
  if (!code) throw error;
  if (code === 'ENOENT' || code === 'ENOTDIR') return { unreadable: 'missing' };
  return { unreadable: code === 'ELOOP' || code === 'ENXIO' ? 'not-a-file' : 'denied' };
}
