/**
 * A working folder as an ordinary checkout would have it. Links, modes and left-out files come from git
 * where its settings keep them off the disk. The bytes of a file that is on disk are always the disk's.
 */
import fs from 'node:fs';
import { isAbsolute } from 'node:path';
import { plainText } from '../base/bytes.ts';
import { followLink } from '../base/listed-tree.ts';
import type { Entry, EntryType, FileContent, Link, TreeInGit, Unreadable } from '../base/tree.ts';
import { childPath, isUnreadable, parentPath } from '../base/tree.ts';
import { ifPresent } from '../disk/atomic-file.ts';
import { DiskTree } from '../disk/disk-tree.ts';
import { pathIn } from '../disk/path-in.ts';
import { isSearchedByTools, litterOn } from '../memory/loaded/litter.ts';
import { attributesIn, checkAttributes } from './attributes.ts';
import { Checkout, isHeldBySubmodule, isSummarised } from './checkout.ts';
import { isLinkedWorktree } from './dot-git/folders.ts';
import { GitTree, LONGEST_TARGET, submoduleAt } from './git-tree.ts';
import type { Repository } from './repository.ts';

export class CheckoutTree extends DiskTree {
  private readonly repositoryNow: () => Repository | undefined;
  private readonly cacheFolder: string;
  private readonly env: NodeJS.ProcessEnv;
  private known?: { checkout: Checkout; leftOut?: GitTree };

  /** What git said is forgotten whenever `repository` gives another. */
  constructor(root: string, repository: () => Repository | undefined, home: string, env: NodeJS.ProcessEnv) {
    super(root);
    this.repositoryNow = repository;
    this.cacheFolder = pathIn(home, 'cache', 'indexes');
    this.env = env;
  }

  get git(): TreeInGit | undefined {
    const { checkout } = this;
    if (!checkout) return undefined;
    const { repository } = checkout;
    return {
      // A link can give a generated name to any file, and nothing is hidden for that.
      holds: (path) =>
        !isAbsolute(path) &&
        (!isSummarised(path) ||
          checkout.held().has(path) ||
          (litterOn(path) !== undefined &&
            [...checkout.submodules().keys()].some((submodule) => isHeldBySubmodule(submodule, path)))),
      submodules: checkout.submodules,
      hasLinks: () => checkout.hasLinks(),
      attributes: (paths) =>
        attributesIn(
          repository,
          {
            tree: this,
            exists: (path) => fs.existsSync(this.locate(path)) || checkout.leftOut().has(path),
            above: (names, limit) => new DiskTree(repository.top).read(names, limit),
          },
          paths,
        ),
      writesCrlf(paths) {
        const attributes = checkAttributes(
          repository,
          paths.map((path) => repository.prefix + path),
        );
        return new Set(paths.filter((path) => checkout.writesCrlf(attributes.get(repository.prefix + path) ?? [])));
      },
      isOutOfReach: (folder) => !fs.existsSync(`${this.locate(folder)}/.`) && repository.ignored([folder]).size > 0,
      checkedOut: (submodule) => submoduleAt(repository, submodule, 'HEAD'),
    };
  }

  override list(folder: string): Entry[] | Unreadable {
    const entries = super.list(folder);
    const { checkout } = this;
    if (!checkout || isUnreadable(entries) || isAbsolute(folder)) return entries;
    if (this.isWorktree(checkout, folder, entries)) return [];
    const links = checkout.linksAsFiles();
    for (const entry of links.size > 0 ? entries : []) {
      if (entry.type === 'file' && this.targetInFile(childPath(folder, entry.name)) !== undefined) entry.type = 'link';
    }
    const leftOut = this.leftOut?.list(folder) ?? [];
    const present = new Set(leftOut.length > 0 ? entries.map(({ name }) => name) : []);
    return leftOut.length > 0 ? [...entries, ...leftOut.filter(({ name }) => !present.has(name))] : entries;
  }

  override *read(paths: readonly string[], limit: number): Generator<[string, FileContent | Unreadable]> {
    const { leftOut, checkout } = this;
    const absent = new Set(leftOut ? paths.filter((path) => this.isLeftOut(path)) : []);
    const fromGit = leftOut?.read(
      paths.filter((path) => absent.has(path)),
      limit,
    );
    for (const [path, file] of super.read(paths, limit)) {
      const executables = isUnreadable(file) || isAbsolute(path) ? undefined : checkout?.executables();
      if (absent.has(path)) yield fromGit?.next().value;
      else
        yield [
          path,
          executables && !isUnreadable(file) ? { bytes: file.bytes, executable: executables.has(path) } : file,
        ];
    }
  }

  override follow(path: string): Link {
    if (isAbsolute(path) || (!this.leftOut && !this.checkout?.linksAsFiles().size)) return super.follow(path);
    const typeOf = (step: string): EntryType | undefined => {
      const entries = this.list(parentPath(step));
      return isUnreadable(entries)
        ? undefined
        : entries.find(({ name }) => childPath(parentPath(step), name) === step)?.type;
    };
    const targetOf = (step: string): string =>
      this.targetInFile(step) ??
      (this.isLeftOut(step) ? (this.leftOut?.targetOf(step) ?? '') : super.follow(step).target);
    const link = followLink({ typeOf, targetOf }, path);
    const onDisk = link.leavesFolder ? super.follow(path) : undefined;
    return onDisk?.end ? onDisk : link;
  }

  private get checkout(): Checkout | undefined {
    const repository = this.repositoryNow();
    if (this.known?.checkout.repository !== repository)
      this.known = repository && { checkout: new Checkout(repository, this.cacheFolder, this.env) };
    return this.known?.checkout;
  }

  /** Undefined unless the checkout is sparse. */
  private get leftOut(): GitTree | undefined {
    const { checkout, known } = this;
    if (!checkout?.leftOut().size || !known) return undefined;
    known.leftOut ??= new GitTree(checkout.repository, checkout.leftOut());
    return known.leftOut;
  }

  private isLeftOut(path: string): boolean {
    return !!this.leftOut?.files.has(path) && !ifPresent(() => fs.lstatSync(this.locate(path)));
  }

  /** The target of a link that stands on disk as a file. Any other text in that file is another target, and so a change. */
  private targetInFile(path: string): string | undefined {
    if (!this.checkout?.linksAsFiles().has(path)) return undefined;
    const [[, file] = []] = super.read([path], LONGEST_TARGET);
    return file && !isUnreadable(file) && file.bytes.length > 0 ? plainText(file.bytes) : undefined;
  }

  /** A linked worktree is verified as a folder of its own, unless it stands where tools search for rules and skills. */
  private isWorktree(checkout: Checkout, folder: string, entries: readonly Entry[]): boolean {
    if (folder === '' || !entries.some(({ name, type }) => name === '.git' && type === 'file')) return false;
    return !isSearchedByTools(`${folder}/`) && isLinkedWorktree(checkout.repository.top, this.locate(folder));
  }
}
