/** Whether an anchor speaks of this checkout, and what it means that its heads are not here. */
import type { Position } from '../anchor/statement.ts';
import { segmentPath } from '../base/layout.ts';
import { Branches, type Tips } from '../git/branches.ts';
import { isOutage } from '../git/network.ts';
import { existsInFolder } from '../store/folder.ts';
import { pinned } from '../store/pins.ts';
import { Whereabouts } from './pins-witness.ts';
import type { Workspace } from './workspace.ts';

/** `elsewhere` is no finding: the heads belong to another branch. */
export type Absence = 'elsewhere' | 'mismatch' | { behind: string } | { unreachable: string };

export class Checkout {
  private readonly git?: { branches: Branches; whereabouts: Whereabouts };
  private readonly folder?: string;
  private readonly answers = new Map<string, Promise<Tips>>();

  /** `commit` is the one that is verified, if not the working folder. */
  constructor({ repository, env, root }: Workspace, commit?: string) {
    this.folder = commit === undefined ? root : undefined;
    this.git = repository && {
      branches: new Branches(repository, env, commit),
      whereabouts: new Whereabouts(repository),
    };
  }

  /** Whether it was made on this branch, or on the default one, from which every branch comes. */
  concerns(position: Position): boolean {
    return position.default || this.isOwn(position, []);
  }

  /** For a head that the trail lacked when it was read: whether a writer has sealed it here since. */
  hasGained(head: string): boolean {
    return this.folder !== undefined && existsInFolder(this.folder, segmentPath(pinned(head).name));
  }

  /** `missing` are the position's heads that the trail lacks. The remote is asked only if nothing here explains them. */
  async explain(position: Position, missing: readonly string[]): Promise<Absence> {
    const own = this.isOwn(position, missing);
    if (!own && !position.default) return 'elsewhere';
    if (!this.git) return 'mismatch';
    const { branches } = this.git;
    const names = missing.map((head) => pinned(head).name);
    if (!position.pushed && this.movedAside(position, missing)) return 'elsewhere';
    const isDefault = (name: string | undefined): boolean => name !== undefined && branches.names().includes(name);
    if (!own && !isDefault(branches.defaultName()) && this.livesOn(position, names)) return 'elsewhere';

    try {
      const { tips, defaultName } = await this.askRemote(own ? branches.names() : [position.branch ?? '']);
      const candidates = own ? branches.names() : [position.branch, defaultName];
      const holder = candidates.find((name) => name && branches.holds(tips.get(name), names));
      if (!holder) return 'mismatch';
      // Whichever branch is the default now must have what was anchored on the default one.
      return own || isDefault(defaultName) ? { behind: holder } : 'elsewhere';
    } catch (error) {
      if (!isOutage(error)) throw error;
      return { unreachable: error.message };
    }
  }

  /** A branch that was renamed answers for what it held under its former name. */
  private isOwn({ branch, birth }: Position, missing: readonly string[]): boolean {
    if (!this.git || branch === null) return false;
    const { branches, whereabouts } = this.git;
    if (birth !== undefined) return birth === branches.birth();
    if (branches.names().includes(branch)) return true;
    const wasHere = (head: string): boolean => whereabouts.wasOn(`refs/heads/${branches.current}`, head);
    return branches.formerNames().includes(branch) && missing.some(wasHere);
  }

  /** As for pins: what was never pushed may have moved to another branch, or into a stash. */
  private movedAside({ branch }: Position, missing: readonly string[]): boolean {
    if (!this.git) return false;
    const { branches, whereabouts } = this.git;
    const others = [...branches.tracked()].filter(([name]) => name !== branch && !branches.names().includes(name));
    return missing.every(
      (head) =>
        whereabouts.otherTipWith(head) ||
        whereabouts.isStashed(head) ||
        others.some(([, tip]) => branches.holds(tip, [pinned(head).name])),
    );
  }

  /** Heads that were not pushed can lie uncommitted in another working folder, so there the branch's name is enough. */
  private livesOn({ branch, pushed }: Position, names: readonly string[]): boolean {
    const branches = this.git?.branches;
    if (!branches || branch === null) return false;
    return pushed ? branches.holds(branches.tracked().get(branch), names) : branches.exists(branch);
  }

  private askRemote(wanted: readonly string[]): Promise<Tips> {
    const key = wanted.join(' ');
    const answer =
      this.answers.get(key) ?? this.git?.branches.askRemote(wanted) ?? Promise.resolve({ tips: new Map() });
    this.answers.set(key, answer);
    return answer;
  }
}
