/** Finds the tracked files with one `stat` for each unchanged folder. It serves attribution, and never a verdict. */
import { isAbsolute, join } from 'node:path';
import { addTo } from '../base/collections.ts';
import {
  childPath,
  type Entry,
  isUnreadable,
  type Link,
  parentPath,
  type Tree,
  type TreeInGit,
  type Unreadable,
} from '../base/tree.ts';
import { ifWritable, readText, writeFile } from '../disk/atomic-file.ts';
import { settledStat, statOf } from '../disk/change-stamp.ts';

/** A folder with a change time of 0 is listed every time. `entries` are those that matter, other than folders. */
type Row = [path: string, inode: number, changeTime: number, entries?: Entry[]];

/** A folder on disk with all left out that is known to hold no wanted file. Walk it once, from the top. */
export class FolderIndex implements Tree {
  readonly git?: TreeInGit;
  readonly read: Tree['read'];
  private readonly tree: Tree;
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
  constructor(tree: Tree, root: string, stateFolder: string, key: string, wanted: (path: string) => boolean) {
    this.tree = tree;
    this.git = tree.git;
    this.read = tree.read.bind(tree);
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
      for (let path = row[0]; !(same && !row[3]) && !onAWay.has(path); path = parentPath(path)) {
        onAWay.add(path);
        addTo(this.ways, parentPath(path), { name: path.slice(path.lastIndexOf('/') + 1), type: 'folder' });
      }
    }
  }

  list(folder: string): Entry[] | Unreadable {
    // Beyond a link, files go by other names than those that `wanted` is asked about.
    const aliased = this.linked.some((outer) => `${folder}/`.startsWith(outer));
    const row = aliased ? undefined : this.unchanged.get(folder);
    if (row) return [...(row[3] ?? []), ...(this.ways.get(folder) ?? [])];

    const stats = settledStat(this.top, folder);
    const all = this.tree.list(folder);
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

  follow(path: string): Link {
    const link = this.tree.follow(path);
    if (link.end?.type === 'folder') this.linked.push(link.end.path === '' ? '' : `${link.end.path}/`);
    return link;
  }

  save(): void {
    if (this.relisted.size === 0) return;
    const rows = new Map<string, Row>();
    // A link can lead to a folder before the walk has reached its parent.
    const relisted = [...this.relisted.values()].sort(([a], [b]) => a.length - b.length);
    for (const row of [...this.rows, ...relisted]) {
      const [path, parent] = [row[0], parentPath(row[0])];
      if (path === '' || (rows.has(parent) && (!this.relisted.has(parent) || this.met.has(path)))) rows.set(path, row);
    }
    ifWritable(() => writeFile(this.file, this.key + JSON.stringify([...rows.values()]), { durable: false }));
  }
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
