/** How the versions of a file descend from each other, through merges and under each of its names. */
import { eventId } from '../../chain/event.ts';
import type { FileChange } from '../../chain/write-data.ts';
import type { LineEdit } from '../../chain/write-details.ts';
import type { Reaches } from '../../memory/history.ts';

/** A logged write or a signature, as far as descent goes. */
export interface LineageChange extends FileChange {
  /** The event's `mac`. */
  id: string;
  /** Set for a signature: the ids of those that it supersedes. */
  replaces?: readonly string[];
  /** The lines that it touched in the version `from`, if its event says so. */
  edits?: { from: string | null; lines: readonly LineEdit[] };
  /** It put an earlier version back. */
  restores?: boolean;
  /** A stash held the version that it went on from, and may bring its lines back. */
  stashed?: boolean;
  /** The short ids of the changes that it took out. */
  undoes?: readonly string[];
  /** It made the file out of another, which went. */
  renamedFrom?: { path: string; version: string };
  /** The root of its segment; undefined if it is pending or local. */
  root?: string;
}

export interface Generation<Cause> {
  /** Greater than that of each parent. */
  order: number;
  path: string;
  version: string | null;
  /** Undefined for a version that came about with no event. */
  cause?: Cause;
  /** The likeliest source of its lines comes first. */
  parents: Generation<Cause>[];
  /** The parent that its cause changed. For a write, that is what the file was just before. */
  previous?: Generation<Cause>;
  /** Those whose changes its cause took out. */
  undone: Generation<Cause>[];
}

export class Lineage<Cause extends LineageChange> {
  /** In order. */
  readonly generations: Generation<Cause>[] = [];
  private readonly byId = new Map<string, Generation<Cause>>();
  private readonly byVersion = new Map<string, Generation<Cause>>();
  /** Those that nothing under the same name descends from yet, oldest first. */
  private readonly heads = new Set<Generation<Cause>>();

  private readonly stashed: Generation<Cause>[] = [];

  /** `changes` are in seal order. */
  constructor(changes: readonly Cause[], reaches: Reaches) {
    for (const change of changes) {
      const { path, before, after, replaces, restores, undoes = [], renamedFrom } = change;
      const restored = restores ? this.byVersion.get(`${path}\0${after}`) : undefined;
      const own = replaces ? this.signedFrom(change, reaches) : [this.at(path, before)];
      // A signature that follows a logged rename has its lines from that write.
      const renamed =
        renamedFrom && own.every(({ version }) => version === null) && this.at(renamedFrom.path, renamedFrom.version);
      const undone = undoes.flatMap((id) => this.of(id) ?? []);
      const generation = this.add(
        path,
        after,
        [restored, renamed, ...own, ...undone.map(({ previous }) => previous)].flatMap((it) => it || []),
        change,
      );
      Object.assign(generation, { previous: own[0], undone });
      if (change.stashed) this.stashed.unshift(...own);
      this.byId.set(eventId({ mac: change.id }), generation);
    }
  }

  /** `id` is an event's `mac`, or its short id. */
  of(id: string): Generation<Cause> | undefined {
    return this.byId.get(eventId({ mac: id }));
  }

  /** The latest generation at this version. One that no event led to descends from all that is latest, and from what was stashed. */
  at(path: string, version: string | null): Generation<Cause> {
    // A file's absence says nothing of which absence it is.
    const known =
      version === null
        ? this.headsOf(path).find((it) => it.version === null)
        : this.byVersion.get(`${path}\0${version}`);
    if (known) return known;
    const stashed = version === null ? [] : this.stashed.filter((it) => it.path === path);
    return this.add(path, version, [...this.headsOf(path), ...stashed]);
  }

  /** Newest first. */
  private headsOf(path: string): Generation<Cause>[] {
    return [...this.heads].filter((head) => head.path === path).reverse();
  }

  /** A signature follows the writes that were sealed before it on its own branch, and the signatures that it replaces. */
  private signedFrom(
    { path, root, after, replaces = [], edits }: LineageChange,
    reaches: Reaches,
  ): Generation<Cause>[] {
    const writes = this.headsOf(path).filter(
      ({ cause }) => !cause?.replaces && (!root || !cause?.root || reaches(root, cause.root)),
    );
    const parents = [...writes, ...replaces.flatMap((id) => this.of(id) ?? [])];
    const rank = ({ version }: Generation<Cause>): number => (version === after ? 2 : version === edits?.from ? 1 : 0);
    return parents.length > 0 ? parents.sort((a, b) => rank(b) - rank(a)) : [this.add(path, null, [])];
  }

  private add(path: string, version: string | null, parents: Generation<Cause>[], cause?: Cause): Generation<Cause> {
    const generation = { order: this.generations.length, path, version, cause, parents, undone: [] };
    this.generations.push(generation);
    for (const parent of parents) if (parent.path === path) this.heads.delete(parent);
    this.heads.add(generation);
    this.byVersion.set(`${path}\0${version}`, generation);
    return generation;
  }
}

/** The lines that changed from a parent to its child, if that is known without their content. */
export function statedEdits(
  parent: Generation<LineageChange>,
  child: Generation<LineageChange>,
): readonly LineEdit[] | undefined {
  if (parent.version === child.version) return [];
  return child.cause?.edits?.from === parent.version ? child.cause.edits.lines : undefined;
}

/**
 * For each line that an undo brought back, where it stood in `parent`. Undefined unless the positions tell:
 * the change that followed `parent` is the only one of those undone that removed lines, and all of them came back.
 */
export function positionsBroughtBack(
  parent: Generation<LineageChange>,
  { cause, undone }: Generation<LineageChange>,
): Map<number, number | undefined> | undefined {
  const [removing, another] = undone.filter((it) => it.cause?.edits?.lines.some(([, removed]) => removed > 0) ?? true);
  if (!cause?.edits || another || removing?.previous !== parent) return undefined;
  const range = (start: number, length: number): number[] => Array.from({ length }, (_, offset) => start + offset);
  const went = (statedEdits(parent, removing) ?? []).flatMap(([at, removed]) => range(at, removed));
  let grown = 0;
  const came = cause.edits.lines.flatMap(([at, removed, added]) => {
    grown += added - removed;
    return range(at + grown - added + removed, added);
  });
  return came.length === went.length ? new Map(came.map((position, index) => [position, went[index]])) : undefined;
}
