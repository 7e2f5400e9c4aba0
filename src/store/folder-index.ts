/** Makes looking for tracked files cost one `stat` a folder. It serves attribution, and never a verdict. */
import fs from 'node:fs';
import { isAbsolute, join } from 'node:path';
import { isRecord } from '../base/json.ts';
import { type Entry, isUnreadable, type Link, type Unreadable } from '../base/tree.ts';
import { DiskTree } from './disk-tree.ts';
import { ifWritable, readText, writeFile } from './files.ts';

/** How long a file system's clock can stand still: one that counts whole seconds, and any other. */
const COARSE_TICK_MS = 2000;
const FINE_TICK_MS = 20;

/**
 * What differs after any change to a file, or to a folder's entries. The change time cannot be set
 * back, as the modification time can. Undefined while a further change could fall in the same tick.
 */
export function stampOf(root: string, path: string): string | undefined {
  const now = Date.now();
  const stats = ifWritable(() => fs.statSync(isAbsolute(path) ? path : `${root}/${path}`));
  if (!stats || now - stats.ctimeMs < (stats.ctimeMs % 1000 === 0 ? COARSE_TICK_MS : FINE_TICK_MS)) return undefined;
  return `${stats.ino}:${stats.size}:${stats.ctimeMs}`;
}

const TYPES = ['file', 'folder', 'link', 'other'] as const;

/** A folder on disk whose listings are remembered. They hold only the files that `wanted` names. */
export class FolderIndex extends DiskTree {
  private readonly top: string;
  private readonly path: string;
  private readonly key: string;
  private readonly wanted: (folder: string, name: string) => boolean;
  /** For each folder its stamp, then `/<type><name>` for each entry. */
  private readonly remembered: Record<string, unknown>;
  private readonly listed: Record<string, string> = Object.create(null);
  private readonly linked: string[] = [];
  private changed = false;

  /** `key` changes whenever `wanted` does. */
  constructor(root: string, stateFolder: string, key: string, wanted: (folder: string, name: string) => boolean) {
    super(root);
    this.top = root;
    this.path = join(stateFolder, 'folders.json');
    this.key = key;
    this.wanted = wanted;
    this.remembered = load(this.path, key);
  }

  override list(folder: string): Entry[] | Unreadable {
    // Beyond a link, files go by other names than those that `wanted` is asked about.
    if (this.linked.some((outer) => `${folder}/`.startsWith(outer))) return super.list(folder);
    const stamp = stampOf(this.top, folder);
    const before = this.remembered[folder];
    const [then, ...names] = typeof before === 'string' ? before.split('/') : [];
    if (typeof before === 'string' && stamp !== undefined && then === stamp) {
      this.listed[folder] = before;
      return names.map((name) => ({ name: name.slice(1), type: TYPES[Number(name[0])] ?? 'other' }));
    }
    const all = super.list(folder);
    if (isUnreadable(all)) return all;
    const entries = all.filter(({ name, type }) => type !== 'file' || name === '.git' || this.wanted(folder, name));
    if (stamp !== undefined) {
      this.listed[folder] = [stamp, ...entries.map(({ name, type }) => `${TYPES.indexOf(type)}${name}`)].join('/');
      this.changed = true;
    }
    return entries;
  }

  override follow(path: string): Link {
    const link = super.follow(path);
    if (link.end?.type === 'folder') this.linked.push(link.end.path === '' ? '' : `${link.end.path}/`);
    return link;
  }

  save(): void {
    if (this.changed)
      ifWritable(() => writeFile(this.path, `${this.key}${JSON.stringify(this.listed)}`, { durable: false }));
  }
}

function load(path: string, key: string): Record<string, unknown> {
  const text = readText(path);
  try {
    const folders: unknown = text?.startsWith(key) && JSON.parse(text.slice(key.length));
    return isRecord(folders) ? folders : {};
  } catch {
    return {};
  }
}
