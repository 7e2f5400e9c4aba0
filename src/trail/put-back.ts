import { blobId } from '../git/objects.ts';
import { existsInFolder, writeInFolder } from '../store/folder.ts';
import type { Examination } from './examine.ts';
import { sparesFor } from './repair.ts';
import { SETTINGS_FILES } from './unstaged.ts';
import type { Workspace } from './workspace.ts';

/**
 * The one repair that a hook makes by itself: a file that is absent comes back if an ancestor of
 * the commit holds those very bytes. Returns the paths. Whoever calls holds the folder's lock.
 */
export function putBack(workspace: Workspace, examination: Examination, staged: (path: string) => boolean): string[] {
  const { basis } = examination;
  if (!basis?.history) return [];
  const restored: string[] = [];
  for (const [path, bytes] of sparesFor(workspace, examination, basis)) {
    if (staged(path) || existsInFolder(workspace.root, path)) continue;
    const held = basis.history.files((file) => file.path === path && file.oid === blobId(bytes, file.oid));
    if (held.length === 0 && !SETTINGS_FILES.includes(path)) continue;
    writeInFolder(workspace.root, path, bytes);
    restored.push(path);
  }
  return restored;
}
