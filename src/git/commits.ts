/** Answers the verifier's questions about commits. Each costs processes, and none comes up on an ordinary run. */

import { join } from 'node:path';
import * as v from 'valibot';
import { sha256 } from '#crypto';
import { once } from '../base/collections.ts';
import { parseAs } from '../base/json.ts';
import { NAME_DIGITS, rootOfName, segmentPath, TRAIL } from '../base/layout.ts';
import { LIMITS } from '../base/limits.ts';
import type { Tree, Unreadable } from '../base/tree.ts';
import { isSafePath, isUnreadable } from '../base/tree.ts';
import { readText } from '../disk/atomic-file.ts';
import { KeyedCache } from '../home/cache/keyed-cache.ts';
import type { ContentChange } from '../memory/combine.ts';
import type { CommitDescription, Commits } from '../verify/evidence.ts';
import { commitFiles, GitTree } from './git-tree.ts';
import { everyTrailBlob, formerTips, segmentsAt, segmentsInAny, stashCommits } from './history.ts';
import { describeObjects, readBlobs } from './objects.ts';
import type { Repository } from './repository.ts';
import { records } from './run.ts';

/** How far back a file's changes are searched for the versions that it was merged from. */
const MOST_CHANGES = 500;
const MOST_BRANCHES = 500;

/** Raise this when the rules change by which a recalled answer is worked out. */
const ANSWERS_EDITION = 1;

export class GitCommits implements Commits {
  private readonly repository: Repository;
  private readonly tips: readonly string[];
  private readonly answers?: KeyedCache;
  private readonly described = new Map<string, CommitDescription>();
  private readonly ancestry = new Map<string, boolean>();

  /** `cacheFolder` is the clone's, or undefined to work everything out again. */
  constructor(repository: Repository, tips: readonly string[], cacheFolder: string | undefined) {
    this.repository = repository;
    this.tips = tips;
    this.answers = cacheFolder === undefined ? undefined : new KeyedCache(join(cacheFolder, 'answers'));
  }

  readonly prepared: Commits['prepared'] = once(() => {
    const read = (name: string): string | undefined => readText(join(this.repository.state().gitDir, name));
    const messages = ['MERGE_MSG', 'SQUASH_MSG'].flatMap((name) => read(name) ?? []);
    return messages.length > 0
      ? { message: messages.join('\n'), isMerge: read('MERGE_HEAD') !== undefined }
      : undefined;
  });

  recall(question: readonly string[], answer: () => string | undefined): string | undefined {
    // In a shallow clone, the same tips have more ancestors after a fetch.
    if (!this.answers || this.repository.state().shallow) return answer();
    const key = sha256(JSON.stringify([ANSWERS_EDITION, this.tips, question]));
    const known = parseAs(v.string(), this.answers.get(key) ?? '');
    if (known !== undefined) return known;
    const found = answer();
    if (found !== undefined) this.answers.set(key, JSON.stringify(found));
    this.answers.save();
    return found;
  }

  describe(commit: string): CommitDescription {
    let description = this.described.get(commit);
    if (!description) {
      const output = this.repository.ask(['rev-list', '--max-count=1', '--format=%P%n%B', commit, '--'])?.toString();
      const [, parents = '', ...message] = (output ?? '').split('\n');
      description = { message: message.join('\n'), isMerge: parents.includes(' ') };
      this.described.set(commit, description);
    }
    return description;
  }

  isAncestor(commit: string, of: string): boolean {
    const key = `${commit} ${of}`;
    const isAncestor = this.ancestry.get(key) ?? this.repository.isAncestor(commit, of);
    this.ancestry.set(key, isAncestor);
    return isAncestor;
  }

  inTips(source: string): (Uint8Array | Unreadable)[] {
    return this.read(source, this.tips);
  }

  /** A stash's first parent is where it was made, and its third holds what was untracked. */
  inStashes(source: string): (Uint8Array | Unreadable)[] {
    const { repository } = this;
    const stashes = stashCommits(repository);
    if (stashes.length === 0 || !isAskable(source)) return [];
    const options = ['--stdin', '--diff-merges=first-parent', '-r', '--no-patch', '--no-renames'];
    const input = `${stashes.join('\n')}\n`;
    const changed = records(
      repository.ask(['diff-tree', ...options, '--', repository.prefix + source], { input }),
      '\n',
    );
    const untracked = this.read(
      source,
      stashes.map((commit) => `${commit}^3`),
    );
    return [...this.read(source, changed), ...untracked.filter((bytes) => !isUnreadable(bytes))];
  }

