/** The pins witness: a segment that this machine has seen in a folder, or on a branch, must still be there. */

import type { Pin } from '../../chain/pin.ts';
import { pinned, pinOf } from '../../chain/pin.ts';
import type { Cause } from '../../findings/finding.ts';
import type {
  BranchPin,
  BranchTip,
  FolderInGit,
  Pins,
  ProjectMemory,
  SegmentLocations,
  WorkingFolder,
} from '../evidence.ts';
import type { SoundSegment } from '../segment.ts';
import type { JudgedTrail } from '../trail.ts';
import { BranchDraft } from './branch-draft.ts';
import { comparePins, missingAmong } from './compare-pins.ts';
import type { Removal } from './removal.ts';

/** The pins that have changed. The caller saves them once the verdict stands. */
export interface PinUpdate {
  loose?: ReadonlyMap<Pin, string>;
  branches: ReadonlyMap<string, BranchPin>;
}

interface PinsAnswer {
  removals: Removal[];
  update: PinUpdate;
}

function noPins(): BranchPin {
  return { tip: '', pushed: [], unpushed: [] };
}

function removal(pin: Pin, cause: Cause): Removal {
  return { ...pinned(pin), witness: 'pins', cause };
}

/**
 * The missing segments that were this machine's to throw away: those never committed, those never pushed
 * while there is a remote, and those of a branch that is not the default one.
 */
export function thrownAway(trail: JudgedTrail, folder: WorkingFolder, memory: ProjectMemory): Removal[] {
  const { pins, git } = folder;
  if (!git) return [];
  const { locations } = git;
  const onBranch = locations.branch ? pins.ofBranch(locations.branch) : noPins();
  if (missingAmong(trail, pins.loose).length === 0 && comparePins(trail, onBranch).missing.length === 0) return [];
  const review = new PinReview(trail, pins, git, memory);
  review.pinToBranch();
  const mayGo = (pushed: boolean): boolean =>
    locations.isOnDefaultBranch() ? !pushed && locations.hasUpstream() : locations.hasRemote();
  return [...review.missingFromBranch(mayGo), ...review.missingFromFolder()];
}

/** Without git, every segment that was ever verified here is pinned to the folder. */
function askFolderPins(trail: JudgedTrail, { loose, inode }: Pins): PinsAnswer {
  const unpinned = trail.attested.map(pinOf).filter((pin) => !loose.has(pin));
  const update = {
    loose: unpinned.length > 0 ? new Map([...loose, ...unpinned.map((pin) => [pin, inode] as const)]) : undefined,
    branches: new Map(),
  };
  return { removals: missingAmong(trail, loose).map((pin) => removal(pin, 'never-committed')), update };
}

export function askPins(trail: JudgedTrail, folder: WorkingFolder, memory: ProjectMemory): PinsAnswer {
  if (!folder.git) return askFolderPins(trail, folder.pins);
  const review = new PinReview(trail, folder.pins, folder.git, memory);
  review.pinToBranch();
  const removals = [...review.missingFromBranch(), ...review.missingFromFolder()];
  return { removals, update: review.update() };
}

/** Goes through a clone's pins, and moves each to where git now has its segment. */
class PinReview {
  private readonly trail: JudgedTrail;
  private readonly pins: Pins;
  private readonly memory: ProjectMemory;
  private readonly git: FolderInGit;
  private readonly locations: SegmentLocations;
  /** Undefined on a detached HEAD, which has no pin. */
  private readonly branch?: string;
  private readonly own: BranchDraft;
  /** Those of the branch's pins, found or added, whose segment is missing. */
  private readonly missing = new Set<Pin>();
  private readonly loose: Map<Pin, string>;
  private readonly drafts = new Map<string, BranchDraft>();

  constructor(trail: JudgedTrail, pins: Pins, git: FolderInGit, memory: ProjectMemory) {
    this.trail = trail;
    this.pins = pins;
    this.memory = memory;
    this.git = git;
    this.locations = git.locations;
    this.branch = git.locations.branch;
    if (this.branch) this.missing = new Set(comparePins(trail, pins.ofBranch(this.branch)).missing);
    this.own = this.branch ? this.draftOf(this.branch) : new BranchDraft(noPins());
    this.loose = new Map(pins.loose);
  }

