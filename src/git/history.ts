/** What git's history and reflogs can tell about trail files that are no longer where they were. */
import fs from 'node:fs';
import { join } from 'node:path';
import * as v from 'valibot';
import { groupBy } from '../base/collections.ts';
import { ARCHIVES, AUDIT, archiveOfPath, KEYS, PROJECT_KEY, segmentOfPath } from '../base/layout.ts';
import { isUnreadable } from '../base/tree.ts';
import { readText } from '../disk/atomic-file.ts';
import { listedStashes } from './activity.ts';
import { archivedFiles, archivedNames } from './archives.ts';
import { blobId, describeObjects } from './objects.ts';
import type { Repository } from './repository.ts';
import { records } from './run.ts';

/** A trail file that one of a commit's parents has, and the commit has deleted or changed. */
export const Loss = v.object({ commit: v.string(), path: v.string(), oid: v.string() });
export type Loss = v.InferOutput<typeof Loss>;

/**
 * The losses in every commit that `tips` reach and `seen` do not. Whatever an ancestor holds and a
 * tip lacks was lost along some link between them, so each commit is compared with each of its
 * parents. No path simplifies the walk: that would miss a merge that discards one side.
 */
export function findLosses(repository: Repository, tips: readonly string[], seen: readonly string[]): Loss[] {
  const { head, parents } = repository.state();
  // After a commit, HEAD is all that is new.
  const justHead = tips.every((tip) => tip === head) && parents.every((parent) => seen.includes(parent));
  const commits = justHead
    ? `${head}\n`
    : repository.run(['rev-list', '--ignore-missing', ...tips, '--not', ...seen, '--']).toString();
  if (commits === '') return [];
  return withoutArchived(repository, changedFiles(repository, commits, [KEYS, AUDIT], 'lost'));
}

/**
 * Leaves out each file that its commit moved into an archive, byte for byte. From then on the
 * archive stands for it: whoever loses the file loses the archive.
 */
function withoutArchived(repository: Repository, losses: Loss[]): Loss[] {
  const commits = new Set(losses.flatMap(({ commit, path }) => (segmentOfPath(path) ? `${commit}\n` : [])));
  if (commits.size === 0) return losses;
  const lossesOf = groupBy(losses, ({ commit }) => commit);
  const added = changedFiles(repository, [...commits].join(''), [ARCHIVES], 'added');
  const moved = new Set<Loss>();
  for (const additions of groupBy(added, ({ oid, path }) => `${oid} ${path}`).values()) {
    const files = additions[0] && archivedFiles(repository, additions[0]);
    if (!files || isUnreadable(files)) continue;
    for (const loss of additions.flatMap(({ commit }) => lossesOf.get(commit) ?? [])) {
      const bytes = files.get(loss.path);
      if (bytes && blobId(bytes, loss.oid) === loss.oid) moved.add(loss);
    }
  }
  return losses.filter((loss) => !moved.has(loss));
}

/** The files in these folders that each commit has lost or added, against each of its parents. `commits` has one on each line. */
function changedFiles(
  repository: Repository,
  commits: string,
  folders: readonly string[],
  change: 'lost' | 'added',
): Loss[] {
  const [filter, oidField] = change === 'lost' ? ['DMT', 2] : ['AM', 3];
  const options = ['--stdin', '--root', '-m', '-r', '-z', '--raw', '--no-abbrev', '--no-renames'];
  const paths = folders.map((folder) => repository.prefix + folder);
  // diff-tree loads the index, which it has no use for here, and which can be large.
  const env = { GIT_INDEX_FILE: `${repository.state().gitDir}/mnema-no-index` };
  const args = ['diff-tree', ...options, `--diff-filter=${filter}`, '--', ...paths];
  const fields = records(repository.run(args, { input: commits, env }), '\0').values();
  const files: Loss[] = [];
  let commit = '';
  for (const field of fields) {
    if (!field.startsWith(':')) commit = field.trim();
    else {
      const path = String(fields.next().value).slice(repository.prefix.length);
      files.push({ commit, oid: field.split(' ')[oidField] ?? '', path });
    }
  }
  return files;
}

