/** A copy of the working folder whose tracked files can be set to any point. It is copied once. */
import fs from 'node:fs';
import { tmpdir } from 'node:os';
import { basename, join } from 'node:path';
import { systemCode } from '../base/errors.ts';
import { isSettings } from '../base/layout.ts';
import { changeStamp } from '../disk/change-stamp.ts';
import { DiskTree } from '../disk/disk-tree.ts';
import { listTracked } from '../memory/scan.ts';
import { withFolders } from '../memory/selection.ts';
import { parseVersion } from '../memory/version.ts';
import type { TrailReader } from '../query/trail-reader.ts';
import { copyFolder } from './copy-folder.ts';
import { contentKey, type FolderState, type TrackedVersion } from './timeline.ts';

export class ScratchCopy {
  readonly root: string;
  private readonly parent: string;
  private readonly reader: TrailReader;
  /** What each place was last set to, and its stamp then. */
  private readonly placed = new Map<string, { key?: string; stamp: string }>();
  /** What the policy tracks and no point has a version of, such as a submodule. It stays as it was copied. */
  private kept: ReadonlySet<string> = new Set();

  constructor(reader: TrailReader) {
    this.reader = reader;
    this.parent = fs.realpathSync.native(fs.mkdtempSync(join(tmpdir(), 'mnema-bisect-')));
    this.root = join(this.parent, basename(reader.workspace.root) || 'copy');
  }

  /** `today` is the state of the working folder, and `places` are all that any point has. */
  fill(today: FolderState, places: readonly string[]): void {
    copyFolder(this.reader.workspace, this.root, withFolders(places));
    for (const [place, file] of today) {
      // A link that stands for its content is written as a file, so that its target's other versions do not reach it.
      if (file.link !== undefined || parseVersion(file.version).link === undefined) this.note(place, file);
    }
    this.kept = new Set(this.trackedPlaces().filter((place) => !today.has(place)));
  }

  /**
   * Also undoes what the last run did to tracked files. Gives the versions whose content is not on this machine; with
   * any, the copy is not at that point.
   */
  setTo(state: FolderState): TrackedVersion[] {
    const stale = [...state].filter(([place, file]) => !this.holds(place, file));
    const { versions } = this.reader;
    const contents = stale.map(([, it]) => (it.link === undefined ? versions.content(it.path, it.version) : it.link));
    const lacking = stale.flatMap(([, file], index) => (contents[index] === undefined ? file : []));
    if (lacking.length > 0) return lacking;

    for (const place of new Set([...this.placed.keys(), ...this.trackedPlaces()])) {
      if (!state.has(place) && !this.kept.has(place)) this.clear(place);
    }
    stale.forEach(([place, file], index) => {
      const [target, content = ''] = [join(this.root, place), contents[index]];
      this.clear(place);
      fs.mkdirSync(join(target, '..'), { recursive: true });
      if (typeof content === 'string') fs.symlinkSync(content, target);
      else
        fs.writeFileSync(target, content, { flag: 'wx', mode: parseVersion(file.version).executable ? 0o777 : 0o666 });
      this.note(place, file);
    });
    return [];
  }

  remove(): void {
    removeAll(this.parent);
  }

  private holds(place: string, file: TrackedVersion): boolean {
    const placed = this.placed.get(place);
    return placed?.key === contentKey(file) && placed?.stamp === changeStamp(join(this.root, place));
  }

  private note(place: string, file: TrackedVersion): void {
    this.placed.set(place, { key: contentKey(file), stamp: changeStamp(join(this.root, place)) });
  }

  /** Removes what is at a place, or the link or file that stands where one of its folders should. It follows no link. */
  private clear(place: string): void {
    this.placed.delete(place);
    for (const path of withFolders([place])) {
      const stats = fs.lstatSync(join(this.root, path), { throwIfNoEntry: false });
      if (stats?.isDirectory() && path !== place) continue;
      if (stats) removeAll(join(this.root, path));
      return;
    }
  }

  private trackedPlaces(): string[] {
    const tracked = listTracked(new DiskTree(this.root), this.reader.basis.settings.policy);
    return tracked.flatMap(({ entry, outside }) => (entry === undefined || outside || isSettings(entry) ? [] : entry));
  }
}

/** A test may leave folders read-only, as some package managers do with their caches. */
function removeAll(path: string): void {
  const remove = (): void => fs.rmSync(path, { recursive: true, force: true, maxRetries: 3 });
  try {
    remove();
  } catch (error) {
    if (!systemCode(error)) throw error;
    makeWritable(path);
    remove();
  }
}

/** It follows no link. */
function makeWritable(path: string): void {
  if (!fs.lstatSync(path, { throwIfNoEntry: false })?.isDirectory()) return;
  fs.chmodSync(path, 0o700);
  for (const name of fs.readdirSync(path)) makeWritable(join(path, name));
}
