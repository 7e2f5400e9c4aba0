/** A host's settings belong to the user, and may hold secrets: they keep their bytes, their mode and their links. */
import fs from 'node:fs';
import { dirname } from 'node:path';
import { exactText } from '../base/bytes.ts';
import { MnemaError } from '../base/errors.ts';
import { formatBytes, LIMITS } from '../base/limits.ts';
import { ifPresent, writeFile } from '../disk/atomic-file.ts';
import { realPath } from '../disk/disk-tree.ts';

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
