/** Tells from a file's or a folder's status, without reading it, that it has not changed. */
import fs from 'node:fs';
import { isAbsolute } from 'node:path';
import { systemCode } from '../base/errors.ts';
import { ifPresent } from './atomic-file.ts';

/** How long a file system's clock can stand still: one that counts whole seconds, and any other. */
const COARSE_TICK_MS = 2000;
const FINE_TICK_MS = 20;

export function statOf(path: string, stat: fs.StatSyncFn = fs.statSync): fs.Stats | undefined {
  try {
    return stat(path, { throwIfNoEntry: false });
  } catch (error) {
    if (systemCode(error)) return undefined;
    throw error;
  }
}

/**
 * Every change to a file, or to a folder's entries, moves its change time, which cannot be set back as
 * the modification time can. Undefined while a further change could still fall in the same tick.
 */
export function settledStat(root: string, path: string): fs.Stats | undefined {
  const now = Date.now();
  const stats = statOf(isAbsolute(path) ? path : `${root}/${path}`);
  return stats && now - stats.ctimeMs >= (stats.ctimeMs % 1000 === 0 ? COARSE_TICK_MS : FINE_TICK_MS)
    ? stats
    : undefined;
}

/** It differs after any change to the file. */
export function stampOf(root: string, path: string): string | undefined {
  const stats = settledStat(root, path);
  return stats && `${stats.ino}:${stats.size}:${stats.ctimeMs}`;
}

/** Differs after any write to the file, even one that puts the same bytes and the same modification time back. */
export function changeStamp(file: string): string {
  const stats = ifPresent(() => fs.lstatSync(file, { bigint: true, throwIfNoEntry: false }));
  return `${stats?.ino}:${stats?.size}:${stats?.ctimeNs}`;
}
