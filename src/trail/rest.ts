import { ifWritable } from '../store/files.ts';
import { finishDelivery, hasDelivery } from '../store/outbox.ts';
import type { Workspace } from './workspace.ts';

/** Runs `look` while no seal is half-way, after finishing one that was cut short. */
export async function atRest<Value>(workspace: Workspace, look: () => Value): Promise<Value> {
  const project = workspace.place.pin?.project ?? workspace.claimedProject()?.id;
  const store = project === undefined ? undefined : workspace.storeOf(project);
  const lock = store && ifWritable(() => store.folderLock());
  if (!store || !lock) return look();
  return lock.hold(() => {
    if (hasDelivery(store)) finishDelivery(store, workspace.root);
    return look();
  });
}
