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

/** Whether a recorded path names something inside the trail's folder, and outside git's own. */
export function isSafePath(path: string): boolean {
  return !path.includes('\0') && path.split('/').every((name) => !/^(\.{0,2}|\.git)$/i.test(name));
}
