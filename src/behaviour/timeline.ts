/** The tracked files from a good point to today, as a row of changes to one file each. */
import { join, posix } from 'node:path';
import { isSettings } from '../base/layout.ts';
import { childPath, isSafePath } from '../base/tree.ts';
import { pathInside, realPath } from '../disk/disk-tree.ts';
import { underEveryName } from '../memory/every-name.ts';
import type { FileState } from '../memory/state.ts';
import { formatVersion, parseVersion } from '../memory/version.ts';
import type { Revision } from '../query/file-history.ts';
import type { TrailReader } from '../query/trail-reader.ts';
import { sharedVersions } from '../verify/test-outcomes.ts';
import type { Start } from './start.ts';

/** One version of a tracked file, under the name that the trail knows it by. */
export interface TrackedVersion {
  path: string;
  version: string;
  /** Set if it is a link to another tracked file, whose own changes it follows. Any other link stands for its content. */
  link?: string;
}

/** The files at one point, each by the place where it lies: through a link to a folder, one place has several names. */
export type FolderState = Map<string, TrackedVersion>;

export interface TimelineChange {
  place: string;
  path: string;
  from?: TrackedVersion;
  to?: TrackedVersion;
  /** Undefined for a change that no event logged. */
  revision?: Revision;
  /** It only goes back to where another branch began, whose changes follow. */
  rewinds?: boolean;
  /** Set if it brings branches of this file together: the point at which each of them ended. */
  merges?: number[];
}

/** Equal for two versions that an agent could not tell apart. */
export function contentKey(file: TrackedVersion | undefined): string | undefined {
  if (!file) return undefined;
  const { link, version } = file;
  return link === undefined ? formatVersion({ ...parseVersion(version), link: undefined }) : `->${link}`;
}

/** Point 0 is the start, and point `n` follows change `n`. The last point is today. */
export class Timeline {
  readonly changes: TimelineChange[] = [];
  private readonly reader: TrailReader;
  private readonly tracked: ReadonlySet<string>;
  private readonly realFolders = new Map<string, string>();
  private readonly first: FolderState;
  private readonly latest: FolderState;
  /** For each place, the last logged change of each branch that is not merged yet, with the segment that holds it. */
  private readonly branches = new Map<string, { point: number; root?: string }[]>();

  constructor(reader: TrailReader, history: readonly Revision[], start: Start) {
    const { basis } = reader;
    const files = underEveryName(reader.files);
    this.reader = reader;
    const present = files.map(({ path }) => path);
    const logged = [...new Set(history.map(({ path }) => path))].filter((path) => basis.settings.policy.classOf(path));
    // The copy keeps today's trail, and so today's policy and config.
    this.tracked = new Set([...present, ...logged].filter((path) => !isSettings(path)));
    const revisions = history.filter(({ path }) => this.tracked.has(path));
    this.first = this.startingState(files, revisions, start);
    this.latest = new Map(this.first);

    for (const revision of this.ahead(revisions, start)) this.replay(revision);
    const today = new Map(files.filter(({ path }) => this.tracked.has(path)).map((it) => [this.placeOf(it.path), it]));
    for (const [place, { path }] of [...this.latest]) if (!today.has(place)) this.step(path, null);
    for (const [place, { path, version }] of today) {
      const ends = this.branches.get(place)?.map(({ point }) => point) ?? [];
      if (version !== undefined) this.step(path, version, { merges: ends.length > 1 ? ends : undefined });
    }
  }

  at(point: number): FolderState {
    const state = new Map(this.first);
    for (const { place, to } of this.changes.slice(0, point)) put(state, place, to);
    return state;
  }

  /** Every version that some point has. */
  versions(): TrackedVersion[] {
    return [...this.first.values(), ...this.changes.flatMap(({ to }) => to ?? [])];
  }

