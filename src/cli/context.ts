import fs from 'node:fs';
import { resolve } from 'node:path';
import { emptyPath, MnemaError } from '../base/errors.ts';
import { TRAIL } from '../base/layout.ts';
import { openWorkspace, realFolder, userTrail } from '../workspace/find-trail.ts';
import { Remedies } from '../workspace/remedies.ts';
import { Workspace, type WorkspaceOptions } from '../workspace/workspace.ts';
import { err, setReachTrail, showProgress } from './terminal.ts';

function pointRemediesAt(trail: Pick<Workspace, 'root'>): void {
  const remedies = new Remedies(trail);
  setReachTrail((text) => remedies.remedy(text));
}

/** Where a command runs, and as whom. */
export class Context {
  /** The current folder, or the one that `-C` or `--user` names. */
  readonly folder: string;
  readonly options: WorkspaceOptions;

  constructor({ folder, user, actor, trust }: { folder?: string; user?: boolean; actor?: string; trust?: string }) {
    this.folder = realFolder(user ? userTrail({}) : (folder ?? '.'));
    this.options = { actor, trust, onProgress: showProgress, onWaiting: (why) => err.say('note', why) };
    if (user || folder !== undefined) pointRemediesAt({ root: this.folder });
  }

  /** The trail at a folder that the user named, or else the nearest. */
  open(folder = '.'): Workspace {
    const workspace = openWorkspace(resolve(this.folder, folder), this.options);
    pointRemediesAt(workspace);
    return workspace;
  }

  /** The trail of exactly this folder, which need not have one yet. */
  exactly(folder = '.'): Workspace {
    const workspace = new Workspace(realFolder(resolve(this.folder, folder)), this.options);
    pointRemediesAt(workspace);
    return workspace;
  }

  isTrail(operand: string): boolean {
    return fs.existsSync(resolve(this.folder, operand, TRAIL));
  }

  /** For commands whose operands are files, or else the trail's own folder. No operands give no paths. */
  openWithPaths(operands: readonly string[]): { workspace: Workspace; paths?: string[] } {
    const [first] = operands;
    const workspace = this.open(first !== undefined && this.isTrail(first) ? first : '.');
    const paths = operands.map((operand) => this.pathIn(workspace, operand));
    return { workspace, paths: paths.length > 0 && !paths.includes('') ? paths : undefined };
  }

  /** An operand as the trail names it. */
  pathIn(workspace: Workspace, operand: string): string {
    if (operand.trim() === '') throw emptyPath();
    const path = workspace.pathOf(resolve(this.folder, operand));
    if (path !== undefined) return path;
    throw new MnemaError(
      'usage',
      `${operand} is outside the trail's folder, ${workspace.root}`,
      'Name its trail with -C <folder>',
    );
  }
}
