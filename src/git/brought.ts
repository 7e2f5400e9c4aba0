/** What git itself has put into the working folder lately: by moving HEAD, by a merge, or from a stash. */
import fs from 'node:fs';
import { join } from 'node:path';
import { LIMITS } from '../base/limits.ts';
import { isUnreadable } from '../base/tree.ts';
import { contentDigest } from '../memory/version.ts';
import { listedStashes } from './activity.ts';
import { type ReflogEntry, reflog } from './history.ts';
import { readBlobs } from './objects.ts';
import type { Repository } from './repository.ts';
import { records } from './run.ts';

const MOST_ENTRIES = 500;

/** Newest first. */
export function recentMoves(repository: Repository): ReflogEntry[] {
  return reflog(repository, 'HEAD', MOST_ENTRIES);
}

/** A commit changes no file: it takes what was there. */
function changesFiles({ message }: ReflogEntry): boolean {
  return !/^commit\b/.test(message);
}

export interface Since {
  time: number;
  /** The newest entry of the reflog that was seen before. The reflog's times are whole seconds. */
  mark?: string;
  stashes: readonly string[];
}

/** `files` has each path's digest now, null if it is gone. The answer has the digest that git gave some of them. */
export function broughtByGit(
  repository: Repository,
  entries: readonly ReflogEntry[],
  files: ReadonlyMap<string, string | null>,
  since: Since,
): Map<string, string | null> {
  const paths = [...files.keys()].filter((path) => !path.includes('\n'));
  const at = (commit: string | undefined): (string | null)[] => digestsAt(repository, commit, paths);
  const brought = new Map<string, string | null>();
  const note = (digests: (string | null)[], when: (index: number, now: string | null) => boolean): void => {
    for (const [index, path] of paths.entries())
      if (when(index, files.get(path) ?? null)) brought.set(path, digests[index] ?? null);
  };
  const present = paths.map((path) => files.get(path) ?? null);

  const old = entries.findIndex(({ line, seconds }) => line === since.mark || seconds < Math.floor(since.time / 1000));
  const recent = old < 0 ? entries : entries.slice(0, old);
  const move = recent.find(changesFiles);
  if (move) {
    const [from, to] = [at(entries[recent.findLastIndex(changesFiles) + 1]?.commit), at(move.commit)];
    note(to, (index, now) => to[index] !== from[index] || to[index] === now);
  }

  const stashes = since.stashes.length > 0 ? listedStashes(repository, repository.state().commonDir) : [];
  for (const stash of since.stashes) {
    const [base, tracked, untracked] = [at(`${stash}^1`), at(stash), at(`${stash}^3`)];
    const popped = !stashes.includes(stash);
    note(present, (index, now) => {
      const stashed = tracked[index] ?? untracked[index];
      return stashed !== base[index] && (popped || stashed === now);
    });
  }

  // A merge that is not committed yet has staged what it brought, or left it in conflict.
  if (['MERGE_HEAD', 'SQUASH_MSG', 'CHERRY_PICK_HEAD', 'REBASE_HEAD'].some((name) => isInGitDir(repository, name))) {
    const staged = new Set(records(repository.ask(['diff', '--cached', '--name-only', '--no-renames', '-z']), '\0'));
    note(present, (index) => staged.has(`${repository.prefix}${paths[index]}`));
  }
  return brought;
}

function isInGitDir(repository: Repository, name: string): boolean {
  return fs.existsSync(join(repository.state().gitDir, name));
}

function digestsAt(repository: Repository, commit: string | undefined, paths: readonly string[]): (string | null)[] {
  if (commit === undefined) return paths.map(() => null);
  const names = paths.map((path) => `${commit}:${repository.prefix}${path}`);
  return Array.from(readBlobs(repository, names, LIMITS.trackedFileBytes), (blob, index) =>
    isUnreadable(blob) ? null : contentDigest(paths[index] ?? '', blob),
  );
}
