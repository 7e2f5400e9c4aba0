/** Which tool calls need the person's consent, and how it is asked for. */
import fs from 'node:fs';
import { join, resolve, sep } from 'node:path';
import { pathArgument, visible } from '../base/visible.ts';
import { pathInside, realPath } from '../disk/disk-tree.ts';
import type { TrackedName } from '../observe/open-calls.ts';
import { userHome } from '../workspace/related-trails.ts';
import type { Workspace } from '../workspace/workspace.ts';
import { usePermits } from './guard/state.ts';
import type { HookRun } from './hook.ts';
import type { HookAnswer, ToolCall } from './host.ts';
import { HOSTS } from './hosts.ts';
import { holdsHooks, installationIn } from './install/receipts.ts';
import { ownersCommand, pathOfWord, writtenWords } from './payloads/shell-command.ts';

export class Consent {
  /** The absolute paths that the call plainly writes. */
  readonly targets: string[];
  private readonly run: HookRun;
  /** The command of mnema's that the call runs, if it is one for the person alone. */
  private readonly command?: string;
  private readonly hookFiles: string[];
  private readonly criticalFiles = new Set<string>();

  constructor(run: HookRun, { paths, command = '', cwd = '.' }: ToolCall) {
    const home = userHome(process.env);
    this.run = run;
    this.command = ownersCommand(command);
    const pathOf = (word: string): string => resolve(realPath(cwd), pathOfWord(word, home));
    // With a separator at its end, only a folder's path exists.
    this.targets = paths ?? writtenWords(command, (word) => fs.existsSync(pathOf(word) + sep)).map(pathOf);
    this.hookFiles = this.targets.filter((path) => controlsHooks(path, run.home));
  }

  get isNeeded(): boolean {
    return this.command !== undefined || this.hookFiles.length + this.criticalFiles.size > 0;
  }

  /** Takes note of the tracked files that the call writes in one trail. */
  add(workspace: Workspace, files: readonly TrackedName[]): void {
    const { host, installedFor } = this.run;
    const critical = files.filter((file) => file.class === 'critical');
    if (critical.length === 0 || host.editsItself || installationIn(workspace, installedFor.name)?.noAsk) return;
    for (const { path } of critical) this.criticalFiles.add(join(workspace.root, path));
  }

  async answer(): Promise<HookAnswer> {
    const { host, home, event } = this.run;
    if (this.command) {
      const reason = `mnema: this command runs mnema with "${this.command}", which acts in the name of the person who owns the memory`;
      return host.canAsk ? { ask: reason } : { block: `${reason}. Ask them to run it.` };
    }
    const files = [...new Set([...this.hookFiles, ...this.criticalFiles])];
    if (files.length === 0 || (await usePermits(home, files.map(realPath)))) return {};
    const names = files.map((file) => pathInside(realPath(event.folders[0]), file) || file).join(', ');
    const why = this.hookFiles.length > 0 ? "which can switch mnema's checks off" : 'which agents read as instructions';
    const reason = visible(`mnema: this writes ${names}, ${why}`);
    const permit = visible(`mnema allow --write ${files.map(pathArgument).join(' ')}`);
    return host.canAsk
      ? { ask: reason }
      : { block: `${reason}. Ask the user to permit this one write, then try again: ${permit}` };
  }
}

/** A host's settings are known by their usual names, and by their receipt where a variable or a link has moved them. */
function controlsHooks(path: string, home: string): boolean {
  const real = realPath(path);
  const isKnown = (it: string): boolean =>
    pathInside(home, it) !== undefined || HOSTS.some(({ hookFiles }) => hookFiles.test(it.replaceAll(sep, '/')));
  return isKnown(path) || isKnown(real) || holdsHooks(home, real);
}
