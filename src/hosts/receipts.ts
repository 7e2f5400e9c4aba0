import fs from 'node:fs';
import { join } from 'node:path';
import * as v from 'valibot';
import { sha256 } from '#crypto';
import { readState, removeFile, writeFile } from '../disk/atomic-file.ts';
import { realPath } from '../disk/disk-tree.ts';
import type { Workspace } from '../workspace/workspace.ts';
import type { Setup } from './host.ts';

/** What an installation leaves in the machine's home, for the settings file at one path. */
const Receipt = v.object({
  hook: v.array(v.string()),
  /** The digest of the settings as they were left. While they still have it, `original` is what to go back to. */
  installed: v.string(),
  /** Null if there was no file. */
  original: v.nullable(v.string()),
});
type Receipt = v.InferOutput<typeof Receipt>;

export function readReceipt(home: string, setup: Setup): Receipt | undefined {
  return readState(receiptPath(home, setup), Receipt);
}

export function saveReceipt(workspace: Workspace, host: string, setup: Setup, receipt: Receipt): void {
  writeFile(receiptPath(workspace.home, setup), JSON.stringify(receipt));
  writeFile(markPath(workspace, host), '');
}

export function removeReceipt(workspace: Workspace, host: string, setup: Setup): void {
  removeFile(receiptPath(workspace.home, setup));
  removeFile(markPath(workspace, host));
}

export function wasSetUp(workspace: Workspace, host: string): boolean {
  return fs.existsSync(markPath(workspace, host));
}

function receiptPath(home: string, { settings }: Setup): string {
  return join(home, 'hosts', `${sha256(realPath(settings)).slice(0, 32)}.json`);
}

function markPath({ home, place }: Workspace, host: string): string {
  return join(home, 'hosts', `${place.id}.${host}`);
}
