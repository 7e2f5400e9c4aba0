/** Edits to files that are not mnema's own. Each can be undone to the byte, with no record of it elsewhere. */
import fs from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { MnemaError } from '../../base/errors.ts';
import { ifPresent, listFolder, removeFile, writeFile } from '../../disk/atomic-file.ts';
import { packageFile } from '../../workspace/package-files.ts';

export const HOOKS: readonly string[] = ['pre-commit', 'post-commit', 'pre-push'];

/** It holds no path of this machine, and does nothing in a clone without mnema's hooks, so it can be committed. */
export const HOOK_LINE =
  // biome-ignore lint/suspicious/noTemplateCurlyInString: this is shell
  ': "${mnema_dir:=$(git rev-parse --git-common-dir)/mnema}"; [ ! -f "$mnema_dir/hook.sh" ] || . "$mnema_dir/hook.sh"\n';

/** Stands in a file that exists only for mnema's line. */
const CREATED = '# Written by `mnema hooks install`.\n';

/** What must stay first: a byte order mark, `#!`, the line with which husky 8 restarts a hook, YAML's `---`. */
const PREAMBLE = /^(\xef\xbb\xbf)?(#!.*\r?\n)?((.*\n)?\. .*\/husky\.sh.*\n|(\s*#.*\r?\n)*---\s*?\n)?/;

/** One character for each byte, so that a file in any encoding is written back as it was. */
export function readRaw(path: string): string | undefined {
  const isFile = ifPresent(() => fs.statSync(path).isFile());
  return isFile ? fs.readFileSync(path, 'latin1') : undefined;
}

export function writeRaw(path: string, text: string, newMode = 0o666): void {
  const stats = fs.lstatSync(path, { throwIfNoEntry: false });
  if (stats && !stats.isFile())
    throw new MnemaError('bad-input', `${path} is not a regular file`, 'Make it one, then run: mnema hooks install');
  fs.mkdirSync(dirname(path), { recursive: true });
  writeFile(path, Buffer.from(text, 'latin1'), { durable: false, mode: newMode });
  if (stats) fs.chmodSync(path, stats.mode);
}

export function isExecutable(path: string): boolean {
  const mode = ifPresent(() => fs.statSync(path).mode);
  return mode !== undefined && (process.platform === 'win32' || (mode & 0o100) !== 0);
}

/** A script that `addLine` can add to without changing what it does. */
export function isShellScript(path: string): boolean {
  const shell = /^#!.*[/ ](ba|da)?sh( .*)?\n/.test(readRaw(path) ?? '');
  return shell && isExecutable(path) && fs.lstatSync(path).isFile();
}

export function hasLine(path: string, line: string): boolean {
  return readRaw(path)?.includes(line.trimEnd()) ?? false;
}

/** Returns whether the file had to be changed. */
export function addLine(path: string, line: string): boolean {
  if (hasLine(path, line)) return false;
  writeRaw(
    path,
    (readRaw(path) ?? CREATED).replace(PREAMBLE, (preamble) => preamble + line),
  );
  return true;
}

export function removeLine(path: string, line: string): void {
  const text = readRaw(path);
  if (!text?.includes(line)) return;
  const rest = text.replace(line, '');
  if (rest === CREATED) removeFile(path);
  else writeRaw(path, rest);
}

function shim(): string {
  return fs.readFileSync(packageFile('hooks/shim.sh'), 'latin1');
}

/**
 * Where a hook goes when the shim takes its place. Hooks find things by their own path, so it keeps
 * its name and its depth, and has links to its former neighbours beside it.
 */
function placeBefore(path: string): string {
  return join(dirname(path), '../hooks-before-mnema', basename(path).replace(/\.\w+$/, ''));
}

/** Puts a shell script that has mnema's line at `path`. It runs the hook that was there, in whatever language. */
export function addShim(path: string): void {
  if (fs.lstatSync(path, { throwIfNoEntry: false })) {
    const before = placeBefore(path);
    if (fs.lstatSync(dirname(before), { throwIfNoEntry: false })?.isDirectory() !== true) fs.mkdirSync(dirname(before));
    // Some program wrote over an earlier shim, and so meant to replace the hook behind it.
    ifPresent(() => fs.renameSync(before, `${before}.replaced`));
    fs.renameSync(path, before);
    for (const [link, target] of neighbours(path))
      if (!fs.existsSync(link)) ifPresent(() => fs.symlinkSync(target, link));
  }
  writeRaw(path, shim(), 0o777);
}

/** Takes mnema out of a hook, whether it is a shim or only has the line. */
export function removeFromHook(path: string): void {
  if (readRaw(path) !== shim()) {
    removeLine(path, HOOK_LINE);
    return;
  }
  const before = placeBefore(path);
  removeFile(path);
  ifPresent(() => fs.renameSync(before, path));
  const left = listFolder(dirname(before)).map((name) => join(dirname(before), name));
  if (left.every((it) => !HOOKS.includes(basename(it)) && fs.lstatSync(it).isSymbolicLink()))
    fs.rmSync(dirname(before), { recursive: true, force: true });
}

function neighbours(path: string): [link: string, target: string][] {
  // Making a link takes a privilege on Windows.
  const names = process.platform === 'win32' ? [] : listFolder(dirname(path));
  return names
    .filter((name) => !HOOKS.includes(name) && !name.endsWith('.sample'))
    .map((name) => [join(dirname(placeBefore(path)), name), join('..', basename(dirname(path)), name)]);
}
