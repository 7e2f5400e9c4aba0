import { plainText } from '../base/bytes.ts';
import { once } from '../base/collections.ts';
import { Listing } from '../base/listed-tree.ts';
import { type Entry, type FileContent, isUnreadable, type Link, type Tree, type Unreadable } from '../base/tree.ts';
import { readBlobs } from './objects.ts';
import type { Repository } from './repository.ts';
import { records } from './run.ts';

const LINK = '120000';
const SUBMODULE = '160000';
const EXECUTABLE = '100755';
const LONGEST_TARGET = 4096;

export interface GitFile {
  mode: string;
  oid: string;
}

/** Files by their path from the trail's folder. */
export type GitFiles = Map<string, GitFile>;

/** The files of a commit, or only those under one path. */
export function commitFiles(repository: Repository, commit: string, under = ''): GitFiles {
  const path = repository.prefix + under;
  return parseListing(repository, repository.run(['ls-tree', '-r', '-z', commit, ...(path ? [path] : [])]), 2);
}

/** The staged files, in the index that a hook was given or else in the real one. */
export function indexFiles(repository: Repository, indexFile?: string): GitFiles {
  const env = indexFile ? { GIT_INDEX_FILE: indexFile } : undefined;
  return parseListing(
    repository,
    repository.run(['ls-files', '--stage', '-z', '--', `./${repository.prefix}`], { env }),
    1,
  );
}

/** Each record is a mode, two more fields of which one is the id, a tab and the path. */
function parseListing({ prefix }: Repository, output: Buffer, idField: 1 | 2): GitFiles {
  const files: GitFiles = new Map();
  for (const record of records(output, '\0')) {
    const tab = record.indexOf('\t');
    const start = idField === 1 ? 7 : record.indexOf(' ', 7) + 1;
    const oid = record.slice(start, idField === 1 ? tab - 2 : tab);
    files.set(record.slice(tab + 1 + prefix.length), { mode: record.slice(0, 6), oid });
  }
  return files;
}

/** A commit or an index as a source of bytes. Nothing on disk is read. */
export class GitTree implements Tree {
  readonly files: GitFiles;
  private readonly repository: Repository;
  private readonly listing = new Listing((path) => this.targets().get(path) ?? '');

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
