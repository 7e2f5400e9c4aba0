import type { FileState } from './state.ts';

/** The tracked files under each of their names: rows that were folded together come apart, and what is only reported as uncovered is left out. */
export function underEveryName(files: readonly FileState[]): FileState[] {
  return files
    .flatMap((file) => [file, ...(file.twins ?? [])])
    .filter(({ reason, loadedThrough }) => reason !== 'uncovered' || loadedThrough !== undefined);
}
