/** Makes looking for tracked files cost one `stat` a folder. It serves attribution, and never a verdict. */
import fs from 'node:fs';
import { isAbsolute, join } from 'node:path';
import { addTo } from '../base/collections.ts';
import { systemCode } from '../base/errors.ts';
import { childPath, type Entry, isUnreadable, type Link, type Unreadable } from '../base/tree.ts';
import { ifWritable, readText, writeFile } from '../disk/atomic-file.ts';
import { DiskTree } from '../disk/disk-tree.ts';

/** How long a file system's clock can stand still: one that counts whole seconds, and any other. */
const COARSE_TICK_MS = 2000;
const FINE_TICK_MS = 20;

function statOf(path: string): fs.Stats | undefined {
  try {
    return fs.statSync(path, { throwIfNoEntry: false });
  } catch (error) {
    if (systemCode(error)) return undefined;
    throw error;
  }
}

/**
 * Every change to a file, or to a folder's entries, moves its change time, which cannot be set back as
 * the modification time can. Undefined while a further change could still fall in the same tick.
 */
function settledStat(root: string, path: string): fs.Stats | undefined {
  const now = Date.now();
  const stats = statOf(isAbsolute(path) ? path : `${root}/${path}`);
  return stats && now - stats.ctimeMs >= (stats.ctimeMs % 1000 === 0 ? COARSE_TICK_MS : FINE_TICK_MS)
    ? stats
    : undefined;
}

/** It differs after any change to the file. */
export function stampOf(root: string, path: string): string | undefined {
  const stats = settledStat(root, path);
  return stats && `${stats.ino}:${stats.size}:${stats.ctimeMs}`;
}

/** A folder with a change time of 0 is listed every time. `entries` are those that matter, other than folders. */
type Row = [path: string, inode: number, changeTime: number, entries?: Entry[]];

/** A folder on disk with all left out that is known to hold no wanted file. Walk it once, from the top. */
export class FolderIndex extends DiskTree {
  private readonly top: string;
  private readonly file: string;
  private readonly key: string;
  private readonly wanted: (path: string) => boolean;
  /** Parents come before their children. */
  private readonly rows: Row[];
  private readonly unchanged = new Map<string, Row>();
  /** For each folder, its subfolders that have changed or hold something wanted, at any depth. */
  private readonly ways = new Map<string, Entry[]>();
  private readonly relisted = new Map<string, Row>();
  private readonly met = new Set<string>();
  private readonly linked: string[] = [];

  /** `key` changes whenever `wanted` does. */
  constructor(root: string, stateFolder: string, key: string, wanted: (path: string) => boolean) {
    super(root);
    this.top = root;
    this.file = join(stateFolder, 'folders.json');
    this.key = key;
    this.wanted = wanted;
    this.rows = load(this.file, key);
    const onAWay = new Set<string>(['']);
    for (const row of this.rows) {
      const stats = statOf(`${root}/${row[0]}`);
      const same = stats !== undefined && stats.ino === row[1] && stats.ctimeMs === row[2];
      if (same) this.unchanged.set(row[0], row);
      for (let path = row[0]; !(same && !row[3]) && !onAWay.has(path); path = parentOf(path)) {
        onAWay.add(path);
        addTo(this.ways, parentOf(path), { name: path.slice(path.lastIndexOf('/') + 1), type: 'folder' });
      }
    }
  }

  override list(folder: string): Entry[] | Unreadable {
    // Beyond a link, files go by other names than those that `wanted` is asked about.
    const aliased = this.linked.some((outer) => `${folder}/`.startsWith(outer));
    const row = aliased ? undefined : this.unchanged.get(folder);
    if (row) return [...(row[3] ?? []), ...(this.ways.get(folder) ?? [])];

    const stats = settledStat(this.top, folder);
    const all = super.list(folder);
    const entries = isUnreadable(all) ? [] : all;
    const matters = ({ name, type }: Entry): boolean =>
      name === '.git' || (type === 'file' ? this.wanted(childPath(folder, name)) : type !== 'folder');
    const kept = entries.filter(matters);
    const fresh: Row = [folder, stats?.ino ?? 0, aliased || isUnreadable(all) ? 0 : (stats?.ctimeMs ?? 0)];
    if (kept.length > 0) fresh[3] = kept;
    if (!isAbsolute(folder)) this.relisted.set(folder, fresh);
    for (const { name, type } of entries) if (type === 'folder') this.met.add(childPath(folder, name));
    return all;
  }

  override follow(path: string): Link {
    const link = super.follow(path);
    if (link.end?.type === 'folder') this.linked.push(link.end.path === '' ? '' : `${link.end.path}/`);
    return link;
  }

  save(): void {
    if (this.relisted.size === 0) return;
    const rows = new Map<string, Row>();
    // A link can lead to a folder before the walk has reached its parent.
    const relisted = [...this.relisted.values()].sort(([a], [b]) => a.length - b.length);
    for (const row of [...this.rows, ...relisted]) {
      const [path, parent] = [row[0], parentOf(row[0])];
      if (path === '' || (rows.has(parent) && (!this.relisted.has(parent) || this.met.has(path)))) rows.set(path, row);
    }
    ifWritable(() => writeFile(this.file, this.key + JSON.stringify([...rows.values()]), { durable: false }));
  }
}

function parentOf(path: string): string {
  return path.slice(0, Math.max(0, path.lastIndexOf('/')));
}

/** The file is this machine's own, and too large to check against a schema on every hook. */
function load(file: string, key: string): Row[] {
  const text = readText(file);
  try {
    const rows: unknown = text?.startsWith(key) && JSON.parse(text.slice(key.length));
    return Array.isArray(rows) ? rows : [];
  } catch {
    return [];
  }
}
