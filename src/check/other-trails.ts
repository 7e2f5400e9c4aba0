/** Verifies trails other than the one that a command runs in, for one line on each. */
import { MnemaError, messageOf, systemCode } from '../base/errors.ts';
import { toReport } from '../report/report.ts';
import { describeVerdict, isUnnamed } from '../report/summary.ts';
import type { Verdict } from '../verify/outcome.ts';
import { homeOf } from '../workspace/find-trail.ts';
import { knownTrails } from '../workspace/known-trails.ts';
import { type RelatedTrail, relatedTrails } from '../workspace/related-trails.ts';
import { Workspace, type WorkspaceOptions } from '../workspace/workspace.ts';
import { checkFolder } from './check.ts';

export interface TrailStatus {
  root: string;
  project?: string;
  /** Undefined where the branch that is checked out has no trail. */
  verdict?: Verdict;
  /** What follows the verdict's word. */
  summary: string;
}

/** The other trails whose files an agent loads in this folder. */
export async function checkRelatedTrails({ root, options }: Workspace): Promise<(TrailStatus & RelatedTrail)[]> {
  const statuses: (TrailStatus & RelatedTrail)[] = [];
  for (const related of relatedTrails(root, options))
    if (related.root !== root) statuses.push({ ...related, ...(await statusOf(related.root, options)) });
  return statuses;
}

/** Every trail that this machine has used. */
export async function* checkKnownTrails(options: WorkspaceOptions): AsyncGenerator<TrailStatus> {
  for (const { path } of knownTrails(homeOf(options))) yield await statusOf(path, options);
}

/** An id that was given for one trail says nothing of another, so each is judged by its pin. */
async function statusOf(root: string, options: WorkspaceOptions): Promise<TrailStatus> {
  const env = { ...(options.env ?? process.env), MNEMA_TRUST: undefined };
  try {
    const report = toReport(await checkFolder(new Workspace(root, { ...options, env, trust: undefined })));
    const summary = `${describeVerdict(report)}${isUnnamed(report) ? '; its id was taken on first use' : ''}`;
    return { root, project: report.project, verdict: report.verdict, summary };
  } catch (error) {
    if (!(error instanceof MnemaError) && !systemCode(error)) throw error;
    if (error instanceof MnemaError && error.code === 'no-trail') return { root, summary: 'no trail on this branch' };
    return { root, verdict: 'unknown', summary: messageOf(error) };
  }
}