  /** What HEAD holds belongs to the branch from now on, and so does a loose segment that the branch once held. */
  pinToBranch(): void {
    const { branch, locations, own, loose, git } = this;
    if (!branch) return;
    for (const segment of comparePins(this.trail, own.found).unpinned)
      if (git.committed.has(segment.name)) this.setOwn(pinOf(segment), false);
    for (const pin of loose.keys()) {
      const segment = this.counting(pin);
      if (segment && git.committed.has(segment.name)) loose.delete(pin);
    }
    for (const pin of missingAmong(this.trail, loose).filter((it) => locations.wasOn(branch, it))) {
      if (own.get(pin) === undefined) this.setOwn(pin, false);
      loose.delete(pin);
      this.missing.add(pin);
    }
    for (const pin of locations.pushedAmong(own.current().unpushed, this.missing)) this.setOwn(pin, true);
  }

  missingFromBranch(among: (pushed: boolean) => boolean = () => true): Removal[] {
    return [...this.missing].flatMap((pin) => {
      const pushed = this.own.get(pin);
      if (pushed === undefined || !among(pushed)) return [];
      if (pushed) return [removal(pin, 'branch-moved')];
      const other = this.locations.otherTipWith(pin);
      if (other) this.moveTo(other, pin);
      else if (this.locations.isStashed(pin)) return [];
      else if (!this.locations.isOnRemoteBranch(pin)) return [removal(pin, 'branch-moved')];
      this.setOwn(pin, undefined);
      return [];
    });
  }

  missingFromFolder(): Removal[] {
    const { locations } = this;
    return missingAmong(this.trail, this.loose).flatMap((pin) => {
      let other = locations.otherTipWith(pin);
      if (!other && locations.isStashed(pin)) return [];
      other ??= locations.otherBranches().find((it) => locations.wasOn(it.branch, pin));
      if (other) this.moveTo(other, pin);
      // What was committed, but on no branch that still exists, was given up with its branch.
      else if (!this.wasCommitted(pin)) return [removal(pin, 'never-committed')];
      this.loose.delete(pin);
      return [];
    });
  }

  update(): PinUpdate {
    const branches = new Map<string, BranchPin>();
    for (const [branch, draft] of this.drafts) if (draft.tip !== undefined) branches.set(branch, draft.current());
    return { branches, loose: this.loose.size === this.pins.loose.size ? undefined : this.loose };
  }

  private counting(pin: Pin): SoundSegment | undefined {
    const segment = this.trail.graph.get(pinned(pin).root);
    return segment && pinOf(segment) === pin ? segment : undefined;
  }

  /** A worktree or a clone that was made anew at its path has lost HEAD's reflog: there, git's objects have to tell. */
  private wasCommitted(pin: Pin): boolean {
    if (this.locations.wasOn('HEAD', pin)) return true;
    const copy = this.loose.get(pin) === this.pins.inode ? undefined : this.memory.ownCopy(pinned(pin).name);
    return !!copy && this.locations.hasObject(copy.attestation);
  }

  private draftOf(branch: string): BranchDraft {
    const known = this.drafts.get(branch);
    if (known) return known;
    const stored = this.pins.ofBranch(branch);
    // Only a missing segment makes it matter whether the branch is still the one that was pinned.
    const matters = branch !== this.branch || this.missing.size > 0;
    const hasLapsed = matters && this.locations.isCreatedAnew(branch, stored.tip);
    const draft = new BranchDraft(hasLapsed ? noPins() : stored);
    if (hasLapsed) draft.tip = '';
    this.drafts.set(branch, draft);
    return draft;
  }

  private setOwn(pin: Pin, pushed: boolean | undefined): void {
    if (this.branch) this.own.set(pin, pushed, this.locations.head ?? '');
  }

  private moveTo({ branch, tip }: BranchTip, pin: Pin): void {
    const draft = this.draftOf(branch);
    draft.set(pin, draft.get(pin) ?? false, tip);
  }
}
