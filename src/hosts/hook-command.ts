/** The command that a host's settings name. It runs this installation of mnema, whatever the host's PATH and environment. */
import { shellWord } from '../base/visible.ts';
import { packageFile } from '../workspace/package-files.ts';

export function hookCommand(host: string, home: string, folders: readonly string[]): string[] {
  return [process.execPath, packageFile('dist/cli/mnema.cjs'), 'hook', host, '--home', home, ...folders];
}

export function commandLine(words: readonly string[]): string {
  return words.map(shellWord).join(' ');
}

/** Also one from an installation at another path. */
export function isHookCommand(command: unknown, host: string): boolean {
  return typeof command === 'string' && new RegExp(String.raw`mnema(\.cjs)?'? hook ${host}( |$)`).test(command);
}
