import { dirname } from 'node:path';

/** A path, and each folder above it. */
export function foldersUpFrom(path: string): string[] {
  return path === dirname(path) ? [path] : [path, ...foldersUpFrom(dirname(path))];
}
