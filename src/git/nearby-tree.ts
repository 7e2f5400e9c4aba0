import { type FileContent, isUnreadable, type Tree, type Unreadable } from '../base/tree.ts';
import { type GitFiles, GitTree } from './git-tree.ts';
import { blobId } from './objects.ts';
import type { Repository } from './repository.ts';

/**
 * A git tree that takes a blob from the working folder if the file there hashes to its id. That
 * spares git processes, and lets the tree hold files that git has not stored yet.
 */
export class NearbyTree extends GitTree {
  private readonly folder: Tree;

  constructor(repository: Repository, files: GitFiles, folder: Tree) {
    super(repository, files);
    this.folder = folder;
  }

  override targetOf(link: string): string {
    const { target } = this.folder.follow(link);
    const oid = this.files.get(link)?.oid ?? '';
    return blobId(target, oid) === oid ? target : super.targetOf(link);
  }

  override *read(paths: readonly string[], limit: number): Generator<[string, FileContent | Unreadable]> {
    let stored: ReturnType<GitTree['read']> | undefined;
    let index = 0;
    for (const [path, file] of this.folder.read(paths, limit)) {
      const oid = this.contentId(path);
      const same = oid !== undefined && !isUnreadable(file) && blobId(file.bytes, oid) === oid;
      // Git is asked once, for all that follows the first file that differs.
      if (!same) stored ??= super.read(paths.slice(index), limit);
      const fromGit = stored?.next().value;
      yield same ? [path, { bytes: file.bytes, executable: this.isExecutable(path) }] : fromGit;
      index++;
    }
  }
}
