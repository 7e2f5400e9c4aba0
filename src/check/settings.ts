/** The copy of the signed policy and config that a reading of the trail leaves in the home. */

import * as v from 'valibot';
import { exactText } from '../base/bytes.ts';
import { parseAs } from '../base/json.ts';
import { ifWritable, readText, writeFile } from '../disk/atomic-file.ts';
import { pathIn } from '../disk/path-in.ts';
import type { Finding } from '../findings/finding.ts';
import { leavesFilesInDoubt } from '../findings/table.ts';
import type { ProjectStore } from '../home/project-store.ts';
import type { Config } from '../memory/config.ts';
import { canonicalContent } from '../memory/version.ts';
import { parseSettings, type Settings } from '../verify/signed.ts';

const Paths = v.optional(v.array(v.string()));
export const Texts = v.object({
  policy: v.array(v.string()),
  config: v.array(v.string()),
  references: v.optional(v.object({ imports: Paths, runs: Paths, includes: Paths })),
});

export function snapshotPath(store: ProjectStore): string {
  return pathIn(store.stateFolder, 'settings.json');
}

export function rememberSettings(
  store: ProjectStore,
  { texts }: Pick<Settings, 'texts'>,
  findings: readonly Finding[],
): void {
  const snapshot = JSON.stringify(texts);
  if (findings.some(leavesFilesInDoubt) || readText(snapshotPath(store)) === snapshot) return;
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
