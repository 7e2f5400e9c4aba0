import { join } from 'node:path';
import { plainText } from '../base/bytes.ts';
import { once } from '../base/collections.ts';
import { Listing } from '../base/listed-tree.ts';
import {
  type CheckedOutSubmodule,
  type Entry,
  type FileContent,
  isSafePath,
  isUnreadable,
  type Link,
  type Tree,
  type TreeInGit,
  type Unreadable,
} from '../base/tree.ts';
import { attributesIn } from './attributes.ts';
import { isHeldBySubmodule } from './checkout.ts';
import { gitFolderOf } from './dot-git/folders.ts';
import { commitList, EXECUTABLE, type GitFile, type GitFiles, LINK, SUBMODULE } from './file-list.ts';
import { readBlobs } from './objects.ts';
import type { Repository } from './repository.ts';

export const LONGEST_TARGET = 4096;

export type { GitFiles };

/** The files of a commit, or only those under one path. */
export function commitFiles(repository: Repository, commit: string, under = ''): GitFiles {
  return commitList(repository, commit, [under]).where(() => true);
}

/** A submodule's files at a commit, by their paths from the trail's folder. Undefined unless this machine has that commit. */
export function submoduleAt(outer: Repository, submodule: string, revision: string): CheckedOutSubmodule | undefined {
  const top = join(outer.top, outer.prefix, submodule);
  if (!isSafePath(submodule.replaceAll('\\', '/')) || gitFolderOf(top) === undefined) return undefined;
  const repository = outer.nested(top);
  const commit = repository.findCommit(revision);
  if (!commit) return undefined;
  const files = new Map(Array.from(commitFiles(repository, commit), ([path, file]) => [`${submodule}/${path}`, file]));
  const tree = new GitTree(repository, files);
  tree.git.holds = (path) => submodule.startsWith(`${path}/`) || isHeldBySubmodule(submodule, path);
  tree.git.submoduleAt = (inner, at) => submoduleAt(outer, inner, at)?.tree;
  return { commit, tree };
}

/** A commit or an index as a source of bytes. Nothing on disk is read. */
export class GitTree implements Tree {
  readonly files: GitFiles;
  readonly git: TreeInGit = {
    holds: () => true,
    submodules: () =>
      new Map([...this.files].flatMap(([path, { mode, oid }]) => (mode === SUBMODULE ? [[path, oid]] : []))),
    attributes: (paths) =>
      attributesIn(
        this.repository,
        {
          tree: this,
          exists: (path) => this.files.has(path),
          above: (names, limit) =>
            new GitTree(this.repository, this.files.fromTop?.(names) ?? new Map()).read(names, limit),
        },
        paths,
      ),
    submoduleAt: (submodule, commit) => submoduleAt(this.repository, submodule, commit)?.tree,
  };
  private readonly repository: Repository;
  private readonly listing = new Listing((path) => this.targetOf(path));

  constructor(repository: Repository, files: GitFiles) {
    this.repository = repository;
    this.files = files;
    for (const [path, { mode }] of files)
      this.listing.add(path, mode === LINK ? 'link' : mode === SUBMODULE ? 'folder' : 'file');
  }

  list(folder: string): Entry[] {
    return this.listing.list(folder);
  }

  follow(path: string): Link {
    return this.listing.follow(path);
  }

  targetOf(link: string): string {
    return this.targets().get(link) ?? '';
  }

  contentId(path: string): string | undefined {
    return this.regular(path)?.oid;
  }

  isExecutable(path: string): boolean {
    return this.files.get(path)?.mode === EXECUTABLE;
  }

  *read(paths: readonly string[], limit: number): Generator<[string, FileContent | Unreadable]> {
    const blobs = readBlobs(
      this.repository,
      paths.flatMap((path) => this.regular(path)?.oid ?? []),
      limit,
    );
    for (const path of paths) {
      const file = this.regular(path);
      const there = this.files.has(path) || this.list(path).length > 0;
      const bytes: Uint8Array | Unreadable = file
        ? blobs.next().value
        : { unreadable: there ? 'not-a-file' : 'missing' };
      yield [path, isUnreadable(bytes) ? bytes : { bytes, executable: this.isExecutable(path) }];
    }
  }

  private regular(path: string): GitFile | undefined {
    const file = this.files.get(path);
    return file?.mode.startsWith('100') ? file : undefined;
  }

  private readonly targets: () => Map<string, string> = once(() => {
    const links = [...this.files].filter(([, { mode }]) => mode === LINK);
    const blobs = [
      ...readBlobs(
        this.repository,
        links.map(([, { oid }]) => oid),
        LONGEST_TARGET,
      ),
    ];
    const target = (blob: Uint8Array | Unreadable | undefined): string =>
      !blob || isUnreadable(blob) ? '/' : plainText(blob);
    return new Map(links.map(([path], index) => [path, target(blobs[index])]));
  });
}