export function subjectOf(repository: Repository, commit: string): string {
  return records(repository.ask(['rev-list', '--max-count=1', '--format=%s', commit, '--']), '\n')[1] ?? '';
}

/** Whether the commit, or any before it, has a trail in the repository's `prefix`. */
export function everHadTrail(repository: Repository, commit: string): boolean {
  const args = ['rev-list', '--max-count=1', '--full-history', commit, '--', repository.prefix + PROJECT_KEY];
  return records(repository.ask(args), '\n').length > 0;
}

/**
 * The names of the segments among these files, loose or archived. Call it after the trail has been
 * verified: an archive that this process has met is then not read again.
 */
export function heldSegments(repository: Repository, files: Iterable<[string, { oid: string }]>): Set<string> {
  const names = new Set<string>();
  for (const [path, { oid }] of files) {
    const loose = path.endsWith('.jsonl') && segmentOfPath(path);
    if (loose) names.add(loose);
    else if (archiveOfPath(path)) for (const name of archivedNames(repository, { path, oid })) names.add(name);
  }
  return names;
}

/** The names of the segments at a revision; none if there is no such revision. */
export function segmentsAt(repository: Repository, revision: string): Set<string> {
  const folders = [AUDIT, ARCHIVES].map((folder) => `${repository.prefix}${folder}/`);
  const entries = records(repository.ask(['ls-tree', '-z', '--end-of-options', revision, ...folders]), '\0');
  const fileOf = (entry: string): [string, { oid: string }] => {
    const tab = entry.indexOf('\t');
    return [
      entry.slice(tab + 1 + repository.prefix.length),
      { oid: entry.slice(entry.lastIndexOf(' ', tab) + 1, tab) },
    ];
  };
  return heldSegments(repository, entries.map(fileOf));
}

/** The names of the segments that any of these commits holds. */
export function segmentsInAny(repository: Repository, commits: readonly string[]): Set<string> {
  if (commits.length === 0) return new Set();
  const args = ['rev-list', '--objects', '--no-walk', '--sparse', '--missing=allow-any', '--ignore-missing', '--stdin'];
  const output = repository.run([...args, '--', repository.prefix + AUDIT], { input: `${commits.join('\n')}\n` });
  const fileOf = (line: string): [string, { oid: string }] => [
    line.slice(Math.max(line.lastIndexOf(`${AUDIT}/`), 0)),
    { oid: line.slice(0, line.indexOf(' ')) },
  ];
  return heldSegments(repository, records(output, '\n').map(fileOf));
}

export function localBranches(repository: Repository): { branch: string; tip: string }[] {
  return records(repository.run(['for-each-ref', '--format=%(refname) %(objectname)', 'refs/heads/']), '\n').map(
    (line) => {
      const [branch = '', tip = ''] = line.split(' ');
      return { branch, tip };
    },
  );
}

/** Where a ref has stood, newest first. */
export function reflog(repository: Repository, ref: string, most = -1): ReflogEntry[] {
  const options = ['--walk-reflogs', `--max-count=${most}`, '--no-show-signature', '--date=unix'];
  return records(repository.ask(['log', ...options, '--format=%H %gd %gs', ref, '--']), '\n').flatMap((line) => {
    const [, commit, seconds, message = ''] = /^(\w+) [^ ]*@\{(\d+)\} ?(.*)/s.exec(line) ?? [];
    return commit ? [{ commit, seconds: Number(seconds), message, line }] : [];
  });
}

export interface ReflogEntry {
  commit: string;
  seconds: number;
  message: string;
  /** All of it, by which it can be known again. */
  line: string;
}

/** Where git keeps the stash of `--autostash` while a rebase or a merge has stopped. No reflog lists it. */
const AUTOSTASH_FILES = ['rebase-merge/autostash', 'rebase-apply/autostash', 'MERGE_AUTOSTASH'];

