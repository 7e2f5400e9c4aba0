import fs from 'node:fs';
import { join, posix } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { systemCode } from '../base/errors.ts';
import { ATTEST, AUDIT, KEYS, TRAIL } from '../base/layout.ts';
import { childPath } from '../base/tree.ts';
import type { Policy } from '../memory/policy.ts';

/** A look waits for this much quiet, so that a save by rename or a burst is one step, but no longer than the second. */
const QUIET_MS = 200;
const LONGEST_WAIT_MS = 3000;
/** There is a look this often without a notification: it finds files in new folders, and what the system dropped. */
const PATROL_MS = 2000;

/**
 * Says when something has happened to the trail, or beside a tracked file. What happened is found by
 * looking, so the few folders that hold such files are all that need watching, however large the repository.
 */
export class Notifier {
  private readonly root: string;
  private watchers: fs.FSWatcher[] = [];
  private lastAt?: number;

  constructor(root: string) {
    this.root = root;
  }

  /** Watches afresh, since a folder may have been replaced. */
  follow(policy: Policy, tracked: readonly string[]): void {
    const beside = tracked.map((path) => posix.dirname(path).replace(/^\.$/, ''));
    const folders = new Set(['', TRAIL, KEYS, AUDIT, ATTEST, ...beside]);
    const watchers = [...folders].flatMap((folder) => this.watch(folder, policy) ?? []);
    this.close();
    this.watchers = watchers;
  }

  /** Waits until it is time to look, and says whether something stirred. */
  async next(stop: AbortSignal): Promise<boolean> {
    const pause = (): Promise<void> => sleep(QUIET_MS / 4);
    const patrolAt = performance.now() + PATROL_MS;
    while (this.lastAt === undefined && performance.now() < patrolAt && !stop.aborted) await pause();
    const latest = performance.now() + LONGEST_WAIT_MS;
    while (this.lastAt !== undefined && performance.now() < Math.min(latest, this.lastAt + QUIET_MS)) await pause();
    const stirred = this.lastAt !== undefined;
    this.lastAt = undefined;
    return stirred;
  }

  close(): void {
    for (const watcher of this.watchers) watcher.close();
  }

  /** A folder that is gone, or one too many for the system, is left to the patrol. */
  private watch(folder: string, policy: Policy): fs.FSWatcher | undefined {
    const stir = (_: unknown, name?: string | null): void => {
      const path = childPath(folder, name?.normalize('NFC') ?? '');
      if (!name || `${path}/`.startsWith(`${TRAIL}/`) || policy.classOf(path)) this.lastAt = performance.now();
    };
    try {
      return fs.watch(join(this.root, folder), stir).on('error', stir);
    } catch (error) {
      if (systemCode(error)) return undefined;
      throw error;
    }
  }
}
