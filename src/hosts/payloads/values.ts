/** Picking values out of what a host sends. Hosts add and drop members from one release to the next. */
import { join } from 'node:path';
import { isRecord } from '../../base/json.ts';

const LONGEST_NAME = 200;

export function textOf(value: unknown): string | undefined {
  return typeof value === 'string' && value !== '' ? value : undefined;
}

export function recordOf(value: unknown): Record<string, unknown> {
  return isRecord(value) ? value : {};
}

/** An id or a name that goes into the trail. */
export function nameOf(value: unknown): string | undefined {
  return textOf(value)?.slice(0, LONGEST_NAME);
}

export function expandHome(path: string, home: string): string {
  return /^~([/\\]|$)/.test(path) ? join(home, path.slice(1)) : path;
}

/** The files that a patch in the `*** Begin Patch` format names. Undefined if it names none. */
export function patchedPaths(patch: unknown): string[] | undefined {
  const headers = (textOf(patch) ?? '').matchAll(/^[ \t]*\*{3} ?(?:(?:Add|Update|Delete|Move) File|Move to):(.+)$/gm);
  const paths = [...headers].flatMap(([, names = '']) => names.split(' -> ')).map((path) => path.trim());
  return paths.length > 0 ? paths : undefined;
}
