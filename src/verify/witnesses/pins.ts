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
import { type Removal, removedSubject } from './removal.ts';

/** The pins that have changed. The caller saves them once the verdict stands. */
export interface PinUpdate {
  loose?: ReadonlyMap<Pin, string>;
  branches: ReadonlyMap<string, BranchPin>;
}

interface PinsAnswer {
  removals: Removal[];
  update: PinUpdate;
}

function isMissing(trail: JudgedTrail, pin: Pin): boolean {
  const root = pin.slice(pin.indexOf('-') + 1);
  return !trail.holds(root) && !trail.accepted.has(removedSubject(root));
}

function missingAmong(trail: JudgedTrail, pins: ReadonlyMap<Pin, unknown>): Pin[] {
  const missing: Pin[] = [];
  pins.forEach((_, pin) => {
    if (isMissing(trail, pin)) missing.push(pin);
  });
  return missing;
}

interface Compared {
  /** The segments that count and have no pin. */
  unpinned: SoundSegment[];
  missing: Pin[];
}

/** A verification compares the same branch's pins with the same trail twice. */
const compared = new WeakMap<BranchPin['segments'], Compared & { trail: JudgedTrail }>();

/** If as many segments have a pin as there are pins, none is missing, and one pass over a long trail has shown it. */
function compare(trail: JudgedTrail, pins: BranchPin['segments']): Compared {
  const known = compared.get(pins);
  if (known?.trail === trail) return known;
  const unpinned = trail.attested.filter((segment) => !pins.has(pinOf(segment)));
  const missing = trail.attested.length - unpinned.length === pins.size ? [] : missingAmong(trail, pins);
  compared.set(pins, { trail, unpinned, missing });
  return { unpinned, missing };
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
  const onBranch = locations.branch ? pins.ofBranch(locations.branch).segments : new Map<Pin, boolean>();
  if (missingAmong(trail, pins.loose).length === 0 && compare(trail, onBranch).missing.length === 0) return [];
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
  const missing = [...loose.keys()].filter((pin) => isMissing(trail, pin));
  return { removals: missing.map((pin) => removal(pin, 'never-committed')), update };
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
  /** The branch's pins as they were found. */
  private readonly found: BranchPin['segments'];
  /** Those of the branch's pins, found or added, whose segment is missing. */
  private readonly missing = new Set<Pin>();
  private readonly loose: Map<Pin, string>;
  private readonly changed = new Map<string, BranchPin>();

  constructor(trail: JudgedTrail, pins: Pins, git: FolderInGit, memory: ProjectMemory) {
    this.trail = trail;
    this.pins = pins;
    this.memory = memory;
    this.git = git;
    this.locations = git.locations;
    this.branch = git.locations.branch;
    if (this.branch) this.missing = new Set(compare(trail, pins.ofBranch(this.branch).segments).missing);
    this.found = this.branch ? this.pinOfBranch(this.branch).segments : new Map();
    this.loose = new Map(pins.loose);
  }

  private get own(): ReadonlyMap<Pin, boolean> {
    return this.changed.get(this.branch ?? '')?.segments ?? this.found;
  }

  /** What HEAD holds belongs to the branch from now on, and so does a loose segment that the branch once held. */
  pinToBranch(): void {
    const { branch, locations, found, loose } = this;
    if (!branch) return;
    const take = (pin: Pin): void => {
      if (!found.has(pin)) this.setOwn(pin, false);
      loose.delete(pin);
    };
    const stillLoose = [...loose.keys()].filter((pin) => found.has(pin)).flatMap((pin) => this.counting(pin) ?? []);
    for (const segment of [...compare(this.trail, found).unpinned, ...stillLoose])
      if (this.git.committed.has(segment.name)) take(pinOf(segment));
    for (const pin of missingAmong(this.trail, loose).filter((it) => locations.wasOn(branch, it))) {
      take(pin);
      this.missing.add(pin);
    }
    const unpushed: Pin[] = [];
    this.own.forEach((pushed, pin) => {
      if (!pushed) unpushed.push(pin);
    });
    for (const pin of locations.pushedAmong(unpushed, this.missing)) this.setOwn(pin, true);
  }

  missingFromBranch(among: (pushed: boolean) => boolean = () => true): Removal[] {
    return [...this.missing].flatMap((pin) => {
      if (!this.own.has(pin) || !among(this.own.get(pin) === true)) return [];
      if (this.own.get(pin)) return [removal(pin, 'branch-moved')];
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
    return { branches: this.changed, loose: this.loose.size === this.pins.loose.size ? undefined : this.loose };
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

  private pinOfBranch(branch: string): BranchPin {
    const known = this.changed.get(branch);
    if (known) return known;
    const stored = this.pins.ofBranch(branch);
    // Only a missing segment makes it matter whether the branch is still the one that was pinned.
    const matters = branch !== this.branch || this.missing.size > 0;
    if (!matters || !this.locations.isCreatedAnew(branch, stored.tip)) return stored;
    const lapsed: BranchPin = { tip: '', segments: new Map() };
    this.changed.set(branch, lapsed);
    return lapsed;
  }

  /** Undefined takes the pin off the branch. */
  private setOwn(pin: Pin, pushed: boolean | undefined): void {
    const { branch, head = '' } = this.locations;
    if (!branch) return;
    const segments = this.change(branch, head);
    if (pushed === undefined) segments.delete(pin);
    else segments.set(pin, pushed);
  }

  private moveTo(other: BranchTip, pin: Pin): void {
    const segments = this.change(other.branch, other.tip);
    if (!segments.has(pin)) segments.set(pin, false);
  }

  /** The branch's pins, to be changed. The stored ones are copied only now, since most verifications change none. */
  private change(branch: string, tip: string): BranchPin['segments'] {
    const segments = this.changed.get(branch)?.segments ?? new Map(this.pinOfBranch(branch).segments);
    this.changed.set(branch, { tip, segments });
    return segments;
  }
}
