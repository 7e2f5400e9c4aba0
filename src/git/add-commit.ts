/** Makes a commit with git's plumbing, from an index of its own. It checks nothing out and runs no hook. */
import fs from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { MnemaError } from '../base/errors.ts';
import { indexEnvironment } from './file-list.ts';
import type { Repository } from './repository.ts';
import { type GitOptions, records } from './run.ts';

/** The next commit after `parent`, while it is put together. Call `discard` when it is done with. */
export class CommitDraft {
  readonly parent: string;
  /** It starts as the parent's files. */
  readonly indexFile: string;
  private readonly repository: Repository;
  private readonly folder = fs.mkdtempSync(join(tmpdir(), 'mnema-commit-'));

  constructor(repository: Repository, parent: string) {
    this.repository = repository;
    this.parent = parent;
    this.indexFile = join(this.folder, 'index');
    this.git(['read-tree', '--no-sparse-checkout', parent]);
  }

  /** Paths are from the trail's folder. The bytes go in as they are, through no filter. */
  add(files: readonly (readonly [path: string, data: Uint8Array | string])[]): void {
    if (files.length === 0) return;
    const copies = files.map(([, data], index) => {
      const copy = join(this.folder, String(index));
      fs.writeFileSync(copy, data);
      return `${copy}\n`;
    });
    const ids = this.git(['hash-object', '-w', '--no-filters', '--stdin-paths'], { input: copies.join('') });
    const entries = files.map(([path], index) => `100644 ${ids[index]}\t${this.repository.prefix}${path}\0`);
    this.git(['update-index', '-z', '--index-info'], { input: entries.join('') });
  }

  /** A commit that no branch has, for checking what the draft holds so far. */
  preview(): string {
    return this.commit('Preview', false) ?? this.parent;
  }

  /** The commit, signed if git is set to sign commits. Undefined if it would change nothing. */
  finish(message: string): string | undefined {
    const signs = this.git(['config', '--type=bool', '--default=false', 'commit.gpgSign'])[0] === 'true';
    return this.commit(message, signs);
  }

  discard(): void {
    fs.rmSync(this.folder, { recursive: true, force: true });
  }

  private commit(message: string, signed: boolean): string | undefined {
    const [tree = ''] = this.git(['write-tree']);
    if (tree === this.git(['rev-parse', `${this.parent}^{tree}`])[0]) return undefined;
    return this.git(['commit-tree', ...(signed ? ['-S'] : []), '-p', this.parent, tree], { input: message })[0];
  }

  private git(args: readonly string[], { input }: GitOptions = {}): string[] {
    return records(this.repository.run(args, { input, env: indexEnvironment(this.indexFile) }), '\n');
  }
}

/** Git needs a name and an address for every commit. Asking first spares a signature that could not be committed. */
export function requireCommitter(repository: Repository): void {
  if (['GIT_AUTHOR_IDENT', 'GIT_COMMITTER_IDENT'].every((name) => repository.ask(['var', name]))) return;
  throw new MnemaError('git', 'git does not know who you are', 'Set user.name and user.email with git config');
}

/** Moves a ref, unless it has moved from `from` meanwhile. With no `from`, it must not exist. */
export function moveRef(repository: Repository, ref: string, to: string, from: string | undefined): void {
  repository.run(['update-ref', '-m', 'commit: mnema approve', ref, to, from ?? '']);
}
