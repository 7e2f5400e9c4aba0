/** The pins witness: a segment that this machine has seen in a folder, or on a branch, must still be there. */
import { once } from '../base/collections.ts';
import { isDefaultBranch, localBranches, reflog, segmentsAt, segmentsInAny } from '../git/history.ts';
import type { Repository } from '../git/repository.ts';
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
  const before = store.read();
  const pins = new Set([...before, ...trail.attested.map(pinOf)]);
  if (pins.size > before.size) ifWritable(() => store.save(pins));
  return [...pins].filter((pin) => isMissing(trail, pin)).map((pin) => removal(pin, 'never-committed'));
}

export interface ClonePins {
  repository: Repository;
  loose: LoosePins;
  branches: BranchPins;
  /** The names of the segments in HEAD. */
  committed: ReadonlySet<string>;
}

export function askClonePins(trail: JudgedTrail, clone: ClonePins): Removal[] {
  const { repository, committed } = clone;
  const { branch, head = '' } = repository.state();
  const whereabouts = new Whereabouts(repository);
  const loose = clone.loose.read();
  const looseCount = loose.size;

  const changed = new Map<string, BranchPin>();
  const pinOfBranch = (name: string): BranchPin => {
    const pin = changed.get(name) ?? clone.branches.read(name);
    // Only a missing segment makes it matter whether the branch is still the one that was pinned.
    const matters = name !== branch || [...pin.segments.keys()].some((it) => isMissing(trail, it));
    if (changed.has(name) || !matters || !whereabouts.isCreatedAnew(name, pin.tip)) return pin;
    changed.set(name, { tip: '', segments: new Map() });
    return pinOfBranch(name);
  };
  const moveTo = (other: { branch: string; tip: string }, pin: Pin): void => {
    const { segments } = pinOfBranch(other.branch);
    if (!segments.has(pin)) segments.set(pin, false);
    changed.set(other.branch, { tip: other.tip, segments });
  };

  const own: BranchPin = branch ? pinOfBranch(branch) : { tip: '', segments: new Map() };
  const setOwn = (pin: Pin, pushed: boolean | undefined): void => {
    if (!branch || own.segments.get(pin) === pushed) return;
    if (pushed === undefined) own.segments.delete(pin);
    else own.segments.set(pin, pushed);
    changed.set(branch, { tip: head, segments: own.segments });
  };

  // What HEAD holds belongs to the branch from now on, and so does a loose segment that the branch once held.
  const present = trail.attested.filter(({ name }) => committed.has(name)).map(pinOf);
  const formerly = [...loose].filter((pin) => branch && isMissing(trail, pin) && whereabouts.wasOn(branch, pin));
  for (const pin of branch ? [...present, ...formerly] : []) {
    setOwn(pin, own.segments.get(pin) ?? false);
    loose.delete(pin);
  }
  for (const [pin, pushed] of own.segments) if (!pushed && whereabouts.isPushed(pin)) setOwn(pin, true);

  const removals: Removal[] = [];
  for (const [pin, pushed] of [...own.segments].filter(([it]) => isMissing(trail, it))) {
    const other = pushed ? undefined : whereabouts.otherTipWith(pin);
    if (other) {
      moveTo(other, pin);
      setOwn(pin, undefined);
    } else if (pushed || !whereabouts.isStashed(pin)) removals.push(removal(pin, 'branch-moved'));
  }
  for (const pin of [...loose].filter((it) => isMissing(trail, it))) {
    let other = whereabouts.otherTipWith(pin);
    if (!other && whereabouts.isStashed(pin)) continue;
    other ??= whereabouts.otherBranches().find((it) => whereabouts.wasOn(it.branch, pin));
    if (other) moveTo(other, pin);
    // What was committed, but on no branch that still exists, was given up with its branch.
    if (other || whereabouts.wasOn('HEAD', pin)) loose.delete(pin);
    else removals.push(removal(pin, 'never-committed'));
  }

  ifWritable(() => {
    for (const [name, pin] of changed) clone.branches.save(name, pin);
    if (loose.size !== looseCount) clone.loose.save(loose);
  });
  return removals;
}

/** Where git has a segment. Each question costs processes, so it is asked once, and only when it comes up. */
class Whereabouts {
  private readonly repository: Repository;
  private readonly answers = new Map<string, Set<string>>();

  constructor(repository: Repository) {
    this.repository = repository;
  }

  readonly otherBranches: () => { branch: string; tip: string }[] = once(() =>
    localBranches(this.repository).filter(({ branch }) => branch !== this.repository.state().branch),
  );

  isPushed(pin: Pin): boolean {
    return this.has('upstream', pin, () => {
      const upstream = this.repository.upstreamOf(this.repository.state().branch ?? '');
      return upstream ? segmentsAt(this.repository, upstream) : new Set();
    });
  }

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
