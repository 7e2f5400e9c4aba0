/** The pins witness: a segment that this machine has seen in a folder, or on a branch, must still be there. */
import { once } from '../base/collections.ts';
import { isDefaultBranch, localBranches, reflog, segmentsAt, segmentsInAny } from '../git/history.ts';
import { blobId, describeObjects } from '../git/objects.ts';
import type { Repository } from '../git/repository.ts';
import type { SegmentCopies } from '../store/copies.ts';
import { ifWritable } from '../store/files.ts';
import { type BranchPin, type BranchPins, type LoosePins, type Pin, pinned, pinOf } from '../store/pins.ts';
import type { Cause } from '../verify/findings.ts';
import { type Removal, removedSubject } from '../verify/removal.ts';
import type { JudgedTrail } from '../verify/trail.ts';

/** The first entry of a reflog that began with the branch, as opposed to one that was cut by expiry. */
const CREATION = /^(branch: Created from|commit \(initial\)|clone: )|: storing head$/;

function isMissing(trail: JudgedTrail, pin: Pin): boolean {
  return !trail.holds(pin) && !trail.accepted.has(removedSubject(pinned(pin).root));
}

function removal(pin: Pin, cause: Cause): Removal {
  return { ...pinned(pin), witness: 'pins', cause };
}

/** Without git, every segment that was ever verified here is pinned to the folder. */
export function askFolderPins(trail: JudgedTrail, store: LoosePins): Removal[] {
  const pins = store.read();
  const unpinned = trail.attested.map(pinOf).filter((pin) => !pins.has(pin));
  for (const pin of unpinned) pins.set(pin, store.inode);
  if (unpinned.length > 0) ifWritable(() => store.save(pins));
  return [...pins.keys()].filter((pin) => isMissing(trail, pin)).map((pin) => removal(pin, 'never-committed'));
}

export interface ClonePins {
  repository: Repository;
  loose: LoosePins;
  copies: SegmentCopies;
  branches: BranchPins;
  /** The names of the segments in HEAD. */
  committed: ReadonlySet<string>;
}

export function askClonePins(trail: JudgedTrail, clone: ClonePins): Removal[] {
  const review = new Review(trail, clone);
  review.pinToBranch();
  const removals = [...review.missingFromBranch(), ...review.missingFromFolder()];
  ifWritable(() => review.save());
  return removals;
}

/** One look at a clone's pins, which moves each to where git now has its segment. */
class Review {
  private readonly trail: JudgedTrail;
  private readonly clone: ClonePins;
  private readonly whereabouts: Whereabouts;
  /** Undefined on a detached HEAD, which has no pin. */
  private readonly branch?: string;
  private readonly own: BranchPin['segments'];
  private readonly loose: Map<Pin, string>;
  private readonly looseBefore: number;
  private readonly changed = new Map<string, BranchPin>();

  constructor(trail: JudgedTrail, clone: ClonePins) {
    this.trail = trail;
    this.clone = clone;
    this.whereabouts = new Whereabouts(clone.repository);
    this.branch = clone.repository.state().branch;
    this.own = this.branch ? this.pinOfBranch(this.branch).segments : new Map();
    this.loose = clone.loose.read();
    this.looseBefore = this.loose.size;
  }

  /** What HEAD holds belongs to the branch from now on, and so does a loose segment that the branch once held. */
  pinToBranch(): void {
    const { branch, whereabouts, own } = this;
    if (!branch) return;
    const present = this.trail.attested.filter(({ name }) => this.clone.committed.has(name)).map(pinOf);
    const formerly = this.missing(this.loose.keys()).filter((pin) => whereabouts.wasOn(branch, pin));
    for (const pin of [...present, ...formerly]) {
      if (!own.has(pin)) this.setOwn(pin, false);
      this.loose.delete(pin);
    }
    for (const [pin, pushed] of own) {
      if (!pushed && whereabouts.isPushed(pin, isMissing(this.trail, pin))) this.setOwn(pin, true);
    }
  }

  missingFromBranch(): Removal[] {
    return this.missing(this.own.keys()).flatMap((pin) => {
      if (this.own.get(pin)) return [removal(pin, 'branch-moved')];
      const other = this.whereabouts.otherTipWith(pin);
      if (!other) return this.whereabouts.isStashed(pin) ? [] : [removal(pin, 'branch-moved')];
      this.moveTo(other, pin);
      this.setOwn(pin, undefined);
      return [];
    });
  }

  missingFromFolder(): Removal[] {
    const { whereabouts } = this;
    return this.missing(this.loose.keys()).flatMap((pin) => {
      let other = whereabouts.otherTipWith(pin);
      if (!other && whereabouts.isStashed(pin)) return [];
      other ??= whereabouts.otherBranches().find((it) => whereabouts.wasOn(it.branch, pin));
      if (other) this.moveTo(other, pin);
      // What was committed, but on no branch that still exists, was given up with its branch.
      else if (!this.wasCommitted(pin)) return [removal(pin, 'never-committed')];
      this.loose.delete(pin);
      return [];
    });
  }

