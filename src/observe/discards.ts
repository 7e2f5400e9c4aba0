/** Logs that git threw logged writes away or merged them, so that the file does not read as changed once they are committed. */

import { LIMITS } from '../base/limits.ts';
import { readOne } from '../base/tree.ts';
import { SHELVE } from '../chain/kinds.ts';
import type { CheckedTrail } from '../check/check.ts';
import type { FileState } from '../memory/state.ts';
import { contentDigest, contentOf } from '../memory/version.ts';
import { readPending } from '../verify/journal.ts';
import { heldHmacKeys } from '../workspace/given-secret.ts';
import type { Workspace } from '../workspace/workspace.ts';
import type { EventInput } from '../write/writer.ts';

/** The steps that lead to where git has left a file. None, unless git threw its uncommitted writes away or merged them. */
export function stepsByGit({ path, setAside, catchUp, lastLogged, version, flags }: FileState): EventInput[] {
  if (catchUp) return catchUp.map((step) => ({ kind: SHELVE, data: { path, ...step } }));
  if (setAside !== 'discarded' || lastLogged === undefined) return [];
  return [{ kind: 'write', data: { path, before: lastLogged, after: version, discard: true, flags } }];
}

/** Whether the file in the folder has this version's content. */
export function isAt({ tree }: Workspace, path: string, version: string | null): boolean {
  const bytes = readOne(tree, path, LIMITS.trackedFileBytes);
  return (bytes ? contentDigest(path, bytes) : null) === contentOf(version);
}

/** Keeps the text of a merge that is about to be logged. No commit may ever hold it, and the next merge starts from it. */
export function keepMerged({ tree }: Workspace, { store, settings }: CheckedTrail, { path, found }: FileState): void {
  if (settings.config.capture === 'off' || !found || found.outside) return;
  const bytes = readOne(tree, found.source ?? path, LIMITS.comparedBytes);
  if (bytes) store.content.add(contentDigest(path, bytes), bytes, path);
}

/** For before a person seals the journal. The trail is read only if a file is not where its pending writes left it. */
export async function logDiscards(workspace: Workspace): Promise<void> {
  const store = workspace.store();
  const { journal } = store;
  const batches = workspace.repository
    ? journal.batches().map((batch) => ({ ...batch, bytes: journal.read(batch) }))
    : [];
  const mayHaveWrites = batches.filter(({ bytes }) => bytes.includes('"kind":"write"'));
  if (mayHaveWrites.length === 0) return;
  const { steps } = readPending(mayHaveWrites, heldHmacKeys(workspace, store));
  const ends = new Map(steps.map(([path, , after]) => [path, after]));
  const paths = [...ends].flatMap(([path, version]) => (isAt(workspace, path, version) ? [] : path));
  if (paths.length === 0) return;
  const { files, basis } = await (await import('../check/check.ts')).checkFolder(workspace, { paths });
  const discards = files.flatMap(stepsByGit);
  if (discards.length === 0 || !basis) return;
  for (const file of files) if (file.catchUp) keepMerged(workspace, basis, file);
  const writer = await (await import('../write/writer.ts')).Writer.open(workspace);
  await writer.appendAll(discards.map((event) => writer.prepare(event)));
  await writer.settle();
}
