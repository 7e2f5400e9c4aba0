import { blobId } from '../git/objects.ts';
import { existsInFolder, writeInFolder } from '../store/folder.ts';
import type { Examination } from './examine.ts';
import { appendRepair, sparesFor } from './repair.ts';
import { atRest } from './rest.ts';
import type { Spare } from './spares.ts';
import { SETTINGS_FILES } from './unstaged.ts';
import type { Workspace } from './workspace.ts';

type IsStaged = (path: string) => boolean;

/**
 * The one repair that a hook makes by itself: a file that is absent comes back if an ancestor of
 * the commit holds those very bytes. The event goes first, if the trail as it stands can take one.
 */
export async function putBack(
  workspace: Workspace,
  examination: Examination,
  isStaged: IsStaged,
): Promise<{ paths: string[]; logged: boolean }> {
  const due = (): Iterable<Spare> => absentFiles(workspace, examination, isStaged);
  const paths = await atRest(workspace, () => [...new Set(Array.from(due(), ([path]) => path))]);
  if (paths.length === 0) return { paths, logged: false };
  const logged = await appendRepair(workspace.fresh(), paths);
  await atRest(workspace, () => {
    for (const [path, bytes] of due()) writeInFolder(workspace.root, path, bytes);
  });
  return { paths, logged };
}

function* absentFiles(workspace: Workspace, examination: Examination, isStaged: IsStaged): Generator<Spare> {
  const { basis } = examination;
  if (!basis?.history) return;
  for (const [path, bytes] of sparesFor(workspace, examination, basis)) {
    if (isStaged(path) || existsInFolder(workspace.root, path)) continue;
    const held = basis.history.files((file) => file.path === path && file.oid === blobId(bytes, file.oid));
    if (held.length > 0 || SETTINGS_FILES.includes(path)) yield [path, bytes];
  }
}
