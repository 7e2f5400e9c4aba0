import { TRAIL } from '../base/layout.ts';
import { unstagedPaths } from '../git/staging.ts';
import type { Workspace } from '../workspace/workspace.ts';
import type { SignedFile } from './record.ts';

const MOST_PATHS = 8;

/** The signed files that are still to be given to `git add`. Many are named by their tools' folders. Undefined with no git. */
export function toStage({ repository }: Workspace, signed: readonly SignedFile[]): string[] | undefined {
  if (!repository) return undefined;
  const shared = signed.flatMap(({ path, local }) => (local || path.startsWith(`${TRAIL}/`) ? [] : path));
  const paths = unstagedPaths(repository, shared);
  if (paths.length <= MOST_PATHS) return paths;
  return [...new Set(paths.map((path) => /^(.*\/)?(\.[^/]+|skills|memory)(?=\/)/.exec(path)?.[0] ?? path))];
}
