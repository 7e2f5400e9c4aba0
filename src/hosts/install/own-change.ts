/** Changes a file on mnema's own behalf, without making that look like tampering, and without hiding any. */

import fs from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { readyToChangeConfig } from '../../approve/change-config.ts';
import { type Recorded, record } from '../../approve/record.ts';
import { MnemaError, systemCode } from '../../base/errors.ts';
import { POLICY } from '../../base/layout.ts';
import { checkFolder } from '../../check/check.ts';
import { removeFile } from '../../disk/atomic-file.ts';
import { pathInside, realPath } from '../../disk/disk-tree.ts';
import { appendKey } from '../../identity/credentials.ts';
import { literalPattern } from '../../memory/patterns.ts';
import { EVERY_MARKDOWN_FILE, parseRules } from '../../memory/policy.ts';
import type { FileState } from '../../memory/state.ts';
import { duringCall } from '../../observe/tool-calls.ts';
import { Workspace, type WorkspaceOptions } from '../../workspace/workspace.ts';
import { allowedVersions, versionKey, withKeys } from '../guard/state.ts';
import { pathsByTrail } from '../trails.ts';
import { readSettings, writeSettings } from './settings-file.ts';

/** Errors that mean that this machine cannot sign. */
const CANNOT_SIGN = ['no-secret', 'not-allowed', 'declined'];

interface TrackingTrail {
  workspace: Workspace;
  paths: string[];
  before: FileState[];
}

/**
 * Writes `text`, or with null removes the file and the folders that are then empty, up to `within`. In each trail that
 * tracks it, the change is signed if the file was verified or absent, and logged if it was `unreviewed`. A file that
 * was anything else stays so. With `isAllOwn` the file holds only what mnema wrote, as release 0.1 left its hooks
 * untracked, and counts as absent if it was never signed.
 */
export async function changeOwnFile(
  file: string,
  text: string | null,
  within: string,
  options: WorkspaceOptions,
  { isAllOwn = false } = {},
): Promise<void> {
  if ((readSettings(file) ?? null) === text) return;
  const places: TrackingTrail[] = [];
  for (const [root, paths] of pathsByTrail([file], [])) {
    const workspace = new Workspace(root, options);
    const states = await statesOf(workspace, paths);
    const before = states.filter(({ reason }) => !isAllOwn || (reason !== 'uncovered' && reason !== 'new'));
    places.push({ workspace, paths, before });
  }
  let write = async (): Promise<void> => (text === null ? removeWithFolders(file, within) : writeSettings(file, text));
  for (const { workspace, paths, before } of places) {
    if (!before.some(({ state }) => state === 'unreviewed') || !canLog(workspace)) continue;
    const [call, inner] = [{ id: `install-${Date.now()}`, operation: 'agent install', agent: 'mnema', paths }, write];
    write = () => duringCall(workspace, call, inner);
  }
  await write();
  for (const place of places) await vouchFor(place, () => (readSettings(file) ?? null) === text);
}

async function statesOf(workspace: Workspace, paths: readonly string[]): Promise<FileState[]> {
  return (await checkFolder(workspace, { paths })).files.filter(({ path }) => paths.includes(path));
}

/** Where the machine cannot sign, or the file had only been allowed, the guard lets the new version through. */
async function vouchFor({ workspace, paths, before }: TrackingTrail, isAsWritten: () => boolean): Promise<void> {
  const { home, root } = workspace;
  let states = await statesOf(workspace, paths);
  const untracked = states.filter(({ reason }) => reason === 'uncovered');
  if (before.length === 0 && untracked.length > 0) {
    await unlessBarredFromSigning(() => addToPolicy(workspace, untracked));
    states = await statesOf(workspace, paths);
  }
  const after = states.filter(({ state, reason }) => state === 'suspect' && reason !== 'uncovered');
  if (after.length === 0 || !isAsWritten()) return;
  const allowed = allowedVersions(home, root);
  const keyOf = ({ path, version }: FileState): string => versionKey(root, path, version);
  const unsigned = before.filter(({ state }) => state !== 'verified');
  if (!unsigned.every((file) => allowed.read().includes(keyOf(file)))) return;
  const exactly = new Map(after.map(({ path, version = null }) => [path, version]));
  const sign = (): Promise<Recorded> => record(workspace, { exactly, message: 'mnema agent install' });
  if (unsigned.length === 0 && (await unlessBarredFromSigning(sign))) return;
  await allowed.change((keys) => withKeys(keys, after.map(keyOf)));
}

/** A file that mnema itself has made must not be drift for want of a pattern. A policy with an unsigned change is left alone. */
async function addToPolicy(workspace: Workspace, files: readonly FileState[]): Promise<void> {
  const { settings } = await readyToChangeConfig(workspace, 'change the policy');
  const [text = ''] = settings.texts.policy;
  if ((await statesOf(workspace, [POLICY]))[0]?.state !== 'verified') return;
  const { critical, normal } = parseRules(text);
  const implied = critical.length + normal.length === 0 ? [EVERY_MARKDOWN_FILE] : [];
  const lines = ['[critical]', ...implied, ...files.map(({ path }) => literalPattern(path))];
  const { root, options } = workspace;
  await changeOwnFile(join(root, POLICY), `${text.trimEnd()}\n\n${lines.join('\n')}\n`, root, options);
}

async function unlessBarredFromSigning<Value>(sign: () => Promise<Value>): Promise<Value | undefined> {
  try {
    return await sign();
  } catch (error) {
    if (error instanceof MnemaError && CANNOT_SIGN.includes(error.code)) return undefined;
    throw error;
  }
}

/** Whether this machine holds the secret with which writes are logged. */
export function canLog(workspace: Workspace): boolean {
  try {
    appendKey(workspace);
    return true;
  } catch (error) {
    if (error instanceof MnemaError && error.code === 'no-secret') return false;
    throw error;
  }
}

/** Of a link it removes only the link: what that leads to is the user's. */
function removeWithFolders(path: string, root: string): void {
  const file = join(realPath(dirname(path)), basename(path));
  removeFile(file);
  try {
    for (let folder = dirname(file); pathInside(root, folder); folder = dirname(folder)) fs.rmdirSync(folder);
  } catch (error) {
    if (!['ENOTEMPTY', 'EEXIST', 'ENOTDIR'].includes(systemCode(error) ?? '')) throw error;
  }
}
