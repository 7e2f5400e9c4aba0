/**
 * A source of bytes: a folder on disk, a git commit, the staged index or a bundle.
 * Paths are relative to the trail's folder and use `/`; the folder itself is ''.
 */
export interface Tree {
  /** What a folder holds; nothing if it is not there. */
  list(folder: string): Entry[] | Unreadable;
  /**
   * The content of regular files, in the order asked. A last component that is a link is refused.
   * The bytes are only valid until the next file is taken: copy what you keep.
   */
  read(paths: readonly string[], limit: number): Iterable<[path: string, file: FileContent | Unreadable]>;
  /** Follows a symbolic link to its end. */
  follow(path: string): Link;
  /** A digest of the file's content, where the source knows one without reading it. */
  contentId?(path: string): string | undefined;
  /** Set where content that was hashed before need not be read again. */
  digests?: KnownDigests;
  /** A tree that lists only a part of its source gives one that also lists these paths. */
  including?(wanted: (path: string) => boolean): Tree;
  /** An absolute path as this tree names it; undefined if it lies outside. */
  pathOf?(absolute: string): string | undefined;
  /** Set for a commit, an index and a folder in a repository. */
  git?: TreeInGit;
}

/** `script` tells the two ways in which the same bytes are hashed. */
export interface KnownDigests {
  get(path: string, script: boolean): { digest: string; executable: boolean } | undefined;
  set(path: string, script: boolean, digest: string): void;
}

/** What git knows of a tree's paths. */
export interface TreeInGit {
  /** Whether git holds this generated file or local settings file, or anything in this generated folder. */
  holds(path: string): boolean;
  /** The commit that git has for each submodule. */
  submodules(): ReadonlyMap<string, string>;
  /** The attributes by which `.gitattributes` files in or above the tree convert each of these files at checkout, such as `filter=lfs`. */
  attributes?(paths: readonly string[]): Map<string, string[]>;
  /** For a working folder: which of these files git writes with CRLF, because of how this machine is set up. */
  writesCrlf?(paths: readonly string[]): Set<string>;
  /** For a working folder: whether git ignores a folder that this user cannot enter, such as a database's. No agent of theirs can. */
  isOutOfReach?(folder: string): boolean;
  /** For a working folder: whether git holds any symbolic link. */
  hasLinks?(): boolean;
  /** For a commit or an index: a submodule's files, by their paths in this tree, if this machine has its commit. */
  submoduleAt?(submodule: string, commit: string): Tree | undefined;
  /** For a working folder: a submodule that is checked out. */
  checkedOut?(submodule: string): CheckedOutSubmodule | undefined;
}

export interface CheckedOutSubmodule {
  commit: string;
  /** That commit's files, by their paths in the outer tree. */
  tree: Tree;
}

export type EntryType = 'file' | 'folder' | 'link' | 'other';

export interface Entry {
  name: string;
  type: EntryType;
}

export interface FileContent {
  bytes: Uint8Array;
  executable: boolean;
}

export interface Link {
  /** The link's own text. */
  target: string;
  /** Where it ends, in a form that `list` and `read` take; undefined if that is nowhere. */
  end?: { path: string; type: EntryType };
  leavesFolder: boolean;
}

export interface Unreadable {
  unreadable: 'missing' | 'too-large' | 'not-a-file' | 'denied';
}

export function isUnreadable(value: object): value is Unreadable {
  return 'unreadable' in value;
}

/** One file's bytes, to keep. */
export function readOne(tree: Tree, path: string, limit: number): Uint8Array | undefined {
  for (const [, file] of tree.read([path], limit)) if (!isUnreadable(file)) return new Uint8Array(file.bytes);
  return undefined;
}

export function childPath(folder: string, name: string): string {
  return folder === '' ? name : `${folder}/${name}`;
}

export function parentPath(path: string): string {
  return path.slice(0, Math.max(0, path.lastIndexOf('/')));
}

/** Where a relative path leads from a folder, by its text alone; undefined if that is outside the tree. */
export function resolvePath(folder: string, relative: string): string | undefined {
  if (relative.startsWith('/')) return undefined;
  const names: string[] = [];
  for (const name of `${folder}/${relative}`.split('/')) {
    if (name === '..' && names.pop() === undefined) return undefined;
    if (!/^\.{0,2}$/.test(name)) names.push(name);
  }
  return names.join('/');
}

/** Whether a recorded path names something inside the trail's folder, and outside git's own. */
export function isSafePath(path: string): boolean {
  return !path.includes('\0') && path.split('/').every((name) => !/^(\.{0,2}|\.git)$/i.test(name));
}
