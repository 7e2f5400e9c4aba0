/** The trail files in the ancestry of some commits, for the history witness. */

import * as v from 'valibot';
import { exactText } from '../base/bytes.ts';
import { once } from '../base/collections.ts';
import { parseAs } from '../base/json.ts';
import { archiveOfPath, TRAIL } from '../base/layout.ts';
import { isUnreadable } from '../base/tree.ts';
import { pathIn } from '../disk/path-in.ts';
import { KeyedCache } from '../home/cache/keyed-cache.ts';
import type { PastFile, TrailHistory } from '../verify/evidence.ts';
import { archivedFiles } from './archives.ts';
import type { GitFiles } from './file-list.ts';
import { commitFiles } from './git-tree.ts';
import { findLosses, Loss, subjectOf } from './history.ts';
import { blobId, readBlobs } from './objects.ts';
import type { Repository } from './repository.ts';
import { records } from './run.ts';

const REMEMBERED_TIPS = 32;
/** Past this many commits, listing all ancestors once costs less than a process for each. */
const MOST_ASKED_SINGLY = 16;
/** Tips and losses share one entry, so that two writers cannot leave a tip without its losses. */
const WALKED = 'walked';

/** The losses in all commits that these tips reach. They are facts about commits, whatever branch is checked out. */
const Walked = v.object({ tips: v.array(v.string()), losses: v.array(Loss) });

export class GitTrailHistory implements TrailHistory {
  incomplete = false;
  private readonly repository: Repository;
  private readonly tips: readonly string[];
  private readonly candidates: PastFile[];
  /** The paths in archives that are gone, so that one whose segments are all here again is not unpacked on every run. */
  private readonly archivePaths?: KeyedCache;
  private readonly reached = new Map<string, boolean>();

  /** `cacheFolder` is the clone's, or undefined to walk everything again. */
  constructor(repository: Repository, tips: ReadonlyMap<string, GitFiles>, cacheFolder: string | undefined) {
    this.repository = repository;
    this.archivePaths = cacheFolder === undefined ? undefined : new KeyedCache(pathIn(cacheFolder, 'archive-paths'));
    this.tips = [...tips.keys()];
    const held = [...tips.values()].flatMap((files) => [...files].map(([path, { oid }]) => ({ path, oid })));
    this.candidates = [...held, ...this.losses(this.shallow ? undefined : cacheFolder)];
  }

  get shallow(): boolean {
    return this.repository.state().shallow;
  }

  /** Asking git which commits are ancestors costs processes, so callers narrow the files first. */
  files(wanted: (file: PastFile) => boolean): PastFile[] {
    return this.candidates.filter((file) => wanted(file) && (file.commit === undefined || this.reaches(file.commit)));
  }

  texts(wanted: (file: PastFile) => boolean, limit: number): [PastFile, string][] {
    const files = this.files(wanted);
    const blobs = readBlobs(
      this.repository,
      files.map(({ oid }) => oid),
      limit,
    );
    return files.flatMap((file): [PastFile, string][] => {
      const blob = blobs.next().value;
      if (!isUnreadable(blob)) return [[file, exactText(blob) ?? '']];
      this.incomplete ||= blob.unreadable !== 'too-large';
      return [];
    });
  }

  archivedTexts(except: readonly string[], wanted: (file: PastFile) => boolean): [PastFile, string][] {
    const isOther = ({ path }: PastFile): boolean => archiveOfPath(path) !== undefined && !except.includes(path);
    return this.files(isOther).flatMap((archive) => {
      const isWanted = (path: string): boolean => wanted({ ...archive, path });
      const key = JSON.stringify([archive.oid, archive.path]);
      const known = this.archivePaths?.get(key)?.split(' ');
      if (known && !known.some(isWanted)) return [];
      const files = archivedFiles(this.repository, archive);
      if (isUnreadable(files)) {
        this.incomplete = true;
        return [];
      }
      this.archivePaths?.set(key, [...files.keys()].join(' '));
      this.archivePaths?.save();
      return [...files].flatMap(([path, bytes]): [PastFile, string][] =>
        isWanted(path) ? [[{ ...archive, path }, exactText(bytes) ?? '']] : [],
      );
    });
  }

  hasContent({ oid }: PastFile, content: string | Uint8Array): boolean {
    return blobId(content, oid) === oid;
  }

  subjectOf(commit: string): string {
    return subjectOf(this.repository, commit);
  }

  private reaches(commit: string): boolean {
    const known = this.reached.get(commit);
    if (known !== undefined) return known;
    if (this.reached.size === MOST_ASKED_SINGLY) return this.ancestors().has(commit);
    const reached = this.tips.some((tip) => this.repository.isAncestor(commit, tip));
    this.reached.set(commit, reached);
    return reached;
  }

  private readonly ancestors = once(
    () => new Set(this.tips.length > 0 ? records(this.repository.run(['rev-list', ...this.tips, '--']), '\n') : []),
  );

  private losses(cacheFolder: string | undefined): Loss[] {
    const cache = cacheFolder === undefined ? undefined : new KeyedCache(pathIn(cacheFolder, 'history'));
    const walked = parseAs(Walked, cache?.get(WALKED) ?? '') ?? { tips: [], losses: [] };
    const unseen = this.tips.filter((tip) => !walked.tips.includes(tip));
    if (unseen.length === 0) return walked.losses;
    const all = [...findLosses(this.repository, unseen, walked.tips), ...walked.losses];
    const losses = [...new Map(all.map((loss) => [`${loss.commit} ${loss.oid} ${loss.path}`, loss])).values()];
    const tips = [...unseen, ...walked.tips].slice(0, REMEMBERED_TIPS);
    cache?.set(WALKED, JSON.stringify({ tips, losses }));
    cache?.save();
    return losses;
  }
}

/** Each commit with its trail files. */
export function trailFilesAt(repository: Repository, commits: readonly string[]): Map<string, GitFiles> {
  return new Map(commits.map((commit) => [commit, commitFiles(repository, commit, TRAIL)]));
}
