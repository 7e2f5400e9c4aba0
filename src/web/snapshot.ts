/** What the page shows of one verification. */
import { basename } from 'node:path';
import { sha256 } from '#crypto';
import { plural } from '../base/visible.ts';
import type { Checked } from '../check/check.ts';
import { Providers } from '../check/load-anchors.ts';
import { provesTime, providerLabel } from '../memory/providers.ts';
import { type Layer, layersOf } from '../report/layers.ts';
import { segmentReports, toReport } from '../report/report.ts';
import { Remains } from '../verify/anchors/coverage.ts';
import type { Workspace } from '../workspace/workspace.ts';
import type { Snapshot } from './api.ts';

/** One verification, with the workspace that it was made of. */
export interface Look {
  workspace: Workspace;
  checked: Checked;
}

export function snapshotOf(look: Look): Snapshot {
  const { workspace, checked } = look;
  const report = toReport(checked);
  const shown = {
    report,
    layers: layersOf(report, anchorsAtBest(look)),
    segments: segmentReports(checked.trail, checked.provenTimes),
    folder: basename(workspace.root),
    branch: workspace.repository?.state().branch?.replace(/^refs\/heads\//, ''),
  };
  const versions = checked.files.map(({ version }) => version);
  return { ...shown, digest: sha256(JSON.stringify([shown, versions])), checkedAt: new Date().toISOString() };
}

/** Fine only where the network could add nothing: every provider leaves receipts, and all that they stamp is here. */
function anchorsAtBest({ workspace, checked: { basis, provenTimes } }: Look): Layer {
  const unchecked = (why: string): Layer => ({ result: 'unchecked', detail: `${why}. Run: mnema anchor-verify` });
  if (!basis || !provenTimes) return { result: 'unchecked', detail: 'No trusted project names a provider' };
  const providers = new Providers(workspace, basis);
  const { known } = providers;
  if (known.length === 0) return { result: 'off', detail: 'No anchor provider is configured' };
  const remote = known.find(({ config, changed }) => !provesTime(config) || changed.length > 0);
  if (remote) return unchecked(`This page does not ask ${providerLabel(remote.config)}`);
  if (provenTimes.size === 0) return unchecked('No receipt here proves a time');

  const remains = new Remains(basis.trail);
  const stamps = [...providers.receipts(), ...providers.pins.read().anchors];
  const isWhole = stamps.every(
    ({ statement }) =>
      statement && remains.missingHeads({ statement }).length + remains.lostAncestors({ statement }).length === 0,
  );
  if (!isWhole) return unchecked('An anchor stamps segments that are not here');
  const events = basis.trail.attested.reduce((sum, { root, count }) => sum + (provenTimes.has(root) ? count : 0), 0);
  return { result: 'fine', detail: `Receipts prove the time of ${plural(events, 'event')}` };
}
