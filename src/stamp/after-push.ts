/** Starts the stamp that follows a push. */
import { MnemaError } from '../base/errors.ts';
import { anchoringConfig } from '../check/settings.ts';
import { settingsInForce } from '../check/settings-in-force.ts';
import type { Workspace } from '../workspace/workspace.ts';

/** `updates` are the branches that the push is about to move, each as `<commit>:<remote>/<name>`. */
export async function stampAfterPush(workspace: Workspace, updates: readonly string[]): Promise<void> {
  const project = workspace.place.pin?.project;
  if (project === undefined || updates.length === 0) return;
  const store = workspace.storeOf(project);
  if (!anchoringConfig(store) && !(await hasNewProvider(workspace))) return;
  (await import('../anchor/push-stamp.ts')).notePushStamp(store, updates);
  (await import('../write/anchor-trigger.ts')).startStamping(workspace, updates);
}

/** The home's copy of the config lags behind one that was just signed or pulled. */
async function hasNewProvider(workspace: Workspace): Promise<boolean> {
  try {
    return (await settingsInForce(workspace)).config.anchors.length > 0;
  } catch (error) {
    // The branch that is checked out may have no trail, and that holds no push up.
    if (error instanceof MnemaError) return false;
    throw error;
  }
}
