/**
 * Brings the pending events of a working folder that is gone into this one's journal. Its writes were
 * made to other files than these, so they count here only if this folder is that one, moved.
 */

import fs from 'node:fs';
import { join } from 'node:path';
import { fit } from '../base/json.ts';
import { LIMITS } from '../base/limits.ts';
import { readOne } from '../base/tree.ts';
import type { HmacKey } from '../chain/event.ts';
import { chainLine, type Event, encodeDraft, readEvent, type Tip } from '../chain/event.ts';
import { SHELVE } from '../chain/kinds.ts';
import { splitLines, walkChain } from '../chain/lines.ts';
import { WriteData } from '../chain/write-data.ts';
import { writeFile } from '../disk/atomic-file.ts';
import { Lock } from '../disk/lock.ts';
import { existsInFolder } from '../disk/safe-write.ts';
import { type Batch, hasEvents, type Journal } from '../home/journal.ts';
import { savePlace } from '../home/known-folders.ts';
import { LocalFiles } from '../home/local-signatures.ts';
import { addLocalWrites, readLocalWrites } from '../home/local-writes.ts';
import { type ProjectStore, SEAL_LOCK } from '../home/project-store.ts';
import { type StrandedJournal, strandedJournals } from '../home/stranded-journals.ts';
import { contentDigest, contentOf } from '../memory/version.ts';
import { keyOfBatch } from '../verify/journal.ts';
import { heldHmacKeys } from './given-secret.ts';
import type { Workspace } from './workspace.ts';

/** The kind that a write gets when it is logged in another folder than the one whose file it changed. It never counts. */
export const STRANDED_WRITE = 'stranded-write';

/** A folder that was renamed, or is on a disk that is not mounted, has this long to come back for its writes. */
export const GRACE_DAYS = 7;

/** Run it under the folder's lock. With `now`, no journal is left waiting for its folder to come back. */
export async function adoptJournals(
  workspace: Workspace,
  store: ProjectStore,
  stranded: readonly StrandedJournal[],
  now = false,
): Promise<void> {
  if (workspace.claimedProject()?.id !== store.project) return;
  for (const gone of stranded) {
    const { stateFolder, journal } = gone;
    await new Lock(join(stateFolder, SEAL_LOCK)).holdIfFree(async () => {
      const written = lastVersions(gone);
      const moved = written.size > 0 && store.journal.batches().length === 0 && holdsAll(workspace, written);
      if (written.size > 0 && !moved && !now && !isPastGrace(journal)) return;
      await journal.close();
      if (
        written.size > 0 &&
        !moved &&
        !journal.closedBatches().every((it) => markStranded(journal, it, heldHmacKeys(workspace, store)))
      )
        return;
      if (moved) await store.local.takeOver(new LocalFiles(stateFolder));
      const localWrites = moved ? [...readLocalWrites(stateFolder)] : [];
      if (localWrites.length > 0)
        addLocalWrites(
          store.stateFolder,
          localWrites.map(([mac, data]) => ({ mac: String(mac), data })),
        );
      // Should this folder go too, its journal is found by the record of its path.
      savePlace(workspace.home, workspace.place);
      for (const batch of journal.closedBatches().filter(hasEvents)) await store.journal.adopt(batch);
    });
  }
}

/** For `doctor --fix`: logs here what is still waiting for its folder to come back. */
export async function adoptJournalsNow(workspace: Workspace, store: ProjectStore): Promise<void> {
  const stranded = strandedJournals(store);
  if (stranded.length > 0) await store.folderLock().hold(() => adoptJournals(workspace, store, stranded, true));
}

function isAttributedWrite({ kind, data }: Event): boolean {
  return (kind === 'write' || kind === SHELVE) && !data.unattributed;
}

/** Where the journal's writes left each file. */
function lastVersions({ journal, stateFolder }: StrandedJournal): Map<string, string | null> {
  const localWrites = readLocalWrites(stateFolder);
  const versions = new Map<string, string | null>();
  for (const line of journal.batches().flatMap((batch) => [...splitLines(journal.read(batch))])) {
    const event = readEvent(line);
    const write = event && isAttributedWrite(event) && fit(WriteData, { ...event.data, ...localWrites.get(event.mac) });
    if (write) versions.set(write.path, write.after);
  }
  return versions;
}

function holdsAll({ tree, root }: Workspace, versions: ReadonlyMap<string, string | null>): boolean {
  return [...versions].every(([path, version]) => {
    // What a link leads to may be outside the folder, and has then not moved.
    if (version?.includes('->')) return existsInFolder(root, path);
    const bytes = readOne(tree, path, LIMITS.trackedFileBytes);
    return (bytes ? contentDigest(path, bytes) : null) === contentOf(version);
  });
}

function isPastGrace(journal: Journal): boolean {
  const idleSince = Math.max(...journal.batches().map(({ path }) => fs.statSync(path).mtimeMs));
  return Date.now() - idleSince > GRACE_DAYS * 86_400_000;
}

/** Writes a batch again with its writes as `stranded-write`. False for one that this machine cannot vouch for. */
function markStranded(journal: Journal, batch: Batch, keys: readonly HmacKey[]): boolean {
  const key = keyOfBatch(batch, keys);
  if (!key) return false;
  let tip: Tip | undefined;
  let text = '';
  const fault = walkChain(journal.read(batch), key, (event) => {
    const draft = encodeDraft(isAttributedWrite(event) ? { ...event, kind: STRANDED_WRITE } : event);
    const next = chainLine(tip ?? { seq: event.seq - 1, mac: event.prev }, draft, key);
    tip = next;
    text += next.line;
    return undefined;
  });
  if (!fault) writeFile(batch.path, text);
  return !fault;
}
