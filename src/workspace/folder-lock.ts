import { ifWritable } from '../disk/atomic-file.ts';
import { finishDelivery, hasDelivery } from '../home/outbox.ts';
import type { Workspace } from './workspace.ts';

/** Runs one look at the trail under the folder's lock, after finishing a seal that was cut short. */
export async function withFolderLock<Value>(workspace: Workspace, look: () => Value): Promise<Value> {
  workspace.beginLook();
  const project = workspace.place.pin?.project ?? workspace.claimedProject()?.id;
  const store = project === undefined ? undefined : workspace.storeOf(project);
  const lock = store && ifWritable(() => store.folderLock());
  if (!store || !lock) return look();
  return lock.hold(() => {
    if (hasDelivery(store)) finishDelivery(store, workspace.root);
    return look();
  });
}
