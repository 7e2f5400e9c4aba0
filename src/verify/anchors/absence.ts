/** Whether an anchor speaks of this checkout, and what it means that its heads are not here. */

import { pinned } from '../../chain/pin.ts';
import type { Finding } from '../../findings/finding.ts';
import type { SegmentLocations } from '../evidence.ts';
import type { AnchorsInGit, BranchFacts, Outage, Tips } from './evidence.ts';
import type { Position } from './statement.ts';

/** `elsewhere`: the heads belong to another branch. A finding says what keeps a mismatch from being certain. */
export type Absence = 'elsewhere' | 'mismatch' | Finding;

export interface AnchoredBranch {
  /** Whether the anchor was made on this branch, or on the default one, from which every branch comes. */
  concerns(position: Position): boolean;
  /** `missing` are the position's heads that the trail lacks. */
  explain(position: Position, missing: readonly string[]): Promise<Absence>;
}

const REMOTE = 'the git remote (for anchored events that are not here)';

/** The branch that is verified, or the folder if it has no git. `anchored` are all the project's anchors. */
export function anchoredBranch(git: AnchorsInGit | undefined, anchored: readonly Position[]): AnchoredBranch {
  if (git) return new GitBranch(git, anchored);
  return {
    concerns: (position) => position.default,
    explain: async (position) => (position.default ? 'mismatch' : 'elsewhere'),
  };
}

export function anchoredSubject(root: string): string {
  return `anchor:${root}`;
}

class GitBranch implements AnchoredBranch {
  private readonly git: AnchorsInGit;
  private readonly branches: BranchFacts;
  private readonly locations: SegmentLocations;
  private readonly anchored: readonly Position[];
  private readonly answers = new Map<string, Promise<Tips | Outage>>();

  constructor(git: AnchorsInGit, anchored: readonly Position[]) {
    this.git = git;
    this.branches = git.branches;
    this.locations = git.locations;
    this.anchored = anchored;
  }

  concerns(position: Position): boolean {
    return position.default || this.isOwn(position, []);
  }

  /** The remote is asked only if nothing here explains the missing heads. */
  async explain(position: Position, missing: readonly string[]): Promise<Absence> {
    const own = this.isOwn(position, missing);
    if (!own && !position.default) return 'elsewhere';
    const { branches } = this;
    const names = missing.map((head) => pinned(head).name);
    if (!position.pushed && this.movedAside(position, missing)) return 'elsewhere';
    const isDefault = (name: string | undefined): boolean => name !== undefined && branches.names().includes(name);
    if (!own && !isDefault(branches.defaultName()) && this.isOnItsBranch(position, names)) return 'elsewhere';

    const wanted = own ? branches.names() : [position.branch ?? ''];
    const answer = await this.askRemote(wanted);
    if ('outage' in answer) return { code: 'anchor-unchecked', problem: answer.outage, where: REMOTE, subjects: [] };
    const { tips, defaultName } = answer;
    // A branch that was merged and deleted has left its heads in the default one.
    const holder = [...wanted, defaultName].find((name) => name && branches.holds(tips.get(name), names));
    if (!holder) return this.doubt(position, missing, tips) ?? 'mismatch';
    // Whichever branch is the default now must have what was anchored on the default one.
    return own || isDefault(defaultName) ? { code: 'anchor-behind', where: holder, subjects: [] } : 'elsewhere';
  }

  /** Signs of an honest act that looks just like a cut. Whoever has the keys can fake each, so none gives a pass. */
  private doubt(position: Position, missing: readonly string[], tips: Tips['tips']): Finding | undefined {
    const { branch: where } = position;
    if (where !== null && this.awaitsCommit(position, tips.get(where)))
      return { code: 'anchor-uncommitted', where, subjects: [] };
    if (missing.some((head) => this.wasHere(head))) return undefined;
    if (where === null)
      return { code: 'anchor-unconfirmed', what: 'copy', where: 'anchors', subjects: ['folder:no-git'] };
    if (this.isOfFork(position))
      return { code: 'anchor-unconfirmed', what: 'fork', where, subjects: [`remote:${position.remote}`] };
    if (!position.pushed || position.default || (tips.has(where) && !this.isReused(where))) return undefined;
    const subjects = missing.map((head) => anchoredSubject(pinned(head).root));
    return { code: 'anchor-unconfirmed', what: 'former-branch', where, subjects };
  }

  /** Whether the heads were uncommitted when stamped, and their branch has gained no segment since: on the remote, or in the verified commit. */
  private awaitsCommit({ base }: Position, remoteTip: string | undefined): boolean {
    const tip = this.git.commit ?? (this.branches.remote === undefined ? undefined : remoteTip);
    return tip !== undefined && this.branches.trailId(tip) === base;
  }

  /** Whether the anchor is of a fork. Another address may be a mirror, so both must be anchored, or be remotes of this clone. */
  private isOfFork({ remote }: Position): boolean {
    const here = this.branches.remoteId();
    if (remote === undefined || here === undefined || remote === here) return false;
    return this.branches.remoteIds().includes(remote) || this.anchored.some((other) => other.remote === here);
  }

  /** Whether more than one branch was begun under this name. */
  private isReused(name: string): boolean {
    const births = this.anchored.map(({ branch, pushed, birth }) => (pushed && branch === name ? birth : undefined));
    return new Set([...births, this.branches.ownBirth(name)].filter(Boolean)).size > 1;
  }

  /** Whether the anchor was made on the current branch. One that was renamed answers for what it held under its former name. */
  private isOwn({ branch, pushed, birth }: Position, missing: readonly string[]): boolean {
    if (branch === null) return false;
    const past = this.branches.past(this.branches.current);
    if (!pushed && birth !== undefined) return birth === past?.birth;
    if (this.branches.names().includes(branch)) return true;
    return !!past?.formerNames.includes(branch) && missing.some((head) => this.wasHere(head));
  }

  private wasHere(head: string): boolean {
    const { current } = this.branches;
    return current !== undefined && this.locations.wasOn(`refs/heads/${current}`, head);
  }

  /** Whether each missing head is on another branch or in a stash, where work that was never pushed may move. */
  private movedAside({ branch }: Position, missing: readonly string[]): boolean {
    const { branches, locations } = this;
    const others = [...branches.tracked()].filter(([name]) => name !== branch && !branches.names().includes(name));
    return missing.every(
      (head) =>
        locations.otherTipWith(head) ||
        locations.isStashed(head) ||
        others.some(([, tip]) => branches.holds(tip, [pinned(head).name])),
    );
  }

  /** Whether the anchor's own branch has the heads, or is as it was when they lay uncommitted in another working folder. */
  private isOnItsBranch({ branch, pushed, base }: Position, names: readonly string[]): boolean {
    const { branches } = this;
    if (branch === null) return false;
    const tips = [branches.tracked().get(branch), pushed ? undefined : branches.local().get(branch)];
    return tips.some((tip) => tip !== undefined && (branches.holds(tip, names) || branches.trailId(tip) === base));
  }

  private askRemote(wanted: readonly string[]): Promise<Tips | Outage> {
    const key = wanted.join(' ');
    const answer = this.answers.get(key) ?? this.git.askRemote(wanted);
    this.answers.set(key, answer);
    return answer;
  }
}
