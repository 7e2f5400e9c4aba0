/** The signed policy and config for writers, which must not read the trail to find them. */

import { parseAs } from '../base/json.ts';
import { CONFIG, POLICY } from '../base/layout.ts';
import { LIMITS } from '../base/limits.ts';
import { readOne } from '../base/tree.ts';
import { readText } from '../disk/atomic-file.ts';
import { leavesFilesInDoubt } from '../findings/table.ts';
import { buildLedger } from '../verify/build-ledger.ts';
import type { Settings, SettingsTexts } from '../verify/signed.ts';
import { parseSettings, signedSettings } from '../verify/signed.ts';
import type { Workspace } from '../workspace/workspace.ts';
import { rememberSettings, settingsText, snapshotPath, Texts } from './settings.ts';

/**
 * The texts that were in force when the trail was last looked at still are, as long as the files
 * on disk say the same: a pull or a switch that brings other settings changes those files too.
 */
export async function settingsInForce(workspace: Workspace): Promise<Settings> {
  const store = workspace.store();
  const snapshot: SettingsTexts | undefined = parseAs(Texts, readText(snapshotPath(store)) ?? '');
  const unchanged = (path: string, texts: readonly string[]): boolean => {
    const bytes = readOne(workspace.tree, path, LIMITS.settingsBytes);
    return texts.length === 1 && bytes !== undefined && settingsText(path, bytes) === texts[0];
  };
  if (snapshot && unchanged(POLICY, snapshot.policy) && unchanged(CONFIG, snapshot.config))
    return parseSettings(snapshot);

  const [{ readHeads }, { withFolderLock }] = await Promise.all([
    import('./read-heads.ts'),
    import('../workspace/folder-lock.ts'),
  ]);
  const { trail, findings } = await withFolderLock(workspace, () => readHeads(workspace));
  if (snapshot && findings.some(leavesFilesInDoubt)) return parseSettings(snapshot);
  const settings = signedSettings(buildLedger(trail));
  rememberSettings(store, settings, findings);
  return settings;
}