  *changesTo(source: string): Generator<ContentChange> {
    const { repository } = this;
    if (!isAskable(source) || this.tips.length === 0) return;
    const paths = [...new Set([source, source.normalize('NFD')])].map((name) => repository.prefix + name);
    const commits = repository.ask([
      'rev-list',
      '--full-history',
      '--topo-order',
      `--max-count=${MOST_CHANGES}`,
      ...this.tips,
      '--',
      ...paths,
    ]);
    const options = ['--stdin', '--root', '--no-commit-id', '-m', '-r', '--raw', '--no-abbrev', '--no-renames'];
    const changes = records(
      repository.ask(['diff-tree', ...options, '--', ...paths], { input: commits?.toString() ?? '' }),
      '\n',
    );
    const blobs = readBlobs(
      repository,
      changes.flatMap((line) => line.split(' ').slice(2, 4)),
      LIMITS.comparedBytes,
    );
    const next = (): Uint8Array | undefined => {
      const blob = blobs.next().value;
      return isUnreadable(blob) ? undefined : blob;
    };
    for (let left = changes.length; left > 0; left--) yield { before: next(), after: next() };
  }

  whereMet(source: string, segments: readonly string[]): (Uint8Array | Unreadable)[] {
    const { repository } = this;
    if (this.tips.length === 0) return [];
    const paths = segments.map(segmentPath);
    const touched = [
      'rev-list',
      '--full-history',
      ...this.tips,
      '--',
      ...paths.map((path) => repository.prefix + path),
    ];
    const commits = records(repository.ask(touched), '\n');
    const revisions = commits.flatMap((commit) => [commit, `${commit}^1`, `${commit}^2`]);
    const held = revisions.map((revision) => once(() => segmentsAt(repository, revision)));
    const holdsAll = (index: number): boolean => segments.every((name) => held[index]?.().has(name));
    return this.read(
      source,
      commits.filter((_, index) => holdsAll(3 * index) && !holdsAll(3 * index + 1) && !holdsAll(3 * index + 2)),
    );
  }

  *branchesWith(roots: readonly string[]): Generator<Tree> {
    const { repository } = this;
    const wanted = new Set(roots.map((root) => root.slice(0, NAME_DIGITS)));
    const hasOne = (names: ReadonlySet<string>): boolean => [...names].some((name) => wanted.has(rootOfName(name)));
    const args = ['for-each-ref', '--sort=-committerdate', `--count=${MOST_BRANCHES}`, '--format=%(objectname)'];
    const tips = [...new Set(records(repository.ask([...args, 'refs/heads/', 'refs/remotes/']), '\n'))];
    const holdsOne = (tip: string): boolean => hasOne(segmentsAt(repository, tip));
    const trailAt = (tip: string): Tree => new GitTree(repository, commitFiles(repository, tip, TRAIL));
    for (const tip of tips) if (holdsOne(tip)) yield trailAt(tip);

    // A rebase that drops a commit picks the later ones from the branch as it was. The default branch may drop none.
    const { ofDefault, rewritten } = formerTips(repository, MOST_BRANCHES);
    if (rewritten.length === 0 || hasOne(segmentsInAny(repository, ofDefault))) return;
    for (const tip of rewritten) if (holdsOne(tip)) yield trailAt(tip);
  }

  everHeld(wanted: (path: string) => boolean): [path: string, bytes: Uint8Array][] {
    const files = this.trailBlobs().filter(({ path }) => wanted(path));
    const blobs = readBlobs(
      this.repository,
      files.map(({ oid }) => oid),
      LIMITS.segmentBytes,
    );
    return files.flatMap(({ path }): [string, Uint8Array][] => {
      const blob = blobs.next().value;
      return isUnreadable(blob) ? [] : [[path, blob]];
    });
  }

  private readonly trailBlobs = once(() => everyTrailBlob(this.repository));

  private idsOf(source: string, revisions: readonly string[]): (string | undefined)[] {
    if (!isAskable(source)) return [];
    const names = revisions.map((revision) => `${revision}:${this.repository.prefix}${source}`);
    return describeObjects(this.repository, names).map((object) => object?.oid);
  }

  private read(source: string, revisions: readonly string[]): (Uint8Array | Unreadable)[] {
    const ids = this.idsOf(source, revisions);
    const blobs = readBlobs(
      this.repository,
      ids.flatMap((id) => id ?? []),
      LIMITS.trackedFileBytes,
    );
    return ids.map((id) => (id ? blobs.next().value : { unreadable: 'missing' }));
  }
}

/** Git takes one name to a line, and holds nothing outside the folder. */
function isAskable(source: string): boolean {
  return isSafePath(source) && !source.includes('\n');
}
