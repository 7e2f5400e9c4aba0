/** What the trail says is signed, for an observer. */
import { MnemaError } from '../base/errors.ts';
import { readHeads } from '../check/read-heads.ts';
import { isExpected, liveSignatures } from '../memory/history.ts';
import { Versions } from '../query/version-content.ts';
import { buildLedger } from '../verify/build-ledger.ts';
import { localLedger } from '../verify/local-signatures.ts';
import { withFolderLock } from '../workspace/folder-lock.ts';
import type { Workspace } from '../workspace/workspace.ts';

export interface SignedFiles {
  /** The versions of a file that members have signed last: an agent's signature clears no flag. A `local` file's can be this working folder's own. */
  live(path: string, local?: boolean): (string | null)[];
  /** Whether the trail says that every clone has the file. */
  isInClones(path: string): boolean;
  versions: Versions;
}

/** Undefined for a trail that cannot be loaded: the write is still logged, and none of its lines counts as signed. */
export async function readSignedFiles(workspace: Workspace): Promise<SignedFiles | undefined> {
  const loaded = await withFolderLock(workspace, () => readHeads(workspace)).catch((error: unknown) => {
    if (error instanceof MnemaError) return undefined;
    throw error;
  });
  if (!loaded) return undefined;
  const shared = buildLedger(loaded.trail);
  return {
    live: (path, local) =>
      [shared, ...(local ? [localLedger(loaded)] : [])]
        .flatMap((ledger) => liveSignatures(ledger.history(path, 'critical').signatures))
        .map(({ digest }) => digest),
    isInClones: (path) => isExpected(shared.history(path, 'normal')),
    versions: new Versions(workspace, loaded),
  };
}
