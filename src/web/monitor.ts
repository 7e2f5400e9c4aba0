/** Keeps a verification current for as long as a page shows it. With no page in view it does no work. */

import { problemOf } from '../base/errors.ts';
import type { CheckedTrail } from '../check/check.ts';
import { checkFolder } from '../check/check.ts';
import type { Policy } from '../memory/policy.ts';
import { Watchers } from '../watch/watchers.ts';
import type { Workspace } from '../workspace/workspace.ts';
import type { Notice } from './api.ts';
import { type Look, snapshotOf } from './snapshot.ts';

/** Changes come in bursts, as when git checks a branch out. */
const SETTLE_MS = 40;
/** The shortest pause before a recheck, for what no watcher reports: a write through a hard link, or on another machine. */
const RECHECK_MS = 1000;
/** The share of the time that rechecks may take, and that where no watcher can be relied on. */
const RECHECK_SHARE = 0.02;
const UNWATCHED_SHARE = 0.1;

export class Monitor {
  private readonly origin: Workspace;
  private readonly listeners = new Set<(notice: Notice) => void>();
  private watchers?: Watchers;
  /** What the last verification says there is to watch. */
  private scope?: { key: string; policy: Policy; store: CheckedTrail['store'] };
  private latest?: Promise<Look>;
  /** Whether `latest` began before a change, or before a page opened. */
  private outdated = false;
  private timer?: NodeJS.Timeout;
  private busy = false;

  constructor(workspace: Workspace) {
    this.origin = workspace;
  }

  /** A verification that starts now: that of `verify`, and the receipts in the trail, which need no network. */
  async checkNow(): Promise<Look> {
    const workspace = this.origin.fresh();
    const checked = await checkFolder(workspace, { anchors: { reach: 'offline' } });
    if (checked.basis) {
      const { store, settings } = checked.basis;
      this.scope = { key: JSON.stringify([store.stateFolder, settings.texts.policy]), policy: settings.policy, store };
    }
    return { workspace, checked };
  }

  /** The verification that the pages show, or else a new one. They ask again whenever another replaces it. */
  current(): Promise<Look> {
    return this.latest ?? this.checkNow();
  }

  /** The listener first hears of a verification that starts after this call. Returns the way to stop listening. */
  listen(listener: (notice: Notice) => void): () => void {
    this.listeners.add(listener);
    this.outdated = true;
    if (!this.busy) this.checkIn(0);
    return () => {
      this.listeners.delete(listener);
      if (this.listeners.size === 0) this.rest();
    };
  }

  private rest(): void {
    clearTimeout(this.timer);
    this.watchers?.close();
    this.watchers = undefined;
    this.latest = undefined;
  }

  private changed(): void {
    if (this.outdated) return;
    this.outdated = true;
    this.tell({ type: 'checking' });
    if (!this.busy) this.checkIn(SETTLE_MS);
  }

  private checkIn(delay: number): void {
    clearTimeout(this.timer);
    this.timer = setTimeout(() => void this.check(), delay);
  }

  private async check(): Promise<void> {
    this.busy = true;
    this.outdated = false;
    const started = performance.now();
    const listeners = [...this.listeners];
    const look = this.watchAndExamine();
    this.latest = look;
    const notice = await look.then(snapshotOf).then(
      (snapshot): Notice => ({ type: 'snapshot', snapshot }),
      (error: unknown): Notice => ({ type: 'failure', failure: problemOf(error, 'See what is wrong: mnema doctor') }),
    );
    for (const listener of listeners) if (this.listeners.has(listener)) listener(notice);
    const took = performance.now() - started;
    this.busy = false;
    if (this.listeners.size === 0) return;
    // A verification holds the lock that sealing needs, so under steady change it leaves that free part of the time.
    if (this.outdated) {
      this.tell({ type: 'checking' });
      this.checkIn(Math.max(SETTLE_MS, took / 2));
    } else {
      const share = notice.type === 'snapshot' && this.watchers?.complete ? RECHECK_SHARE : UNWATCHED_SHARE;
      this.checkIn(Math.max(RECHECK_MS, took / share));
    }
  }

  /** Watchers come first, so that a change during the verification is noticed. */
  private async watchAndExamine(): Promise<Look> {
    const watched = this.scope?.key;
    this.watchAnew();
    const look = await this.checkNow();
    return this.scope?.key === watched ? look : this.watchAndExamine();
  }

  /** A folder may have been replaced since the last time, so no watcher is kept. */
  private watchAnew(): void {
    const former = this.watchers;
    const workspace = this.origin.fresh();
    this.watchers = this.listeners.size > 0 ? new Watchers(() => this.changed()) : undefined;
    try {
      this.watchers?.watchTrail(workspace);
      this.watchers?.watchGit(workspace);
      if (!this.scope) return;
      this.watchers?.watchStore(this.scope.store);
      this.watchers?.watchTracked(workspace, this.scope.policy);
    } finally {
      former?.close();
    }
  }

  private tell(notice: Notice): void {
    for (const listener of this.listeners) listener(notice);
  }
}
