import fs from 'node:fs';
import { basename, dirname, join, resolve } from 'node:path';
import { MnemaError } from '../base/errors.ts';
import { TRAIL } from '../base/layout.ts';
import { pathInside } from '../store/disk-tree.ts';
import { ifPresent } from '../store/files.ts';
import { openWorkspace, realFolder, type Workspace, type WorkspaceOptions } from '../trail/workspace.ts';
import { err, showProgress } from './terminal.ts';

/** Where a command runs, and as whom. */
export class Context {
  /** The current folder, or the one that `-C` names. */
  readonly folder: string;
  readonly options: WorkspaceOptions;

  constructor(folder: string | undefined, actor: string | undefined) {
    this.folder = realFolder(folder ?? '.');
    this.options = { actor, onProgress: showProgress, onWaiting: (why) => err.say('note', why) };
  }

  /** The trail at a folder that the user named, or else the nearest. */
  open(folder = '.'): Workspace {
    return openWorkspace(resolve(this.folder, folder), this.options);
  }

  /** For commands whose operands are files, or else the trail's own folder. No operands give no paths. */
  openWithPaths(operands: readonly string[]): { workspace: Workspace; paths?: string[] } {
    const [first] = operands;
    const isTrail = first !== undefined && fs.existsSync(resolve(this.folder, first, TRAIL));
    const workspace = this.open(isTrail ? first : '.');
    const paths = operands.map((operand) => this.pathIn(workspace, operand));
    return { workspace, paths: paths.length > 0 && !paths.includes('') ? paths : undefined };
  }

  /** A path as the trail names it. Links inside the trail's folder are part of the name; those above it are not. */
  pathIn({ root }: Workspace, operand: string): string {
    const ahead: string[] = [];
    for (let path = resolve(this.folder, operand); ; path = dirname(path)) {
      const inside = pathInside(root, path) ?? pathInside(root, ifPresent(() => fs.realpathSync.native(path)) ?? path);
      if (inside !== undefined) return (pathInside(root, join(root, inside, ...ahead)) ?? inside).normalize('NFC');
      if (path === dirname(path)) {
        throw new MnemaError(
          'usage',
          `${operand} is outside the trail's folder, ${root}`,
          'Name its trail with -C <folder>',
        );
      }
      ahead.unshift(basename(path));
    }
  }
}
