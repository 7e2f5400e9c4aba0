import { chunks } from '../base/collections.ts';
import { blobId } from './objects.ts';
import type { Repository } from './repository.ts';
import { records } from './run.ts';

export const LINK = '120000';
export const SUBMODULE = '160000';
export const EXECUTABLE = '100755';

const MOST_REMEMBERED_PATHS = 8;

export interface GitFile {
  mode: string;
  oid: string;
}

/** Files by their path from the trail's folder. */
export interface GitFiles extends Map<string, GitFile> {
  /** Those of these files that the same commit or index has. Their paths are from the top of the repository. */
  fromTop?(paths: readonly string[]): Map<string, GitFile>;
}

/** Git's list of the files at or under these paths from the top of the repository. */
type Lister = (paths: readonly string[]) => string;

/**
 * The files of a commit or of an index, kept as git printed them: a record is a mode, two more fields
 * of which one is the id, a tab and the path. In a large repository few of them matter to the trail.
 */
export class FileList {
  protected readonly repository: Repository;
  private readonly list?: Lister;
  private readonly text: string;

  constructor(repository: Repository, text: string, list?: Lister) {
    this.repository = repository;
    this.list = list;
    this.text = text;
  }

  where(wanted: (path: string, isRegular: boolean) => boolean): GitFiles {
    const fromTop = (paths: readonly string[]): Map<string, GitFile> =>
      parseRecords(this.list?.(paths) ?? '', '', (path) => paths.includes(path));
    return Object.assign(this.parse(0, this.text.length, wanted), { fromTop });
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
    return parseRecords(this.text, this.repository.prefix, wanted, start, stop);
  }
}

function parseRecords(
  text: string,
  prefix: string,
  wanted: (path: string, isRegular: boolean) => boolean,
  start = 0,
  stop = text.length,
): GitFiles {
  const lead = prefix.length + 1;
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

/** The files of a commit, or only those at or under some paths. */
export function commitList(repository: Repository, commit: string, under: readonly string[] = ['']): FileList {
  const paths = under.map((path) => repository.prefix + path).filter(Boolean);
  const list: Lister = (some) => repository.run(['ls-tree', '-r', '-z', commit, '--', ...some]).toString();
  const isPartOfHead =
    !under.includes('') && under.length <= MOST_REMEMBERED_PATHS && commit === repository.state().head;
  const text = isPartOfHead ? repository.untilHeadMoves([commit, ...paths].join('\0'), () => list(paths)) : list(paths);
  return new FileList(repository, text, list);
}

/** What a commit would hold that is made from the index that a hook was given, or else from the real one. */
export class IndexList extends FileList {
  private readonly env?: NodeJS.ProcessEnv;

  constructor(repository: Repository, indexFile?: string) {
    const env = indexEnvironment(indexFile);
    const list: Lister = (paths) => repository.run(['ls-files', '--stage', '-z', '--', ...paths], { env }).toString();
    super(repository, list([`./${repository.prefix}`]), list);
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
