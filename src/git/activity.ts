/** Whether git is changing the working folder, as in a switch, a pull or a rebase. */

import fs from 'node:fs';
import { join } from 'node:path';
import type { Repository } from './repository.ts';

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
