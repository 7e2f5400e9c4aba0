import { Listing } from './listed-tree.ts';
import type { Entry, FileContent, Link, Tree, TreeInGit, Unreadable } from './tree.ts';
import { isUnreadable } from './tree.ts';

/** A tree with some files added, at paths where it has none. */
export class OverlayTree implements Tree {
  private readonly base: Tree;
  private readonly added: ReadonlyMap<string, Uint8Array>;
  private readonly listing = new Listing(() => '');

  constructor(base: Tree, added: ReadonlyMap<string, Uint8Array>) {
    this.base = base;
    this.added = added;
    for (const path of added.keys()) this.listing.add(path, 'file');
  }

  get git(): TreeInGit | undefined {
    return this.base.git;
  }

  list(folder: string): Entry[] | Unreadable {
    const [own, added] = [this.base.list(folder), this.listing.list(folder)];
    if (isUnreadable(own) || added.length === 0) return own;
    const names = new Set(own.map(({ name }) => name));
    return [...own, ...added.filter(({ name }) => !names.has(name))];
  }

  *read(paths: readonly string[], limit: number): Generator<[string, FileContent | Unreadable]> {
    for (const [path, file] of this.base.read(paths, limit)) {
      const bytes = isUnreadable(file) && file.unreadable === 'missing' ? this.added.get(path) : undefined;
      yield [path, bytes ? { bytes, executable: false } : file];
    }
  }

  follow(path: string): Link {
    return this.base.follow(path);
  }

  contentId(path: string): string | undefined {
    return this.base.contentId?.(path);
  }
}
