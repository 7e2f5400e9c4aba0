import type { Stats } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { type FSWatcher, watch as watchFiles } from 'chokidar';
import { TRAIL } from '../base/layout.ts';
import type { Policy } from '../memory/policy.ts';
import { pathInside } from '../store/disk-tree.ts';
import { settingsInForce } from './settings.ts';
import type { Workspace } from './workspace.ts';

/** A look waits for this much quiet, so that a save by rename or a burst is one step, but no longer than the second. */
const QUIET_MS = 200;
const LONGEST_WAIT_MS = 3000;
/** The system's notifications can be lost, so there is a look this often without one. */
const PATROL_MS = 5000;

/** Says when something has happened to the tracked files or to the trail. What happened is found by looking. */
export class Notifier {
  private readonly root: string;
  private readonly failed: (error: unknown) => void;
  private watcher?: FSWatcher;
  private policy = '';
  private lastAt?: number;

  constructor(root: string, failed: (error: unknown) => void) {
    this.root = root;
    this.failed = failed;
  }

  /** Starts afresh whenever another policy is in force. */
  async follow(workspace: Workspace): Promise<void> {
    const { policy, texts } = await settingsInForce(workspace);
    if (this.policy === JSON.stringify(texts.policy)) return;
    this.policy = JSON.stringify(texts.policy);
    await this.close();
    const ignored = (path: string, stats?: Stats): boolean =>
      isIgnored(policy, pathInside(this.root, path) ?? '', stats);
    const watcher = watchFiles(this.root, {
      ignored,
      ignoreInitial: true,
      followSymlinks: false,
      ignorePermissionErrors: true,
    });
    this.watcher = watcher;
    watcher.on('error', this.failed).on('all', () => {
      this.lastAt = performance.now();
    });
    await new Promise<void>((ready) => watcher.once('ready', ready));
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

  async close(): Promise<void> {
    await this.watcher?.close();
  }
}

function isIgnored(policy: Policy, path: string, stats: Stats | undefined): boolean {
  if (/(^|\/)\.git$/.test(path)) return true;
  if (path === '' || !stats || `${path}/`.startsWith(`${TRAIL}/`)) return false;
  return stats.isDirectory() ? policy.skips(path.normalize('NFC')) : !policy.classOf(path.normalize('NFC'));
}