  private startingState(
    files: readonly FileState[],
    revisions: readonly Revision[],
    { past, shared }: Start,
  ): FolderState {
    const state: FolderState = new Map();
    const set = (path: string, version: string | null): void =>
      put(state, this.placeOf(path), this.fileAt(path, version));
    const inClones = sharedVersions(files, this.reader.basis.folder?.localPaths);
    const own = new Set(files.flatMap(({ path, version }) => (version && !inClones.has(path) ? path : [])));
    for (const { path, version } of files) if (own.has(path) && this.tracked.has(path)) set(path, version ?? null);
    // A file was there from the start if the first that the trail says of it is that a write changed it.
    for (const { path, before } of revisions.toReversed()) if (!shared || own.has(path)) set(path, before);
    for (const revision of revisions) {
      if (past.has(revision) && (!shared || own.has(revision.path))) set(revision.path, revision.after);
    }
    for (const [path, version] of shared ?? []) if (this.tracked.has(path)) set(path, version);
    return state;
  }

  /** Where the start's versions are known exactly, whatever led up to one of them is past too. */
  private ahead(revisions: readonly Revision[], { past, shared }: Start): Revision[] {
    const lastAtStart = new Map<string, number>();
    revisions.forEach(({ path, after }, index) => {
      if (after !== null && after === shared?.get(path)) lastAtStart.set(path, index);
    });
    return revisions.filter((revision, index) => !past.has(revision) && index > (lastAtStart.get(revision.path) ?? -1));
  }

  /** Branches are replayed one after the other. */
  private replay(revision: Revision): void {
    const { path, before, after, event, root } = revision;
    const place = this.placeOf(path);
    if (contentKey(this.fileAt(path, after)) === contentKey(this.latest.get(place))) return;
    const { graph } = this.reader.basis.trail;
    const ends = this.branches.get(place) ?? [];
    const beside = ends.filter((end) => root && end.root && !graph.reaches(root, end.root));
    const followed = ends.filter((end) => !beside.includes(end));
    const merges = followed.length > 1 ? followed.map(({ point }) => point) : undefined;
    const rewinds = beside.length > 0 && beside.at(-1) === ends.at(-1);
    // A write that does not go on from the last version shows a merge, another branch or a change that nothing logged.
    const stepped = (rewinds || event.kind === 'write') && this.step(path, before, { rewinds, merges });
    this.step(path, after, { revision, merges: stepped ? undefined : merges });
    this.branches.set(place, [...beside, { point: this.changes.length, root }]);
  }

  /** False if that changes nothing. */
  private step(
    path: string,
    version: string | null,
    how: Pick<TimelineChange, 'revision' | 'rewinds' | 'merges'> = {},
  ): boolean {
    const place = this.placeOf(path);
    const [from, to] = [this.latest.get(place), this.fileAt(path, version)];
    if (contentKey(from) === contentKey(to)) return false;
    this.changes.push({ place, path, from, to, ...how });
    put(this.latest, place, to);
    return true;
  }

  /** Undefined where there is nothing to read: no file, a link to nothing, or a submodule. */
  private fileAt(path: string, version: string | null): TrackedVersion | undefined {
    if (version === null) return undefined;
    const { digest, link } = parseVersion(version);
    const target = link && !posix.isAbsolute(link) && posix.join(posix.dirname(this.placeOf(path)), link);
    if (target && isSafePath(target) && this.tracked.has(target)) return { path, version, link };
    return digest === undefined ? undefined : { path, version };
  }

  private placeOf(path: string): string {
    const { root } = this.reader.workspace;
    const folder = posix.dirname(path);
    const real = this.realFolders.get(folder) ?? pathInside(root, realPath(join(root, folder))) ?? folder;
    this.realFolders.set(folder, real);
    return childPath(real, posix.basename(path));
  }
}

function put(state: FolderState, place: string, file: TrackedVersion | undefined): void {
  if (file) state.set(place, file);
  else state.delete(place);
}
