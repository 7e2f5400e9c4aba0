/** Watches a trail's folder: logs the changes that pass no hook, and tells of drift. It signs nothing. */

import { once } from 'node:events';
import { appendKey } from '../identity/credentials.ts';
import { needsAttention } from '../memory/state.ts';
import type { LoggedStep } from '../observe/open-calls.ts';
import { observe } from '../observe/tool-calls.ts';
import { type FileReport, type FindingReport, type Report, toReport } from '../report/report.ts';
import type { Workspace } from '../workspace/workspace.ts';
import { type FolderCheck, Monitor, type MonitorListener } from './monitor.ts';

/** What has gone wrong since the last alarm. */
export interface Alarm extends Pick<Report, 'verdict' | 'project' | 'findings'> {
  files: FileReport[];
}

export interface WatchListener {
  ready(): void;
  logged(steps: readonly LoggedStep[]): void;
  /** The trail itself has just been found sound, so its settings are the ones that were signed. */
  sound(): Promise<void>;
  alarm(alarm: Alarm): void;
  /** Watching goes on. */
  failed(error: unknown): void;
}

/** A save by rename, or a burst of writes, is logged as one step if it pauses for less than this. */
const QUIET_MS = 200;

/** Runs until `stop`. */
export async function watch(workspace: Workspace, listener: WatchListener, stop: AbortSignal): Promise<void> {
  appendKey(workspace);
  const monitor = new Monitor(workspace, QUIET_MS);
  // What keeps a verification from running at all ends the command.
  await monitor.checkNow();
  const stopListening = monitor.listen(new Alarms(workspace, listener, monitor));
  if (!stop.aborted) await once(stop, 'abort');
  stopListening();
}

/** Logs changes before each verification, and tells of each problem once. */
class Alarms implements MonitorListener {
  private readonly workspace: Workspace;
  private readonly listener: WatchListener;
  private readonly monitor: Monitor;
  /** The problems of the last verification, and those of them that have been told of. */
  private seen?: ReadonlySet<string>;
  private told = new Set<string>();
  /** The paths whose changes wait for an open call. */
  private waiting: readonly string[] = [];

  constructor(workspace: Workspace, listener: WatchListener, monitor: Monitor) {
    this.workspace = workspace;
    this.listener = listener;
    this.monitor = monitor;
  }

  /** A trail that is too broken to log in can still be verified. */
  async prepare(): Promise<void> {
    try {
      const { steps, waiting } = await observe(this.workspace.fresh());
      this.waiting = waiting;
      if (steps.length > 0) this.listener.logged(steps);
    } catch (error) {
      this.waiting = [];
      this.listener.failed(error);
    }
  }

  async checked({ checked }: FolderCheck): Promise<void> {
    const files = checked.files.filter(needsAttention);
    const report = toReport({ ...checked, files });
    // Each problem has a key that stays the same for as long as the problem does.
    const problems = new Map<string, FileReport | FindingReport>([
      ...report.findings.map((finding) => [finding.id, finding] as const),
      ...report.files.map((file, at) => [JSON.stringify([file.path, file.state, files[at]?.version]), file] as const),
    ]);
    const { seen } = this;
    this.seen = new Set(problems.keys());
    if (!seen) this.listener.ready();
    if (report.findings.length === 0) await this.listener.sound();

    this.told = new Set([...this.told].filter((key) => problems.has(key)));
    const news = new Set<object>();
    for (const [key, problem] of problems) {
      // An agent's write is suspect until its hook has run, so a problem counts only if it outlasts a verification.
      if (!seen?.has(key)) this.monitor.checkAgain();
      else if (!this.told.has(key) && !('path' in problem && this.waiting.includes(problem.path))) {
        news.add(problem);
        this.told.add(key);
      }
    }
    if (news.size === 0) return;
    const { verdict, project, findings } = report;
    const isNew = (problem: object): boolean => news.has(problem);
    this.listener.alarm({ verdict, project, findings: findings.filter(isNew), files: report.files.filter(isNew) });
  }

  failed(error: unknown): void {
    this.listener.failed(error);
  }
}
