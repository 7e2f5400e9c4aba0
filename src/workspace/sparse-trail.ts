import { PROJECT_KEY, TRAIL } from '../base/layout.ts';
import { existsInFolder } from '../disk/safe-write.ts';
import type { Workspace } from './workspace.ts';

/**
 * Adds the trail to a sparse checkout that leaves it out, and says whether it did. `git add` refuses new
 * files outside a sparse checkout, so without this a new signature could not be staged.
 */
export function addTrailToSparseCheckout(workspace: Workspace): boolean {
  const { repository, root } = workspace;
  if (!repository || existsInFolder(root, PROJECT_KEY) || !workspace.claimedProject()) return false;
  const folder = `${repository.prefix}${TRAIL}`;
  const pattern = repository.config('core.sparsecheckoutcone') === 'true' ? folder : `/${folder}/`;
  return repository.ask(['sparse-checkout', 'add', '--', pattern]) !== undefined;
}
