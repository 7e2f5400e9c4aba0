/** The signed policy and config for writers, which must not read the trail to find them. */
import { join } from 'node:path';
import * as v from 'valibot';
import { exactText } from '../base/bytes.ts';
import { parseAs } from '../base/json.ts';
import { CONFIG, POLICY } from '../base/layout.ts';
import { LIMITS } from '../base/limits.ts';
import { readOne } from '../base/tree.ts';
import type { Config } from '../memory/config.ts';
import { canonicalContent } from '../memory/version.ts';
import { ifWritable, readText, writeFile } from '../store/files.ts';
import type { ProjectStore } from '../store/project-store.ts';
import { cloudsFiles, type Finding } from '../verify/findings.ts';
import { buildLedger, parseSettings, type Settings, type SettingsTexts, signedSettings } from '../verify/signed.ts';
import type { Workspace } from './workspace.ts';

const Texts = v.object({ policy: v.array(v.string()), config: v.array(v.string()) });

function snapshotPath(store: ProjectStore): string {
  return join(store.stateFolder, 'settings.json');
}

export function rememberSettings(
  store: ProjectStore,
  { texts }: Pick<Settings, 'texts'>,
  findings: readonly Finding[],
): void {
  const snapshot = JSON.stringify(texts);
  if (findings.some(cloudsFiles) || readText(snapshotPath(store)) === snapshot) return;
  ifWritable(() => writeFile(snapshotPath(store), snapshot, { durable: false }));
}

/** The config as it was last seen, if it names an anchor provider. Without one this costs a small read. */
export function anchoringConfig(store: ProjectStore): Config | undefined {
  const text = readText(snapshotPath(store));
  const snapshot = text?.includes('provider') ? parseAs(Texts, text) : undefined;
  const config = snapshot && parseSettings({ ...snapshot, policy: [] }).config;
  return config?.anchors.length ? config : undefined;
}

/** The text that a signature of a settings file carries. */
export function settingsText(path: string, bytes: Uint8Array): string | undefined {
  return exactText(canonicalContent(path, bytes));
}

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

  const [{ glance }, { atRest }] = await Promise.all([import('./glance.ts'), import('./rest.ts')]);
  const { trail, findings } = await atRest(workspace, () => glance(workspace));
  if (snapshot && findings.some(cloudsFiles)) return parseSettings(snapshot);
  const settings = signedSettings(buildLedger(trail));
  rememberSettings(store, settings, findings);
  return settings;
}
