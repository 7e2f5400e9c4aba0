/** Changes a file on mnema's own behalf, without making that look like tampering, and without hiding any. */

import fs from 'node:fs';
import { dirname } from 'node:path';
import { record } from '../../approve/record.ts';
import { MnemaError, systemCode } from '../../base/errors.ts';
import { checkFolder } from '../../check/check.ts';
import { removeFile } from '../../disk/atomic-file.ts';
import { pathInside, realPath } from '../../disk/disk-tree.ts';
import { appendKey } from '../../identity/credentials.ts';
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
 * was anything else stays so.
 */
export async function changeOwnFile(
  file: string,
  text: string | null,
  within: string,
  options: WorkspaceOptions,
): Promise<void> {
  if ((readSettings(file) ?? null) === text) return;
  const places: TrackingTrail[] = [];
  for (const [root, paths] of pathsByTrail([file], [])) {
    const workspace = new Workspace(root, options);
    places.push({ workspace, paths, before: await statesOf(workspace, paths) });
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
  return (await checkFolder(workspace.fresh(), { paths })).files.filter(({ path }) => paths.includes(path));
}

/** Where the machine cannot sign, or the file had only been allowed, the guard lets the new version through. */
async function vouchFor({ workspace, paths, before }: TrackingTrail, isAsWritten: () => boolean): Promise<void> {
  const { home, root } = workspace;
  const after = (await statesOf(workspace, paths)).filter(
    ({ state, reason }) => state === 'suspect' && reason !== 'uncovered',
  );
  if (after.length === 0 || !isAsWritten()) return;
  const allowed = allowedVersions(home, root);
  const keyOf = ({ path, version }: FileState): string => versionKey(root, path, version);
  const unsigned = before.filter(({ state }) => state !== 'verified');
  if (!unsigned.every((file) => allowed.read().includes(keyOf(file)))) return;
  try {
    const exactly = new Map(after.map(({ path, version = null }) => [path, version]));
    if (unsigned.length === 0)
      return void (await record(workspace.fresh(), { exactly, message: 'mnema agent install' }));
  } catch (error) {
    if (!(error instanceof MnemaError) || !CANNOT_SIGN.includes(error.code)) throw error;
  }
  await allowed.change((keys) => withKeys(keys, after.map(keyOf)));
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

function removeWithFolders(link: string, root: string): void {
  const file = realPath(link);
  removeFile(file);
  try {
    for (let folder = dirname(file); pathInside(root, folder); folder = dirname(folder)) fs.rmdirSync(folder);
  } catch (error) {
    if (!['ENOTEMPTY', 'EEXIST', 'ENOTDIR'].includes(systemCode(error) ?? '')) throw error;
  }
}
