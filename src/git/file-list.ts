import { chunks } from '../base/collections.ts';
import { blobId } from './objects.ts';
import type { Repository } from './repository.ts';
import { records } from './run.ts';

export const LINK = '120000';
export const SUBMODULE = '160000';
export const EXECUTABLE = '100755';

export interface GitFile {
  mode: string;
  oid: string;
}

/** Files by their path from the trail's folder. */
export type GitFiles = Map<string, GitFile>;

/**
 * The files of a commit or of an index, kept as git printed them: a record is a mode, two more fields
 * of which one is the id, a tab and the path. In a large repository few of them matter to the trail.
 */
export class FileList {
  protected readonly repository: Repository;
  private readonly text: string;

  constructor(repository: Repository, output: Buffer) {
    this.repository = repository;
    this.text = output.toString();
  }

  where(wanted: (path: string, isRegular: boolean) => boolean): GitFiles {
    return this.parse(0, this.text.length, wanted);
  }

  /** The files at a path or under it. */
  under(top: string): GitFiles {
    const { text } = this;
    const mark = `\t${this.repository.prefix}${top}`;
    const start = text.lastIndexOf('\0', text.indexOf(mark)) + 1;
    return this.parse(start, text.lastIndexOf(mark), (path) => path === top || path.startsWith(`${top}/`));
  }

  /** The records that begin from `start` and before `stop`. */
  protected parse(start: number, stop: number, wanted: (path: string, isRegular: boolean) => boolean): GitFiles {
    const { text } = this;
    const lead = this.repository.prefix.length + 1;
    const files: GitFiles = new Map();
    for (let at = start, end = 0; at < stop; at = end + 1) {
      const tab = text.indexOf('\t', at);
      end = text.indexOf('\0', tab);
      const path = text.slice(tab + lead, end);
      if (!wanted(path, text.startsWith('100', at))) continue;
      const [mode = '', second = '', third = ''] = text.slice(at, tab).split(' ');
      files.set(path, { mode, oid: second.length > third.length ? second : third });
    }
    return files;
  }
}

/** The files of a commit, or only those at or under some paths. */
export function commitList(repository: Repository, commit: string, under: readonly string[] = ['']): FileList {
  const paths = under.map((path) => repository.prefix + path).filter(Boolean);
  return new FileList(repository, repository.run(['ls-tree', '-r', '-z', commit, '--', ...paths]));
}

/** What a commit would hold that is made from the index that a hook was given, or else from the real one. */
export class IndexList extends FileList {
  private readonly env?: NodeJS.ProcessEnv;

  constructor(repository: Repository, indexFile?: string) {
    const env = indexEnvironment(indexFile);
    super(repository, repository.run(['ls-files', '--stage', '-z', '--', `./${repository.prefix}`], { env }));
    this.env = env;
  }

  /** After `git add -N` a file is listed as an empty one, and is not committed. */
  protected override parse(
    start: number,
    stop: number,
    wanted: (path: string, isRegular: boolean) => boolean,
  ): GitFiles {
    const { repository, env } = this;
    const files = super.parse(start, stop, wanted);
    const nothing = blobId('', files.values().next().value?.oid ?? '');
    const empty = [...files].flatMap(([path, { oid }]) => (oid === nothing ? [repository.prefix + path] : []));
    for (const paths of chunks(empty, 200)) {
      const intended = repository.run(['diff-files', '-z', '--name-only', '--diff-filter=A', '--', ...paths], { env });
      for (const path of records(intended, '\0')) files.delete(path.slice(repository.prefix.length));
    }
    return files;
  }
}

export function indexEnvironment(indexFile: string | undefined): NodeJS.ProcessEnv | undefined {
  return indexFile ? { GIT_INDEX_FILE: indexFile } : undefined;
}
