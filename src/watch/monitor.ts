/** The one loop that verifies a folder again after each change. `watch` and the local page listen to it. */

import { type Checked, type CheckedTrail, checkFolder } from '../check/check.ts';
import type { Policy } from '../memory/policy.ts';
import type { Workspace } from '../workspace/workspace.ts';
import { Watcher } from './watcher.ts';

/** One verification, with the workspace that it was made of. */
export interface FolderCheck {
  workspace: Workspace;
  checked: Checked;
}

export interface MonitorListener {
  /** Something has changed, so the last verification no longer holds. */
  changed?(): void;
  /** Runs before each verification. */
  prepare?(): Promise<void>;
  checked(check: FolderCheck): Promise<void>;
  /** The verification failed, or this listener's handling of it. The loop goes on. */
  failed(error: unknown): void;
}

/** Steady change puts a verification off for at most this many spells of quiet. */
const MOST_WAITS = 15;
/** The shortest pause before a recheck, for what no watcher reports: a write through a hard link, or on another machine. */
const RECHECK_MS = 1000;
/** The share of the time that rechecks may take, and that where no watcher can be relied on. */
const RECHECK_SHARE = 0.02;
const UNWATCHED_SHARE = 0.1;

/** With no listener it does no work. */
export class Monitor {
  private readonly origin: Workspace;
  private readonly quietMs: number;
  private readonly listeners = new Set<MonitorListener>();
  private watcher?: Watcher;
  /** What the last verification says there is to watch. */
  private scope?: { key: string; policy: Policy; store: CheckedTrail['store']; paths: string[] };
  private latest?: Promise<FolderCheck>;
  /** When `latest` was first overtaken, by a change or a new listener. */
  private outdatedAt?: number;
  private notBefore = 0;
  private timer?: NodeJS.Timeout;
  private busy = false;

  /** Changes come in bursts, as when git checks a branch out. A verification waits for `quietMs` without one. */
  constructor(workspace: Workspace, quietMs: number) {
    this.origin = workspace;
    this.quietMs = quietMs;
  }

  /** A verification that starts now: that of `verify`, and the receipts in the trail, which need no network. */
  async checkNow(): Promise<FolderCheck> {
    const workspace = this.origin.fresh();
    const checked = await checkFolder(workspace, { anchors: { reach: 'offline' } });
    if (checked.basis) {
      const { store, settings } = checked.basis;
      const paths = checked.files.map(({ path }) => path);
      const key = JSON.stringify([store.stateFolder, settings.texts.policy]);
      this.scope = { key, policy: settings.policy, store, paths };
    }
    return { workspace, checked };
  }

  /** The verification that the listeners have, or else a new one. */
  current(): Promise<FolderCheck> {
    return this.latest ?? this.checkNow();
  }

  /** The listener first hears of a verification that starts after this call. Returns the way to stop listening. */
  listen(listener: MonitorListener): () => void {
    this.listeners.add(listener);
    this.outdatedAt ??= performance.now();
    if (!this.busy) this.checkIn(0);
    return () => {
      this.listeners.delete(listener);
      if (this.listeners.size === 0) this.stop();
    };
  }

  /** Asks for another verification, as a change does. */
  checkAgain(): void {
    const now = performance.now();
    if (this.outdatedAt === undefined) this.tellChanged();
    this.outdatedAt ??= now;
    const due = Math.min(now + this.quietMs, this.outdatedAt + MOST_WAITS * this.quietMs);
    if (!this.busy) this.checkIn(Math.max(due, this.notBefore) - now);
  }

  private stop(): void {
    clearTimeout(this.timer);
    this.watcher?.close();
    this.watcher = undefined;
    this.latest = undefined;
  }

  private checkIn(delay: number): void {
    clearTimeout(this.timer);
    this.timer = setTimeout(() => void this.check(), Math.max(delay, 0));
  }

  private async check(): Promise<void> {
    this.busy = true;
    this.outdatedAt = undefined;
    const started = performance.now();
    const listeners = [...this.listeners];
    const check = this.watchAndCheck(listeners);
    this.latest = check;
    const [{ status }] = await Promise.allSettled([check]);
    for (const listener of listeners.filter((it) => this.listeners.has(it)))
      await check.then((it) => listener.checked(it)).catch((error: unknown) => listener.failed(error));
    const took = performance.now() - started;
    this.busy = false;
    if (this.listeners.size === 0) return;
    // A verification holds the lock that sealing needs, so under steady change it leaves that free part of the time.
    this.notBefore = performance.now() + took / 2;
    if (this.outdatedAt === undefined) {
      const share = status === 'fulfilled' && this.watcher?.complete ? RECHECK_SHARE : UNWATCHED_SHARE;
      this.checkIn(Math.max(RECHECK_MS, took / share));
    } else {
      this.tellChanged();
      this.checkAgain();
    }
  }

  /** The watcher comes first, so that a change during the verification is noticed. */
  private async watchAndCheck(listeners: readonly MonitorListener[]): Promise<FolderCheck> {
    const watched = this.scope?.key;
    this.watchAnew();
    for (const listener of listeners) await listener.prepare?.();
    const check = await this.checkNow();
    return this.scope?.key === watched ? check : this.watchAndCheck(listeners);
  }

  /** A folder may have been replaced since the last time, so no watcher is kept. */
  private watchAnew(): void {
    const former = this.watcher;
    const workspace = this.origin.fresh();
    this.watcher = this.listeners.size > 0 ? new Watcher(() => this.checkAgain()) : undefined;
    try {
      this.watcher?.watchTrail(workspace);
      this.watcher?.watchGit(workspace);
      if (!this.scope) return;
      this.watcher?.watchStore(this.scope.store);
      this.watcher?.watchTracked(workspace, this.scope.policy, this.scope.paths);
    } finally {
      former?.close();
    }
  }

  private tellChanged(): void {
    for (const listener of this.listeners) listener.changed?.();
  }
}
