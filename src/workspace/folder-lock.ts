import { ifWritable } from '../disk/atomic-file.ts';
import { ifHomeWritable } from '../disk/state-file.ts';
import { finishDelivery, hasDelivery } from '../home/outbox.ts';
import { othersSpools } from '../home/spool-files.ts';
import { strandedJournals } from '../home/stranded-journals.ts';
import type { Workspace } from './workspace.ts';

/**
 * Reads the trail under the folder's lock. What was acknowledged and then left behind is
 * taken in first: a seal that was cut short, the journal of a folder that is gone, a container's spool.
 */
export async function withFolderLock<Value>(workspace: Workspace, read: () => Value): Promise<Value> {
  workspace.beginRead();
  const project = workspace.place.pin?.project ?? workspace.claimedProject()?.id;
  const store = project === undefined ? undefined : workspace.storeOf(project);
  const lock = store && ifWritable(() => store.folderLock());
  if (!store) return read();
  const takeInSpools = async (): Promise<void> => {
    const spools = othersSpools(workspace.root, store);
    if (spools.length > 0) (await import('./take-in-spools.ts')).takeInSpools(workspace, store, spools);
  };
  if (!lock) {
    await ifHomeWritable(takeInSpools);
    return read();
  }
  return lock.hold(async () => {
    if (hasDelivery(store)) finishDelivery(store, workspace.root);
    await ifHomeWritable(takeInSpools);
    await ifHomeWritable(async () => {
      const stranded = strandedJournals(store);
      if (stranded.length > 0) await (await import('./adopt-journals.ts')).adoptJournals(workspace, store, stranded);
    });
    return read();
  });
}
