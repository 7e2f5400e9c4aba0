/** Logs that git threw logged writes away, so that they do not read as erased once they are committed. */

import { LIMITS } from '../base/limits.ts';
import { readOne } from '../base/tree.ts';
import type { FileState } from '../memory/state.ts';
import { contentDigest, contentOf } from '../memory/version.ts';
import { readPending } from '../verify/journal.ts';
import { heldHmacKeys } from '../workspace/given-secret.ts';
import type { Workspace } from '../workspace/workspace.ts';
import type { EventInput } from '../write/writer.ts';

/** The write that takes a file back to its version in HEAD. Undefined unless its uncommitted writes were thrown away. */
export function discardOf({ path, setAside, lastLogged, version, flags }: FileState): EventInput | undefined {
  if (setAside !== 'discarded' || lastLogged === undefined) return undefined;
  return { kind: 'write', data: { path, before: lastLogged, after: version, discard: true, flags } };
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
  const isAt = (path: string, version: string | null): boolean => {
    const bytes = readOne(workspace.tree, path, LIMITS.trackedFileBytes);
    return (bytes ? contentDigest(path, bytes) : null) === contentOf(version);
  };
  const ends = new Map(steps.map(([path, , after]) => [path, after]));
  const paths = [...ends].flatMap(([path, version]) => (isAt(path, version) ? [] : path));
  if (paths.length === 0) return;
  const { files } = await (await import('../check/check.ts')).checkFolder(workspace, { paths });
  const discards = files.flatMap((file) => discardOf(file) ?? []);
  if (discards.length === 0) return;
  const writer = await (await import('../write/writer.ts')).Writer.open(workspace);
  await writer.appendAll(discards.map((event) => writer.prepare(event)));
  await writer.settle();
}
