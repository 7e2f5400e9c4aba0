/** Changes one setting of the signed config, and signs that change and nothing else. */
import { sha256 } from '#crypto';
import { MnemaError } from '../base/errors.ts';
import { isRecord, parseJson } from '../base/json.ts';
import { CONFIG } from '../base/layout.ts';
import { LIMITS } from '../base/limits.ts';
import { readOne } from '../base/tree.ts';
import { type CheckedTrail, checkFolder } from '../check/check.ts';
import { settingsText } from '../check/settings.ts';
import { writeInFolder } from '../disk/safe-write.ts';
import { appendKey, identityFor, requireMember } from '../identity/credentials.ts';
import { type Config, formatConfig } from '../memory/config.ts';
import { requireSound } from '../report/refusal.ts';
import type { Workspace } from '../workspace/workspace.ts';
import { record } from './record.ts';
import { checkSettings } from './signatures.ts';

/** Throws unless this machine could sign a change of the config now. `act` completes "only a member can". */
export async function readyToChangeConfig(workspace: Workspace, act: string): Promise<CheckedTrail> {
  appendKey(workspace);
  const basis = requireSound(await checkFolder(workspace, { trailOnly: true }));
  requireMember(await identityFor(workspace, basis.store, basis.trail), act);
  signedBytes(workspace, basis);
  return basis;
}

export async function changeConfig(
  workspace: Workspace,
  basis: CheckedTrail,
  change: Partial<Config>,
  message: string,
): Promise<void> {
  const signed = parseJson(basis.settings.texts.config.join().trim());
  const text = formatConfig({ ...(isRecord(signed) ? signed : {}), ...change });
  checkSettings(CONFIG, text);
  const before = signedBytes(workspace, basis);
  writeInFolder(workspace.root, CONFIG, text);
  try {
    const { moved, declined } = await record(workspace, { exactly: new Map([[CONFIG, sha256(text)]]), message });
    if (declined) throw new MnemaError('declined', declined.message, declined.remedy);
    if (moved.length > 0) throw new MnemaError('busy', `${CONFIG} changed meanwhile`, 'Run this again');
  } catch (error) {
    const now = readOne(workspace.tree, CONFIG, LIMITS.settingsBytes);
    if (now && settingsText(CONFIG, now) === text) writeInFolder(workspace.root, CONFIG, before);
    throw error;
  }
}

/** The config's bytes, if they are the signed ones. */
function signedBytes({ tree }: Workspace, { settings }: CheckedTrail): Uint8Array {
  const bytes = readOne(tree, CONFIG, LIMITS.settingsBytes);
  const texts = settings.texts.config;
  if (bytes && texts.length === 1 && settingsText(CONFIG, bytes) === texts[0]) return bytes;
  throw new MnemaError(
    'not-allowed',
    `${CONFIG} is not as it was signed, and this would sign that change too`,
    'See it, and undo or keep it: mnema review',
  );
}
