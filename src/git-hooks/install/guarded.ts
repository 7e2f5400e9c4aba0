/** The trails of a repository that its hooks look after, each as its `Repository.prefix`. */
import { join } from 'node:path';
import * as v from 'valibot';
import { readState, writeFile } from '../../disk/atomic-file.ts';

/** `folder` is mnema's, in the git directory that all worktrees share. */
export function guardedTrails(folder: string): string[] | undefined {
  return readState(join(folder, 'trails.json'), v.array(v.string()));
}

export function saveGuardedTrails(folder: string, prefixes: readonly string[]): void {
  writeFile(join(folder, 'trails.json'), JSON.stringify([...new Set(prefixes)]), { durable: false, mode: 0o666 });
}
