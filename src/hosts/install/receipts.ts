/** What an installation leaves in the machine's home. */

import fs from 'node:fs';
import { join } from 'node:path';
import * as v from 'valibot';
import { sha256 } from '#crypto';
import { parseAs } from '../../base/json.ts';
import { listFolder, readState, readText, removeFile, writeFile } from '../../disk/atomic-file.ts';
import { realPath } from '../../disk/disk-tree.ts';
import type { Workspace } from '../../workspace/workspace.ts';
import type { Host } from '../host.ts';

/** For the settings file at one path. */
const SettingsReceipt = v.object({
  /** The digest of the settings as they were left. While they still have it, `original` is what to go back to. */
  installed: v.string(),
  /** Null if there was no file. */
  original: v.nullable(v.string()),
});
type SettingsReceipt = v.InferOutput<typeof SettingsReceipt>;

/** For one host in one folder. Release 0.1 left an empty file. */
const Installation = v.object({
  folder: v.optional(v.string()),
  settings: v.optional(v.string()),
  /** The hooks of a project went into the user's settings. */
  everywhere: v.optional(v.boolean()),
  /** The user's folders that it loads from, and that lie outside the user's home. */
  outside: v.optional(v.array(v.string())),
  /** The Node and the mnema that installed it. */
  program: v.optional(v.array(v.string())),
  /** Writes to the folder's critical files need no consent. */
  noAsk: v.optional(v.boolean()),
  /** The machine had no secret, so the hooks only guard. */
  unlogged: v.optional(v.boolean()),
});
export type Installation = v.InferOutput<typeof Installation>;

export function readReceipt(home: string, settings: string): SettingsReceipt | undefined {
  return readState(receiptPath(home, realPath(settings)), SettingsReceipt);
}

/** Whether an installation has put its hooks into the file at this real path. */
export function holdsHooks(home: string, real: string): boolean {
  return fs.existsSync(receiptPath(home, real));
}

export function saveReceipt(home: string, settings: string, receipt: SettingsReceipt | undefined): void {
  save(receiptPath(home, realPath(settings)), receipt);
}

export function installationIn(workspace: Workspace, host: string): Installation | undefined {
  return readInstallation(installationPath(workspace, host));
}

export function saveInstallation(workspace: Workspace, host: string, installation: Installation | undefined): void {
  save(installationPath(workspace, host), installation);
}

/** Those of one host, in all folders. */
export function installationsOf(home: string, host: string): Installation[] {
  const names = listFolder(join(home, 'hosts')).filter((name) => name.endsWith(`.${host}`));
  return names.flatMap((name) => readInstallation(join(home, 'hosts', name)) ?? []);
}

/** Whether a host's hooks also run in folders in which they were not set up. */
export function runsEverywhere(home: string, host: Host): boolean {
  return host.everywhere ?? installationsOf(home, host.name).some(({ everywhere }) => everywhere);
}

function readInstallation(path: string): Installation | undefined {
  const text = readText(path);
  return text === undefined ? undefined : (parseAs(Installation, text) ?? {});
}

function save(path: string, value: object | undefined): void {
  if (value) writeFile(path, JSON.stringify(value));
  else removeFile(path);
}

function receiptPath(home: string, real: string): string {
  return join(home, 'hosts', `${sha256(real).slice(0, 32)}.json`);
}

function installationPath({ home, place }: Workspace, host: string): string {
  return join(home, 'hosts', `${place.id}.${host}`);
}
