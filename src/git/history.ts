/** What git's history and reflogs can tell about trail files that are no longer where they were. */
import * as v from 'valibot';
import { AUDIT, KEYS, PROJECT_KEY, segmentOfPath } from '../base/layout.ts';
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
  const { gitDir, head, parents } = repository.state();
  // After a commit, HEAD is all that is new.
  const justHead = tips.every((tip) => tip === head) && parents.every((parent) => seen.includes(parent));
  const commits = justHead
    ? `${head}\n`
    : repository.run(['rev-list', '--ignore-missing', ...tips, '--not', ...seen, '--']).toString();
  if (commits === '') return [];
  const paths = [KEYS, AUDIT].map((folder) => repository.prefix + folder);
  const options = ['--stdin', '-m', '-r', '-z', '--raw', '--no-abbrev', '--no-renames', '--diff-filter=DMT'];
  // diff-tree loads the index, which it has no use for here, and which can be large.
  const env = { GIT_INDEX_FILE: `${gitDir}/mnema-no-index` };
  const output = repository.run(['diff-tree', ...options, '--', ...paths], { input: commits, env });
  const fields = records(output, '\0').values();
  const losses: Loss[] = [];
  let commit = '';
  for (const field of fields) {
    if (!field.startsWith(':')) commit = field.trim();
    else
      losses.push({
        commit,
        oid: field.split(' ')[2] ?? '',
        path: String(fields.next().value).slice(repository.prefix.length),
      });
  }
  return losses;
}

export function subjectOf(repository: Repository, commit: string): string {
  return records(repository.ask(['rev-list', '--max-count=1', '--format=%s', commit, '--']), '\n')[1] ?? '';
}

/** Whether the commit, or any before it, has a trail in the repository's `prefix`. */
export function everHadTrail(repository: Repository, commit: string): boolean {
  const args = ['rev-list', '--max-count=1', '--full-history', commit, '--', repository.prefix + PROJECT_KEY];
  return records(repository.ask(args), '\n').length > 0;
}

export function segmentNames(paths: Iterable<string>): Set<string> {
  return new Set([...paths].flatMap((path) => (path.endsWith('.jsonl') && segmentOfPath(path)) || []));
}

/** The names of the segments at a revision; none if there is no such revision. */
export function segmentsAt(repository: Repository, revision: string): Set<string> {
  const output = repository.ask([
    'ls-tree',
    '--name-only',
    '-z',
    '--end-of-options',
    revision,
    `${repository.prefix}${AUDIT}/`,
  ]);
  return segmentNames(records(output, '\0').map((path) => path.slice(repository.prefix.length)));
}

/** The names of the segments that any of these commits holds. */
export function segmentsInAny(repository: Repository, commits: readonly string[]): Set<string> {
  if (commits.length === 0) return new Set();
  const args = ['rev-list', '--objects', '--no-walk', '--sparse', '--missing=allow-any', '--ignore-missing', '--stdin'];
  const output = repository.run([...args, '--', repository.prefix + AUDIT], { input: `${commits.join('\n')}\n` });
  return segmentNames(records(output, '\n').map((line) => line.slice(Math.max(line.lastIndexOf(`${AUDIT}/`), 0))));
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

export function isDefaultBranch(repository: Repository, branch: string): boolean {
  const remote = `refs/remotes/${repository.mainRemote()}/`;
  const remoteDefault = records(repository.ask(['symbolic-ref', '--quiet', `${remote}HEAD`]), '\n')[0]?.slice(
    remote.length,
  );
  return [remoteDefault, repository.config('init.defaultbranch'), 'main', 'master'].includes(
    branch.slice('refs/heads/'.length),
  );
}

/** Every version of every trail file that any ref, reflog or stash still reaches, by path. */
export function everyTrailBlob(repository: Repository): { path: string; oid: string }[] {
  const stashes = reflog(repository, 'refs/stash').map(({ commit }) => commit);
  const commits = repository.run(['rev-list', '--all', '--reflog', ...stashes, '--']).toString();
  const options = [
    '--stdin',
    '--root',
    '--no-commit-id',
    '-m',
    '-r',
    '-z',
    '--raw',
    '--no-abbrev',
    '--no-renames',
    '--diff-filter=AM',
  ];
  const paths = [KEYS, AUDIT].map((folder) => repository.prefix + folder);
  const fields = records(repository.run(['diff-tree', ...options, '--', ...paths], { input: commits }), '\0').values();
  const blobs = new Map<string, { path: string; oid: string }>();
  for (const field of fields) {
    const blob = { oid: field.split(' ')[3] ?? '', path: String(fields.next().value).slice(repository.prefix.length) };
    blobs.set(`${blob.oid} ${blob.path}`, blob);
  }
  return [...blobs.values()];
}
