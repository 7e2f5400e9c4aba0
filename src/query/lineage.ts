/** How the versions of one file descend from each other. */
import type { Reaches } from '../memory/history.ts';

/** A logged write or a signature, as far as descent goes. */
export interface LineageChange {
  /** The event's `mac`. */
  id: string;
  before: string | null;
  after: string | null;
  /** Set for a signature: the ids of those that it supersedes. */
  replaces?: readonly string[];
  /** It put an earlier version back. */
  restores?: boolean;
  /** The root of its segment; undefined if it is pending or local. */
  root?: string;
}

export interface Generation<Cause> {
  /** Greater than that of each parent. */
  order: number;
  version: string | null;
  /** Undefined for a version that came about with no event. */
  cause?: Cause;
  /** The likeliest source of its lines comes first. */
  parents: Generation<Cause>[];
}

export class Lineage<Cause extends LineageChange> {
  private readonly byId = new Map<string, Generation<Cause>>();
  private readonly byVersion = new Map<string | null, Generation<Cause>>();
  /** Those that nothing descends from yet, oldest first. */
  private readonly heads = new Set<Generation<Cause>>();
  private count = 0;

  /** `changes` are in seal order. */
  constructor(changes: readonly Cause[], reaches: Reaches) {
    for (const change of changes) {
      const parents = change.replaces ? this.signedFrom(change, reaches) : this.writtenFrom(change);
      this.byId.set(change.id, this.add(change.after, parents, change));
    }
  }

  of(id: string): Generation<Cause> | undefined {
    return this.byId.get(id);
  }

  /** The latest generation at this version. One that no event led to descends from all that is latest. */
  at(version: string | null): Generation<Cause> {
    return this.byVersion.get(version) ?? this.add(version, [...this.heads].reverse());
  }

  private writtenFrom({ before, after, restores }: LineageChange): Generation<Cause>[] {
    const restored = restores ? this.byVersion.get(after) : undefined;
    return [...(restored ? [restored] : []), this.at(before)];
  }

  /** A signature follows the writes that were sealed before it on its own branch, and the signatures that it replaces. */
  private signedFrom({ root, after, replaces = [] }: LineageChange, reaches: Reaches): Generation<Cause>[] {
    const writes = [...this.heads]
      .filter(({ cause }) => !cause?.replaces && (!root || !cause?.root || reaches(root, cause.root)))
      .reverse();
    const parents = [...writes, ...replaces.flatMap((id) => this.byId.get(id) ?? [])];
    return parents.sort((a, b) => Number(b.version === after) - Number(a.version === after));
  }

  private add(version: string | null, parents: Generation<Cause>[], cause?: Cause): Generation<Cause> {
    const generation = { order: this.count++, version, cause, parents };
    for (const parent of parents) this.heads.delete(parent);
    this.heads.add(generation);
    this.byVersion.set(version, generation);
    return generation;
  }
}
