import { basename } from 'node:path';
import { layersOf } from '../report/layers.ts';
import { segmentReports, toReport } from '../report/report.ts';
import type { Examination } from '../trail/examine.ts';
import type { Workspace } from '../trail/workspace.ts';
import type { Snapshot } from './api.ts';

/** One verification, with the workspace that it was made of. */
export interface Look {
  workspace: Workspace;
  examination: Examination;
}

export async function snapshotOf({ workspace, examination }: Look): Promise<Snapshot> {
  const report = toReport(examination);
  return {
    report,
    layers: layersOf(report, { result: 'off', detail: 'No anchor provider is configured' }),
    segments: segmentReports(examination.trail),
    anchored: [],
    folder: basename(workspace.root),
    branch: workspace.repository?.state().branch?.replace(/^refs\/heads\//, ''),
    checkedAt: new Date().toISOString(),
  };
}
