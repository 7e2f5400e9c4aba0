import { existsInFolder, writeInFolder } from '../disk/safe-write.ts';
import type { Recovered } from '../verify/judge-segments.ts';
import { withFolderLock } from '../workspace/folder-lock.ts';
import type { Workspace } from '../workspace/workspace.ts';

/** Puts the trail files that count from git's history or from the home back into the folder. Returns their paths. */
export async function restoreRecovered(workspace: Workspace, { files }: Recovered): Promise<string[]> {
  if (files.size === 0) return [];
  return withFolderLock(workspace, () => {
    const absent = [...files].filter(([path]) => !existsInFolder(workspace.root, path));
    for (const [path, bytes] of absent) writeInFolder(workspace.root, path, bytes);
    return absent.map(([path]) => path);
  });
}
