import { isSettings, TRAIL } from '../base/layout.ts';
import { spellingOnDisk } from '../disk/spelling.ts';
import { unstagedPaths } from '../git/staging.ts';
import type { Workspace } from '../workspace/workspace.ts';
import type { SignedFile } from './record.ts';

const MOST_PATHS = 8;

/**
 * What to give `git add` so that a commit has these files and their signatures. Many files are named by
 * their tools' folders. Undefined if git is to hold none of them.
 */
export function toStage(
  { root, repository }: Workspace,
  files: readonly Pick<SignedFile, 'path' | 'local'>[],
): string[] | undefined {
  const shared = files.flatMap(({ path, local }) => (local ? [] : path));
  if (!repository || shared.length === 0) return undefined;
  const paths = unstagedPaths(
    repository,
    shared.filter((path) => !isSettings(path)),
  ).map((path) => spellingOnDisk(root, path));
  const folderOf = (path: string): string => /^(.*?\/)??(\.[^/]+|skills|memory)(?=\/)/.exec(path)?.[0] ?? path;
  return [...new Set(paths.length <= MOST_PATHS ? paths : paths.map(folderOf)), TRAIL];
}
