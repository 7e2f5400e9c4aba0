import type { TrackedPath } from '../memory/scan.ts';
import { selection } from '../memory/selection.ts';
import type { Workspace } from './workspace.ts';

/**
 * The paths among these that a clone would not have: git ignores them, they lie outside this folder or its
 * repository, or they are a host's local settings.
 */
export function localPaths(
  { repository }: Workspace,
  files: readonly TrackedPath[],
  linksToFolders: readonly TrackedPath[] = [],
): Set<string> {
  const elsewhere = (file: TrackedPath): boolean =>
    file.outside || ((file.nested || file.rewritten !== undefined) && repository !== undefined);
  const places = (file: TrackedPath): string[] => [file.entry ?? file.path, file.source ?? file.entry ?? file.path];
  const asked = [...files, ...linksToFolders].filter((file) => !elsewhere(file));
  const ignored = repository?.ignored([...new Set(asked.flatMap(places))]);
  const isLocal = (file: TrackedPath): boolean => elsewhere(file) || places(file).some((path) => ignored?.has(path));
  const isBeyondLocalLink = selection(
    linksToFolders.filter(isLocal).map(({ path }) => path),
    false,
  );
  return new Set(files.filter((file) => isLocal(file) || isBeyondLocalLink(file.path)).map(({ path }) => path));
}
