import { childPath, type Entry, type EntryType, type Link, type Tree } from './tree.ts';

const MAX_LINK_HOPS = 40;

/** The shape of a tree that is known as a flat list of paths, as git and bundles give it. */
export class Listing implements Pick<Tree, 'list' | 'follow'> {
  private readonly folders = new Map<string, Entry[]>([['', []]]);
  private readonly targetOf: (path: string) => string;

  constructor(targetOf: (path: string) => string) {
    this.targetOf = targetOf;
  }

  add(path: string, type: EntryType): void {
    const slash = path.lastIndexOf('/');
    const folder = slash === -1 ? '' : path.slice(0, slash);
    const entry = { name: path.slice(slash + 1), type };
    const entries = this.folders.get(folder);
    if (entries) entries.push(entry);
    else {
      this.folders.set(folder, [entry]);
      this.add(folder, 'folder');
    }
  }

  list(folder: string): Entry[] {
    return this.folders.get(folder) ?? [];
  }

  /** Resolves one component at a time, as the kernel does, so that `..` after a link means the same. */
  follow(path: string): Link {
    const target = this.targetOf(path);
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
      const folder = resolved.join('/');
      const entry = this.list(folder).find((candidate) => candidate.name === name);
      if (!entry || hops > MAX_LINK_HOPS) return { target, leavesFolder: false };
      if (entry.type === 'link') {
        const next = this.targetOf(childPath(folder, name));
        if (next.startsWith('/')) return { target, leavesFolder: true };
        ahead.unshift(...next.split('/'));
        hops++;
      } else {
        resolved.push(name);
        type = entry.type;
      }
    }
    return { target, end: { path: resolved.join('/'), type }, leavesFolder: false };
  }
}
