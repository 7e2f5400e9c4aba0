import type { TrackedPath } from '../memory/scan.ts';
import { selection } from '../memory/selection.ts';
import { ignoredPaths } from './ignored-paths.ts';
import type { Workspace } from './workspace.ts';

/**
 * The paths among these that a clone would not have: git ignores them, they lie outside this folder or its
 * repository, or they are a host's local settings. With no repository there is no index to show what git
 * holds in spite of `.gitignore`, so that is taken to be each path for which `isInClones` holds.
 */
export function localPaths(
  workspace: Workspace,
  files: readonly TrackedPath[],
  isInClones: (path: string) => boolean = () => false,
  linksToFolders: readonly TrackedPath[] = [],
): Set<string> {
  const { repository } = workspace;
  const elsewhere = (file: TrackedPath): boolean =>
    file.outside || ((file.nested || file.rewritten !== undefined) && repository !== undefined);
  const places = (file: TrackedPath): string[] => [file.entry ?? file.path, file.source ?? file.entry ?? file.path];
  const asked = [...files, ...linksToFolders].filter((file) => !elsewhere(file));
  const ignored = ignoredPaths(workspace, [...new Set(asked.flatMap(places))]);
  const isIgnored = (file: TrackedPath): boolean =>
    places(file).some((path) => ignored.has(path)) && (repository !== undefined || !isInClones(file.path));
  const isLocal = (file: TrackedPath): boolean => elsewhere(file) || isIgnored(file);
  const isBeyondLocalLink = selection(
    linksToFolders.filter(isLocal).map(({ path }) => path),
    false,
  );
  return new Set(files.filter((file) => isLocal(file) || isBeyondLocalLink(file.path)).map(({ path }) => path));
}
