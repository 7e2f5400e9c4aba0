/** Watches a trail's folder: logs the changes that pass no hook, and tells of drift. It signs nothing. */
import { needsAttention } from '../memory/state.ts';
import { type FileReport, type FindingReport, type Report, toReport } from '../report/report.ts';
import { appendKey } from './credentials.ts';
import { examine } from './examine.ts';
import { Notifier } from './notifier.ts';
import { observe } from './observer.ts';
import type { LoggedStep } from './observer-turn.ts';
import type { Workspace } from './workspace.ts';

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
  const notifier = new Notifier(workspace.root, listener.failed);
  const guard = new Guard(workspace, listener);
  try {
    await notifier.follow(workspace);
    await guard.look(true);
    listener.ready();
    while (!stop.aborted) {
      const stirred = await notifier.next(stop);
      await notifier.follow(workspace.fresh()).catch(listener.failed);
      await guard.look(stirred).catch(listener.failed);
    }
  } finally {
    await notifier.close();
  }
}

class Guard {
  private readonly workspace: Workspace;
  private readonly listener: WatchListener;
  /** The problems that have been told of, and still stand. */
  private told = new Set<string>();
  private unsettled = false;

  constructor(workspace: Workspace, listener: WatchListener) {
    this.workspace = workspace;
    this.listener = listener;
  }

  async look(stirred: boolean): Promise<void> {
    const { changed } = await this.observe();
    if (!stirred && !changed && !this.unsettled) return;
    this.unsettled = false;
    const first = await this.problems();
    if (first.report.findings.length === 0) await this.listener.sound();
    this.told = new Set([...this.told].filter((key) => first.keys.has(key)));
    if (first.keys.size === this.told.size) return;

    // An agent's write is suspect until its hook has run, so a problem counts only if it outlasts another look.
    const { waiting } = await this.observe();
    const { keys, report } = await this.problems();
    const news = new Set<object>();
    for (const [key, problem] of keys) {
      if (this.told.has(key)) continue;
      if (!first.keys.has(key) || ('path' in problem && waiting.includes(problem.path))) this.unsettled = true;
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

  /** A trail that is too broken to log in can still be examined. */
  private async observe(): Promise<{ changed: boolean; waiting: string[] }> {
    try {
      const { steps, waiting } = await observe(this.workspace.fresh());
      if (steps.length > 0) this.listener.logged(steps);
      return { changed: steps.length > 0, waiting };
    } catch (error) {
      this.listener.failed(error);
      return { changed: true, waiting: [] };
    }
  }

  /** Each problem has a key that stays the same for as long as the problem does. */
  private async problems(): Promise<{ keys: Map<string, FileReport | FindingReport>; report: Report }> {
    const examination = await examine(this.workspace.fresh());
    const files = examination.files.filter(needsAttention);
    const report = toReport({ ...examination, files });
    const keys = new Map<string, FileReport | FindingReport>([
      ...report.findings.map((finding) => [finding.id, finding] as const),
      ...report.files.map(
        (file, index) => [JSON.stringify([file.path, file.state, files[index]?.version]), file] as const,
      ),
    ]);
    return { keys, report };
  }
}
