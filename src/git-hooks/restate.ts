import { MnemaError } from '../base/errors.ts';
import { readHeads } from '../check/read-heads.ts';
import { withFolderLock } from '../workspace/folder-lock.ts';
import type { Workspace } from '../workspace/workspace.ts';
import { sealerFor, whileSealing } from '../write/seal.ts';
import type { Restatement } from './choose-staged.ts';

/** Signs again what this machine's own key has signed. False if it is another key's, or cannot be signed now. */
export async function restate(
  workspace: Workspace,
  { signs, heads }: Pick<Restatement, 'signs'> & Partial<Restatement>,
): Promise<boolean> {
  try {
    return await whileSealing(workspace, async () => {
      const sealer = await sealerFor(workspace, await withFolderLock(workspace, () => readHeads(workspace)), heads);
      if (signs.some(({ key }) => key !== sealer.identity.certificate.key.fingerprint)) return false;
      await sealer.authority(signs.map(({ data }) => ({ kind: 'sign', data })));
      return true;
    });
  } catch (error) {
    // The hook then judges the commit without it, and says what to stage.
    if (error instanceof MnemaError) return false;
    throw error;
  }
}
