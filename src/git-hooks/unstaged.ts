/** The trail files that the working folder has and the index lacks. */

import { ANCHORS, attestationPath, PROJECT_KEY, SETTINGS_FILES, segmentPath } from '../base/layout.ts';
import { LIMITS } from '../base/limits.ts';
import { childPath, isUnreadable } from '../base/tree.ts';
import { pinned } from '../chain/pin.ts';
import type { GitFiles } from '../git/git-tree.ts';
import { blobId } from '../git/objects.ts';
import { receiptsIn } from '../verify/anchors/receipts.ts';
import { listStored, storedPaths } from '../verify/listing.ts';
import type { Workspace } from '../workspace/workspace.ts';
import type { CommitChecker } from './added-drift.ts';

export function filesOfSegment(name: string): string[] {
  return [segmentPath(name), attestationPath(name)];
}

/**
 * Keys and segments, with the ids that git would give them. Settings come only with the project key, and an
 * archive only if the index lacks something that one of the `parents` has, as when it took the place of that.
 */
export function unstagedFiles(
  { workspace: { tree }, repository }: CommitChecker,
  staged: GitFiles,
  parents: readonly GitFiles[],
): GitFiles {
  const stored = listStored(tree);
  const needsArchives =
    stored.archives.some((path) => !staged.has(path)) &&
    (!staged.has(PROJECT_KEY) || parents.some((files) => [...files.keys()].some((path) => !staged.has(path))));
  const settings = staged.has(PROJECT_KEY) ? [] : SETTINGS_FILES;
  const paths = [...settings, ...storedPaths(needsArchives ? stored : { ...stored, archives: [] })].filter(
    (it) => !staged.has(it),
  );
  const files: GitFiles = new Map();
  for (const [path, file] of tree.read(paths, Math.max(LIMITS.segmentBytes, LIMITS.archiveBytes))) {
    if (isUnreadable(file)) continue;
    const sample =
      repository.state().head ?? '0'.repeat(repository.config('extensions.objectformat') === 'sha256' ? 64 : 40);
    const executable = file.executable && repository.config('core.filemode') !== 'false';
    files.set(path, { mode: executable ? '100755' : '100644', oid: blobId(file.bytes, sample) });
  }
  return files;
}

/** The files of the anchor receipts whose heads are all in this trail. */
export function unstagedReceipts(
  { tree }: Workspace,
  trailFiles: GitFiles,
  holds: (name: string) => boolean,
): string[] {
  const entries = tree.list(ANCHORS);
  if (isUnreadable(entries) || entries.every(({ name }) => trailFiles.has(childPath(ANCHORS, name)))) return [];
  return receiptsIn(tree)
    .filter(({ statement }) => statement?.heads.every((head) => holds(pinned(head).name)))
    .flatMap(({ paths }) => paths.filter((path) => !trailFiles.has(path)));
}
