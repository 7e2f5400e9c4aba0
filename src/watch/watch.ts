/** Watches a trail's folder: logs the changes that pass no hook, and tells of drift. It signs nothing. */

import { checkFolder } from '../check/check.ts';
import { Notifier } from '../disk/watcher.ts';
import { appendKey } from '../identity/credentials.ts';
import { needsAttention } from '../memory/state.ts';
import type { LoggedStep } from '../observe/open-calls.ts';
import { observe } from '../observe/tool-calls.ts';
import { type FileReport, type FindingReport, type Report, toReport } from '../report/report.ts';
import type { Workspace } from '../workspace/workspace.ts';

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

/** Runs until `stop`. */
export async function watch(workspace: Workspace, listener: WatchListener, stop: AbortSignal): Promise<void> {
  appendKey(workspace);
  const notifier = new Notifier(workspace.root);
  const guard = new Guard(workspace, listener, notifier);
  try {
    await guard.look(true);
    listener.ready();
    while (!stop.aborted) await guard.look(await notifier.next(stop)).catch(listener.failed);
  } finally {
    notifier.close();
  }
}

/** The trail is examined this often even if nothing seems to have happened. */
const RECHECK_MS = 5 * 60_000;

class Guard {
  private readonly workspace: Workspace;
  private readonly listener: WatchListener;
  private readonly notifier: Notifier;
  /** The problems that have been told of, and still stand. */
  private told = new Set<string>();
  private state?: string;
  private dueAt = 0;

  constructor(workspace: Workspace, listener: WatchListener, notifier: Notifier) {
    this.notifier = notifier;
    this.workspace = workspace;
    this.listener = listener;
  }

  async look(stirred: boolean): Promise<void> {
    await this.observe();
    if (!stirred && performance.now() < this.dueAt) return;
    this.dueAt = performance.now() + RECHECK_MS;
    const first = await this.problems();
    if (first.report.findings.length === 0) await this.listener.sound();
    this.told = new Set([...this.told].filter((key) => first.keys.has(key)));
    if (first.keys.size === this.told.size) return;

    // An agent's write is suspect until its hook has run, so a problem counts only if it outlasts another look.
    const waiting = await this.observe();
    const { keys, report } = await this.problems();
    const news = new Set<object>();
    for (const [key, problem] of keys) {
      if (this.told.has(key)) continue;
      if (!first.keys.has(key) || ('path' in problem && waiting.includes(problem.path))) this.dueAt = 0;
      else {
        news.add(problem);
        this.told.add(key);
      }
    }
    if (news.size === 0) return;
    const { verdict, project, findings, files } = report;
    const isNew = (problem: object): boolean => news.has(problem);
    this.listener.alarm({ verdict, project, findings: findings.filter(isNew), files: files.filter(isNew) });
  }

  /** Gives the paths that wait for an open call. A trail that is too broken to log in can still be examined. */
  private async observe(): Promise<string[]> {
    try {
      const { steps, waiting, state } = await observe(this.workspace.fresh());
      if (steps.length > 0) this.listener.logged(steps);
      if (state !== this.state) this.dueAt = 0;
      this.state = state;
      return waiting;
    } catch (error) {
      this.listener.failed(error);
      this.dueAt = 0;
      return [];
    }
  }

  /** Each problem has a key that stays the same for as long as the problem does. */
  private async problems(): Promise<{ keys: Map<string, FileReport | FindingReport>; report: Report }> {
    const checked = await checkFolder(this.workspace);
    const policy = checked.basis?.settings.policy;
    if (policy)
      this.notifier.follow(
        policy,
        checked.files.map(({ path }) => path),
      );
    const files = checked.files.filter(needsAttention);
    const report = toReport({ ...checked, files });
    const keys = new Map<string, FileReport | FindingReport>([
      ...report.findings.map((finding) => [finding.id, finding] as const),
      ...report.files.map(
        (file, index) => [JSON.stringify([file.path, file.state, files[index]?.version]), file] as const,
      ),
    ]);
    return { keys, report };
  }
}