  /** Branches first: a crash in between leaves a pin in both places, never in neither. */
  save(): void {
    for (const [branch, pin] of this.changed) this.clone.branches.save(branch, pin);
    if (this.loose.size !== this.looseBefore) this.clone.loose.save(this.loose);
  }

  /** A worktree or a clone that was made anew at its path has lost HEAD's reflog: there, git's objects have to tell. */
  private wasCommitted(pin: Pin): boolean {
    if (this.whereabouts.wasOn('HEAD', pin)) return true;
    const { repository, loose, copies } = this.clone;
    const { head } = repository.state();
    const attestation = this.loose.get(pin) === loose.inode ? undefined : copies.attestation(pinned(pin).name);
    return !!head && !!attestation && describeObjects(repository, [blobId(attestation, head)])[0] !== undefined;
  }

  private missing(pins: Iterable<Pin>): Pin[] {
    return [...pins].filter((pin) => isMissing(this.trail, pin));
  }

  private pinOfBranch(branch: string): BranchPin {
    const known = this.changed.get(branch);
    if (known) return known;
    const pin = this.clone.branches.read(branch);
    // Only a missing segment makes it matter whether the branch is still the one that was pinned.
    const matters = branch !== this.branch || this.missing(pin.segments.keys()).length > 0;
    if (!matters || !this.whereabouts.isCreatedAnew(branch, pin.tip)) return pin;
    const lapsed: BranchPin = { tip: '', segments: new Map() };
    this.changed.set(branch, lapsed);
    return lapsed;
  }

  /** Undefined takes the pin off the branch. */
  private setOwn(pin: Pin, pushed: boolean | undefined): void {
    if (pushed === undefined) this.own.delete(pin);
    else this.own.set(pin, pushed);
    const { branch, head = '' } = this.clone.repository.state();
    if (branch) this.changed.set(branch, { tip: head, segments: this.own });
  }

  private moveTo(other: { branch: string; tip: string }, pin: Pin): void {
    const { segments } = this.pinOfBranch(other.branch);
    if (!segments.has(pin)) segments.set(pin, false);
    this.changed.set(other.branch, { tip: other.tip, segments });
  }
}

/** Where git has a segment. Each question costs processes, so it is asked once, and only when it comes up. */
export class Whereabouts {
  private readonly repository: Repository;
  private readonly answers = new Map<string, Set<string>>();

  constructor(repository: Repository) {
    this.repository = repository;
  }

  readonly otherBranches: () => { branch: string; tip: string }[] = once(() =>
    localBranches(this.repository).filter(({ branch }) => branch !== this.repository.state().branch),
  );

  /** With `ever`, the upstream's reflog is asked too: a forced push may have come before any verification. */
  isPushed(pin: Pin, ever: boolean): boolean {
    const upstream = this.upstream();
    if (!upstream) return false;
    return (
      this.has('upstream now', pin, () => segmentsAt(this.repository, upstream)) || (ever && this.wasOn(upstream, pin))
    );
  }

  private readonly upstream: () => string | undefined = once(() =>
    this.repository.upstreamOf(this.repository.state().branch ?? ''),
  );

  otherTipWith(pin: Pin): { branch: string; tip: string } | undefined {
    return this.otherBranches().find(({ tip }) => this.has(tip, pin, () => segmentsAt(this.repository, tip)));
  }

  /** A stash's second parent holds what was staged, and its third what was untracked. */
  isStashed(pin: Pin): boolean {
    return this.has('stash', pin, () => {
      const stashes = reflog(this.repository, 'refs/stash');
      return segmentsInAny(
        this.repository,
        stashes.flatMap(({ commit }) => [commit, `${commit}^2`, `${commit}^3`]),
      );
    });
  }

  wasOn(ref: string, pin: Pin): boolean {
    return this.has(ref, pin, () =>
      segmentsInAny(
        this.repository,
        reflog(this.repository, ref).map(({ commit }) => commit),
      ),
    );
  }

  isCreatedAnew(branch: string, pinnedTip: string): boolean {
    if (pinnedTip === '' || isDefaultBranch(this.repository, branch)) return false;
    const entries = reflog(this.repository, branch);
    return CREATION.test(entries.at(-1)?.message ?? '') && !entries.some(({ commit }) => commit === pinnedTip);
  }

  private has(question: string, pin: Pin, ask: () => Set<string>): boolean {
    const names = this.answers.get(question) ?? ask();
    this.answers.set(question, names);
    return names.has(pinned(pin).name);
  }
}
