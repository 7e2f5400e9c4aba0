import type { TrackedPath } from '../memory/scan.ts';
import type { Workspace } from './workspace.ts';

/** The paths among these that a clone would not have: git ignores them, or they lie outside this folder or its repository. */
export function localPaths({ repository }: Workspace, files: readonly TrackedPath[]): Set<string> {
  const elsewhere = (file: TrackedPath): boolean => file.outside || (file.nested && repository !== undefined);
  const places = (file: TrackedPath): string[] => [file.entry ?? file.path, file.source ?? file.entry ?? file.path];
  const ignored = repository?.ignored([...new Set(files.filter((file) => !elsewhere(file)).flatMap(places))]);
  return new Set(
    files.filter((file) => elsewhere(file) || places(file).some((path) => ignored?.has(path))).map(({ path }) => path),
  );
}
