/** The command that a host's settings name. It runs this installation of mnema, whatever the host's PATH and environment. */

import { join } from 'node:path';
import { shellWord } from '../../base/visible.ts';
import { readText, writeFile } from '../../disk/atomic-file.ts';
import { realPath } from '../../disk/disk-tree.ts';
import { homeOf } from '../../workspace/find-trail.ts';
import { hookScript, packageFile } from '../../workspace/package-files.ts';
import type { Host, Setup, Site } from '../host.ts';
import { foldersOutsideHome } from './places.ts';

export const ON_WINDOWS: boolean = process.platform === 'win32';

/** The Node and the mnema that are running. */
export function thisProgram(): [node: string, script: string] {
  return [process.execPath, packageFile('dist/cli/mnema.cjs')];
}

function launcherPath(home: string): string {
  return join(home, 'hosts', 'mnema.sh');
}

/**
 * The command that a host's settings are to name. The launcher lets the hooks outlive an upgrade of Node, and keeps
 * their text the same, which matters where a host has the user approve it.
 */
export function hookOf(host: Host, setup: Setup, { env, options }: Site): string[] {
  const home = homeOf(options);
  const outside = foldersOutsideHome(setup.userFiles ?? [], env).map(({ folder }) => folder);
  const folders = new Set([...(setup.named ?? []), ...outside].map(realPath));
  return [
    ...(ON_WINDOWS ? thisProgram() : ['/bin/sh', launcherPath(home)]),
    'hook',
    host.name,
    '--home',
    home,
    ...folders,
  ];
}

export function writeLauncher(home: string): void {
  const [node, script] = thisProgram().map(shellWord);
  const text = `node=${node}\nprogram=${script}\n${hookScript('host.sh')}`;
  if (!ON_WINDOWS && readText(launcherPath(home)) !== text) writeFile(launcherPath(home), text);
}

/** For a POSIX shell, or for a host that splits the line itself. On Windows such a host knows only double quotes. */
export function commandLine(words: readonly string[], onWindows: boolean = ON_WINDOWS): string {
  const quoted = (word: string): string => (onWindows ? `"${word}"` : `'${word.replaceAll("'", "'\\''")}'`);
  return words.map((word) => (shellWord(word) === word ? word : quoted(word))).join(' ');
}

/** PowerShell reads a quoted program as a string unless `&` comes first, and takes curly quotes for straight ones. */
export function powerShellLine(words: readonly string[]): string {
  return `& ${words.map((word) => `'${word.replace(/['‘’‚‛]/g, '$&$&')}'`).join(' ')}`;
}

/** For the shell that hosts use on this system. A hook that `mustRun` blocks when it fails in any way, as when mnema is gone. */
export function shellHook(words: readonly string[], mustRun: boolean, onWindows: boolean = ON_WINDOWS): string {
  if (!onWindows) return commandLine(words, false) + (mustRun ? ' || exit 2' : '');
  return `${powerShellLine(words)}; ${mustRun ? 'if ($LASTEXITCODE -ne 0) { exit 2 }' : 'exit $LASTEXITCODE'}`;
}

/** Whether a host's entry runs mnema's hook, also that of an installation at another path. */
export function isHookEntry(entry: unknown, host: string): boolean {
  return new RegExp(String.raw`mnema(\.cjs|\.sh)?\W{1,5}hook\W{1,5}${host}(?![\w-])`).test(JSON.stringify(entry) ?? '');
}
