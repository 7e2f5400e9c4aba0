import { SETTINGS_FILES } from '../base/layout.ts';
import type { Checked } from '../check/check.ts';
import { existsInFolder, writeInFolder } from '../disk/safe-write.ts';
import { blobId } from '../git/objects.ts';
import { withFolderLock } from '../workspace/folder-lock.ts';
import type { Workspace } from '../workspace/workspace.ts';
import type { RecoveredFile } from './recovery-sources.ts';
import { appendRepair, recoverableFiles } from './repair.ts';

type IsStaged = (path: string) => boolean;

/**
 * The one repair that a hook makes by itself: a file that is absent comes back if an ancestor of
 * the commit holds those very bytes. The event goes first, if the trail as it stands can take one.
 */
export async function putBack(
  workspace: Workspace,
  checked: Checked,
  isStaged: IsStaged,
): Promise<{ paths: string[]; logged: boolean }> {
  const due = (): Iterable<RecoveredFile> => absentFiles(workspace, checked, isStaged);
  const paths = await withFolderLock(workspace, () => [...new Set(Array.from(due(), ([path]) => path))]);
  if (paths.length === 0) return { paths, logged: false };
  const logged = await appendRepair(workspace, paths);
  await withFolderLock(workspace, () => {
    for (const [path, bytes] of due()) writeInFolder(workspace.root, path, bytes);
  });
  return { paths, logged };
}

function* absentFiles(workspace: Workspace, checked: Checked, isStaged: IsStaged): Generator<RecoveredFile> {
  const { basis } = checked;
  if (!basis?.history) return;
  for (const [path, bytes] of recoverableFiles(workspace, checked, basis)) {
    if (isStaged(path) || existsInFolder(workspace.root, path)) continue;
    const held = basis.history.files((file) => file.path === path && file.oid === blobId(bytes, file.oid));
    if (held.length > 0 || SETTINGS_FILES.includes(path)) yield [path, bytes];
  }
}
