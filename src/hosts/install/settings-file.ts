/** A host's settings belong to the user, and may hold secrets: they keep their bytes, their mode and their links. */

import fs from 'node:fs';
import { dirname } from 'node:path';
import { exactText } from '../../base/bytes.ts';
import { MnemaError } from '../../base/errors.ts';
import { formatBytes, LIMITS } from '../../base/limits.ts';
import { ifPresent, writeFile } from '../../disk/atomic-file.ts';
import { realPath } from '../../disk/disk-tree.ts';
import { JsonSettings } from '../../disk/json-settings.ts';
import type { Words } from '../../findings/finding.ts';

const BOM = '\ufeff';

/** Undefined if there is no such file. */
export function readSettings(path: string): string | undefined {
  const stats = ifPresent(() => fs.statSync(path));
  if (!stats) return undefined;
  const text = stats.isFile() && stats.size <= LIMITS.hostSettingsBytes ? exactText(fs.readFileSync(path)) : undefined;
  if (text !== undefined) return text;
  const problem = `${path} must be a regular file of UTF-8 text, of at most ${formatBytes(LIMITS.hostSettingsBytes)}`;
  throw new MnemaError('bad-input', problem, 'Save it as UTF-8, then run this again');
}

export function withoutMark(text: string): string {
  return text.startsWith(BOM) ? text.slice(1) : text;
}

/** Keeps a byte order mark out of the editor's way. */
export function edited(text: string, edit: (text: string) => string): string {
  return (text.startsWith(BOM) ? BOM : '') + edit(withoutMark(text));
}

export function writeSettings(path: string, text: string): void {
  const file = realPath(path);
  const mode = ifPresent(() => fs.statSync(file).mode);
  fs.mkdirSync(dirname(file), { recursive: true });
  writeFile(file, text);
  if (mode !== undefined) fs.chmodSync(file, mode);
}

/** A value in a JSON settings file; undefined if there is none, or no such file. */
export function settingIn(file: string, path: readonly string[]): unknown {
  return new JsonSettings(file, withoutMark(readSettings(file) ?? '')).get(path);
}

/** Names the first of these files in which a setting has the value that switches the host's hooks off. */
export function switchedOff(
  host: string,
  files: readonly string[],
  path: readonly string[],
  off: unknown = true,
): Words | undefined {
  const file = files.find((it) => settingIn(it, path) === off);
  if (file === undefined) return undefined;
  return {
    message: `${host} does not run mnema's hooks: ${file} sets ${path.join('.')}`,
    remedy: 'Remove that setting',
  };
}