/** Newest first. */
export function stashCommits(repository: Repository): string[] {
  if (!mayHaveStash(repository)) return [];
  const { gitDir, commonDir } = repository.state();
  const inFiles = AUTOSTASH_FILES.map((name) => /^[0-9a-f]{40,64}/.exec(readText(join(gitDir, name)) ?? '')?.[0]);
  const inReftable = fs.existsSync(join(gitDir, 'reftable')) ? repository.findCommit('MERGE_AUTOSTASH') : undefined;
  return [...inFiles, inReftable, ...listedStashes(repository, commonDir)].flatMap((commit) => commit ?? []);
}

/** The paths, from the trail's folder, that any stash changes. A stash's third parent holds what was untracked. */
export function stashedPaths(repository: Repository): Set<string> {
  const stashes = stashCommits(repository);
  if (stashes.length === 0) return new Set();
  const untracked = describeObjects(
    repository,
    stashes.map((commit) => `${commit}^3`),
  );
  const input = [...stashes, ...untracked.flatMap((object) => object?.oid ?? [])].map((it) => `${it}\n`).join('');
  const options = ['--stdin', '--root', '--diff-merges=first-parent', '--no-commit-id', '--no-renames', '--name-only'];
  const paths = records(repository.ask(['diff-tree', ...options, '-r', '-z'], { input }), '\0');
  const { prefix } = repository;
  return new Set(paths.flatMap((path) => (path.startsWith(prefix) ? path.slice(prefix.length) : [])));
}

/** False only if there is none. It reads git's files, and so spares a process. */
function mayHaveStash(repository: Repository): boolean {
  const { gitDir, commonDir } = repository.state();
  const shared = ['logs/refs/stash', 'reftable'].map((name) => join(commonDir, name));
  return [...shared, ...AUTOSTASH_FILES.map((name) => join(gitDir, name))].some((path) => fs.existsSync(path));
}

export function isDefaultBranch(repository: Repository, branch: string): boolean {
  return defaultBranches(repository).includes(branch.slice('refs/heads/'.length));
}

/** The short names that count as the default branch's. */
function defaultBranches(repository: Repository): (string | undefined)[] {
  const remote = `refs/remotes/${repository.mainRemote()}/`;
  const remoteDefault = records(repository.ask(['symbolic-ref', '--quiet', `${remote}HEAD`]), '\n')[0]?.slice(
    remote.length,
  );
  return [remoteDefault, repository.config('init.defaultbranch'), 'main', 'master'];
}

/** Where the default branch has stood, and at most `most` commits at which remote branches stood before a forced push. */
export function formerTips(repository: Repository, most: number): { ofDefault: string[]; rewritten: string[] } {
  const walk = ['log', '--walk-reflogs', '--no-show-signature', '--format=%H %gD', '--remotes', '--'];
  const entries = records(repository.ask(walk), '\n').flatMap((line) => {
    const [, commit, branch] = /^(\w+) (?:refs\/remotes\/)?[^/]+\/(.+)@\{/.exec(line) ?? [];
    return commit && branch ? { commit, branch } : [];
  });
  if (entries.length === 0) return { ofDefault: [], rewritten: [] };
  const input = entries.map(({ commit }) => `${commit}\n`).join('');
  const onNoBranch = new Set(
    records(repository.ask(['rev-list', '--stdin', '--not', '--remotes', '--'], { input }), '\n'),
  );
  const rewritten = [...new Set(entries.map(({ commit }) => commit))].filter((commit) => onNoBranch.has(commit));
  // Where the default branch stood when the clone was made is only in the reflog of the remote's HEAD.
  const defaults = ['HEAD', ...defaultBranches(repository)];
  return {
    ofDefault: entries.flatMap(({ commit, branch }) => (defaults.includes(branch) ? commit : [])),
    rewritten: rewritten.slice(0, most),
  };
}

/** Every version of every trail file that any ref, reflog or stash still reaches, by path. */
export function everyTrailBlob(repository: Repository): { path: string; oid: string }[] {
  const commits = repository.run(['rev-list', '--all', '--reflog', ...stashCommits(repository), '--']).toString();
  const added = changedFiles(repository, commits, [KEYS, AUDIT], 'added');
  return [...new Map(added.map(({ path, oid }) => [`${oid} ${path}`, { path, oid }])).values()];
}
