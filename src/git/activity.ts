/** Whether git is changing the working folder, as in a switch, a pull or a rebase, and which stashes it has put by. */

import fs from 'node:fs';
import { join } from 'node:path';
import { readText } from '../disk/atomic-file.ts';
import type { Repository } from './repository.ts';
import { records } from './run.ts';

/** File times are coarse, and git moves HEAD a moment after it has written the index. */
const SLACK_MS = 50;

/** An older lock is taken for one that a crash left, or one that git holds while an editor is open. */
const LOCK_AGE_MS = 5000;

export function wasGitBusy(repository: Repository, since: number): boolean {
  const { gitDir } = repository.state();
  const changedAt = (name: string): number => fs.statSync(join(gitDir, name), { throwIfNoEntry: false })?.ctimeMs ?? 0;
  const now = Date.now();
  const isRecent = (name: string, from: number): boolean =>
    changedAt(name) >= from && changedAt(name) <= now + SLACK_MS;
  // Git renames the lock to the index, so they are looked at in that order.
  return (
    isRecent('index.lock', now - LOCK_AGE_MS) || ['index', 'HEAD'].some((name) => isRecent(name, since - SLACK_MS))
  );
}

/** The commits of `git stash list`, newest first. Git is run only where its reflogs are no plain files. */
export function listedStashes(repository: Repository, commonDir: string): string[] {
  if (fs.existsSync(join(commonDir, 'reftable')))
    return records(repository.ask(['rev-list', '--walk-reflogs', 'refs/stash', '--']), '\n');
  const log = readText(join(commonDir, 'logs/refs/stash')) ?? '';
  return Array.from(log.matchAll(/^\w+ (\w+)/gm), ([, commit = '']) => commit).reverse();
}
