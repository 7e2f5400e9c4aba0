/**
 * Finds other programs. Given a bare name, Windows looks in the current folder first, and so does any system whose
 * PATH has `.` or an empty entry. That folder can be a stranger's clone.
 */
import fs from 'node:fs';
import { homedir } from 'node:os';
import { delimiter, isAbsolute, join, resolve } from 'node:path';
import { systemCode } from '../base/errors.ts';
import { TRAIL } from '../base/layout.ts';
import { pathInside } from './disk-tree.ts';
import { foldersUpFrom } from './folders-up.ts';

const ON_WINDOWS = process.platform === 'win32';
/** Where programs are looked for when there is no PATH. It is never empty, which would mean the current folder. */
const SYSTEM_FOLDERS = ON_WINDOWS ? ['C:\\Windows\\System32'] : ['/usr/bin', '/bin'];

/** What Windows starts without a shell. */
const BINARIES = ['.com', '.exe'];
/** What it starts through cmd.exe as well. */
export const BINARIES_AND_SCRIPTS: readonly string[] = [...BINARIES, '.bat', '.cmd'];

const realFolders = new Map<string, string | undefined>();

/**
 * The environment for a program that is started on behalf of the `judged` folders. Its PATH has no relative entry, and
 * none inside the checkouts that hold those folders, so what the program starts in its turn is not theirs either.
 */
export function withSafePath(env: NodeJS.ProcessEnv, judged: readonly string[]): NodeJS.ProcessEnv {
  const checkouts = [...new Set(judged)].flatMap((folder) => checkoutOf(resolve(folder)) ?? []);
  const isInCheckout = (path: string): boolean => checkouts.some((top) => pathInside(top, path) !== undefined);
  const spellings = (folder: string): string[] => [...new Set([folder, realFolder(folder) ?? folder])];
  const kept = pathFolders(env).filter((folder) => isAbsolute(folder) && !spellings(folder).some(isInCheckout));
  return {
    ...Object.fromEntries(Object.entries(env).filter(([name]) => !isPathVariable(name))),
    PATH: (kept.length > 0 ? kept : SYSTEM_FOLDERS).join(delimiter),
    // This keeps cmd.exe and `CreateProcess` out of the current folder.
    ...(ON_WINDOWS && { NoDefaultCurrentDirectoryInExePath: '1' }),
  };
}

/** The absolute path of a program, in an environment from `withSafePath`. `endings` count on Windows alone. */
export function findProgram(
  name: string,
  env: NodeJS.ProcessEnv,
  endings: readonly string[] = BINARIES,
): string | undefined {
  const isWhole = !ON_WINDOWS || endings.some((ending) => name.toLowerCase().endsWith(ending));
  const names = isWhole ? [name] : endings.map((ending) => name + ending);
  return pathFolders(env)
    .flatMap((folder) => names.map((it) => join(folder, it)))
    .find(isProgram);
}

function isPathVariable(name: string): boolean {
  return (ON_WINDOWS ? name.toUpperCase() : name) === 'PATH';
}

function pathFolders(env: NodeJS.ProcessEnv): string[] {
  const path = env[Object.keys(env).findLast(isPathVariable) ?? 'PATH'] ?? '';
  return (ON_WINDOWS ? path.replaceAll('"', '') : path).split(delimiter);
}

/**
 * The outermost repository or trail around a folder, since a submodule comes from whoever made the repository around it.
 * The user's home and the folders above it are no checkout, even under git: the user's own programs lie there.
 */
function checkoutOf(folder: string): string | undefined {
  const home = realFolder(homedir()) ?? homedir();
  return foldersUpFrom(realFolder(folder) ?? folder).findLast(
    (top) => pathInside(top, home) === undefined && ['.git', TRAIL].some((name) => fs.existsSync(join(top, name))),
  );
}

function realFolder(path: string): string | undefined {
  if (!realFolders.has(path))
    realFolders.set(path, fs.existsSync(path) ? unlessRefused(() => fs.realpathSync.native(path)) : undefined);
  return realFolders.get(path);
}

function isProgram(path: string): boolean {
  const isRunnable = (): boolean => {
    fs.accessSync(path, fs.constants.X_OK);
    return fs.statSync(path).isFile();
  };
  return fs.existsSync(path) && unlessRefused(isRunnable) === true;
}

/** A PATH may name folders that are on a lost drive or closed to this user. They are passed over, as a shell does. */
function unlessRefused<Value>(ask: () => Value): Value | undefined {
  try {
    return ask();
  } catch (error) {
    if (!systemCode(error)) throw error;
    return undefined;
  }
}
