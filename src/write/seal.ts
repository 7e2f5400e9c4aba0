import type { GraphNode } from '../chain/graph.ts';
import type { CachedHeads } from '../check/cached-heads.ts';
import { cachedHeads, cacheHeads, trailStamp } from '../check/cached-heads.ts';
import type { LoadedTrail, TrailHeads } from '../check/read-heads.ts';
import { readHeads } from '../check/read-heads.ts';
import { settingsInForce } from '../check/settings-in-force.ts';
import { isBreak } from '../findings/table.ts';
import { appendKey, identityFor } from '../identity/credentials.ts';
import { refusal } from '../report/refusal.ts';
import { firstOf, sealedRunsIn } from '../verify/repeats.ts';
import type { Settings } from '../verify/signed.ts';
import { sealHeads } from '../verify/witnesses/links.ts';
import { withFolderLock } from '../workspace/folder-lock.ts';
import type { Workspace } from '../workspace/workspace.ts';
import { restoreRecovered } from './restore-recovered.ts';
import { type Sealed, Sealer } from './sealer.ts';
import { writeSpool } from './spool.ts';

/** A spool is written whole at each append, so a larger one is sealed. */
const LARGEST_SPOOL_BYTES = 256 * 1024;

/** A writer spools at every append, and checks the trail's keys again only when the trail has changed. */
const spoolSealers = new WeakMap<Workspace, { stamp: string; sealer: Sealer }>();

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
  return new Sealer(workspace, store, identity, trail.keyring, heads, {
    redact: config.redact,
    sealed: sealedRunsIn(loaded),
  });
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

/** Keeps what is pending where it outlives this home. Returns whether the journal should now be sealed. */
export async function spoolJournal(workspace: Workspace): Promise<boolean> {
  const stamp = trailStamp(workspace);
  const last = spoolSealers.get(workspace);
  if (last?.stamp === stamp) return (await writeSpool(workspace, last.sealer)) > LARGEST_SPOOL_BYTES;

  const { journal } = workspace.store();
  let isPartlySealed = false;
  const start = await withFolderLock(workspace, () => {
    const cached = cachedHeads(workspace);
    if (cached) return cached;
    const loaded = readHeads(workspace);
    const sealed = sealedRunsIn(loaded);
    isPartlySealed = journal.batches().some((batch) => sealed(firstOf(journal.read(batch)) ?? '').length > 0);
    const isPlain = !isPartlySealed && loaded.findings.length === 0 && loaded.recovered.files.size === 0;
    if (isPlain) cacheHeads(workspace, sealHeads(loaded.trail));
    return loaded;
  });
  const sealer = await sealerAt(workspace, start);
  if (!('findings' in start)) spoolSealers.set(workspace, { stamp, sealer });
  return (await writeSpool(workspace, sealer)) > LARGEST_SPOOL_BYTES || isPartlySealed;
}

async function sealClosedBatches(workspace: Workspace, betweenBatches?: () => void): Promise<Sealed[]> {
  const start = await withFolderLock(workspace, () =>
    workspace.store().journal.closedBatches().length > 0 ? (cachedHeads(workspace) ?? readHeads(workspace)) : undefined,
  );
  if (!start) return [];
  const sealer = await sealerAt(workspace, start);
  const { sealed, findings } = await sealer.journal(betweenBatches);
  if (findings.length > 0) throw refusal(findings);
  if (!('findings' in start) || start.findings.length === 0) cacheHeads(workspace, sealer.heads);
  return sealed;
}

/** Heads are cached only while the journal holds no line of the trail's segments, so those need not be read. */
async function sealerAt(workspace: Workspace, start: TrailHeads | CachedHeads): Promise<Sealer> {
  if ('findings' in start) {
    if (start.findings.some(isBreak)) throw refusal(start.findings);
    return sealerFor(workspace, start);
  }
  const store = workspace.store();
  const { redact } = (await settingsInForce(workspace)).config;
  return new Sealer(workspace, store, await identityFor(workspace, store, start), start.keyring, start.heads, {
    redact,
  });
}
