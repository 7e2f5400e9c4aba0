import { childPath, type Entry, type EntryType, type Link, type Tree } from './tree.ts';

const MAX_LINK_HOPS = 40;

/** What it takes to follow a link without a file system. */
export interface Shape {
  typeOf(path: string): EntryType | undefined;
  targetOf(link: string): string;
}

/** The shape of a tree that is known as a flat list of paths, as git and bundles give it. */
export class Listing implements Shape, Pick<Tree, 'list' | 'follow'> {
  readonly targetOf: (path: string) => string;
  private readonly folders = new Map<string, Entry[]>([['', []]]);
  private readonly types = new Map<string, EntryType>();

  constructor(targetOf: (path: string) => string) {
    this.targetOf = targetOf;
  }

  /** How many entries there are, with the folders that paths imply. */
  get size(): number {
    return this.types.size;
  }

  add(path: string, type: EntryType): void {
    const slash = path.lastIndexOf('/');
    const folder = slash === -1 ? '' : path.slice(0, slash);
    const entry = { name: path.slice(slash + 1), type };
    const entries = this.folders.get(folder);
    if (!this.types.has(path)) this.types.set(path, type);
    if (entries) entries.push(entry);
    else {
      this.folders.set(folder, [entry]);
      this.add(folder, 'folder');
    }
  }

  typeOf(path: string): EntryType | undefined {
    return this.types.get(path);
  }

  list(folder: string): Entry[] {
    return this.folders.get(folder) ?? [];
  }

  follow(path: string): Link {
    return followLink(this, path);
  }
}

/** Resolves one component at a time, as the kernel does, so that `..` after a link means the same. */
export function followLink(shape: Shape, path: string): Link {
  const target = shape.targetOf(path);
  const ahead = path.split('/');
  const resolved: string[] = [];
  let type: EntryType = 'folder';
  for (let hops = 0, name = ahead.shift(); name !== undefined; name = ahead.shift()) {
    if (type !== 'folder') return { target, leavesFolder: false };
    if (name === '' || name === '.') continue;
    if (name === '..') {
      if (resolved.pop() === undefined) return { target, leavesFolder: true };
      continue;
    }
    const here = childPath(resolved.join('/'), name);
    const found = shape.typeOf(here);
    if (!found || hops > MAX_LINK_HOPS) return { target, leavesFolder: false };
    if (found === 'link') {
      const next = shape.targetOf(here);
      if (next.startsWith('/')) return { target, leavesFolder: true };
      ahead.unshift(...next.split('/'));
      hops++;
    } else {
      resolved.push(name);
      type = found;
    }
  }
  return { target, end: { path: resolved.join('/'), type }, leavesFolder: false };
}
