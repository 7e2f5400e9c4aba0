import { sep } from 'node:path';

/**
 * A file in a folder, for names that have no `.` or `..` to resolve. `path.join` goes through the whole path character
 * by character, and a hook builds enough long paths that V8 would start its optimising compiler for that alone.
 */
export function pathIn(folder: string, ...names: string[]): string {
  return (folder.endsWith(sep) ? folder : folder + sep) + names.join(sep);
}
