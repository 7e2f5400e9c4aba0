import type { GraphNode } from '../chain/graph.ts';
import { cachedHeads, cacheHeads } from '../check/cached-heads.ts';
import type { LoadedTrail } from '../check/read-heads.ts';
import { readHeads } from '../check/read-heads.ts';
import { settingsInForce } from '../check/settings-in-force.ts';
import { isBreak } from '../findings/table.ts';
import { appendKey, identityFor } from '../identity/credentials.ts';
import { refusal } from '../report/refusal.ts';
import type { Settings } from '../verify/signed.ts';
import { sealHeads } from '../verify/witnesses/links.ts';
import { withFolderLock } from '../workspace/folder-lock.ts';
import type { Workspace } from '../workspace/workspace.ts';
import { restoreRecovered } from './restore-recovered.ts';
import { type Sealed, Sealer } from './sealer.ts';

/** Runs an operation that seals, alone in its working folder. It fails at once without the secret. */
export function whileSealing<Value>(workspace: Workspace, work: () => Promise<Value>): Promise<Value> {
  appendKey(workspace);
  return workspace.store().sealLock().hold(work);
}

export async function sealerFor(
  workspace: Workspace,
  loaded: LoadedTrail & { settings?: Settings },
  heads: readonly GraphNode[] = sealHeads(loaded.trail),
): Promise<Sealer> {
  const { store, trail, trust, folder, recovered } = loaded;
  const unsettled =
    trust.finding ?? trail.findings.find(({ code }) => code === 'rival-rotations' || code === 'newer-format');
  if (unsettled) throw refusal([unsettled]);
  const identity = await identityFor(workspace, store, trail);
  // The new segment will name these as its parents.
  if (folder) await restoreRecovered(workspace, recovered);
  const { config } = loaded.settings ?? (await settingsInForce(workspace));
  return new Sealer(workspace, store, identity, trail.keyring, heads, { redact: config.redact });
}

/** Seals everything that is pending. On a trail that is seen to be broken the events stay pending. */
export async function sealJournal(workspace: Workspace): Promise<Sealed[]> {
  return whileSealing(workspace, async () => {
    await workspace.store().journal.close();
    return sealClosedBatches(workspace);
  });
}

/** Seals the batches that are full, unless another process is at it. */
export async function sealBacklog(workspace: Workspace, betweenBatches?: () => void): Promise<Sealed[]> {
  return (
    (await workspace
      .store()
      .sealLock()
      .holdIfFree(() => sealClosedBatches(workspace, betweenBatches))) ?? []
  );
}

async function sealClosedBatches(workspace: Workspace, betweenBatches?: () => void): Promise<Sealed[]> {
  const store = workspace.store();
  const seen = await withFolderLock(workspace, () =>
    store.journal.closedBatches().length > 0 ? (cachedHeads(workspace) ?? readHeads(workspace)) : undefined,
  );
  if (!seen) return [];
  const found = 'findings' in seen ? seen.findings : [];
  if (found.some(isBreak)) throw refusal(found);
  const sealer =
    'findings' in seen
      ? await sealerFor(workspace, seen)
      : new Sealer(workspace, store, await identityFor(workspace, store, seen), seen.keyring, seen.heads, {
          redact: (await settingsInForce(workspace)).config.redact,
        });
  const { sealed, findings } = await sealer.journal(betweenBatches);
  if (findings.length > 0) throw refusal(findings);
  if (found.length === 0) cacheHeads(workspace, sealer.heads);
  return sealed;
}
