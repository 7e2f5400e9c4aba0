/** What the page shows of one verification. */

import { basename } from 'node:path';
import { sha256 } from '#crypto';
import { plural } from '../base/visible.ts';
import { Providers } from '../check/load-anchors.ts';
import { flagsOf } from '../memory/flags/flags.ts';
import { provesTime, providerLabel } from '../memory/providers.ts';
import type { FileState } from '../memory/state.ts';
import { unsignedFlags } from '../query/unsigned-flags.ts';
import { type Layer, layersOf } from '../report/layers.ts';
import { segmentReports, toReport } from '../report/report.ts';
import { Remains } from '../verify/anchors/coverage.ts';
import type { FolderCheck } from '../watch/monitor.ts';
import type { RelatedTrail } from '../workspace/related-trails.ts';
import type { Snapshot } from './api.ts';
import { layOut } from './graph-layout.ts';

export function snapshotOf(check: FolderCheck, related: RelatedTrail[]): Snapshot {
  const { workspace, checked } = check;
  const report = toReport({ ...checked, files: withFreshFlags(check) });
  const spans = new Map(checked.trail?.attested.map(({ name, contents }) => [name, contents.span]));
  const segments = segmentReports(checked.trail, checked.provenTimes).map((it) => ({
    ...it,
    span: spans.get(it.name),
  }));
  const shown = {
    report,
    layers: layersOf(report, anchorsAtBest(check)),
    graph: layOut({ segments, pending: report.events.pending, findings: report.findings }),
    root: workspace.root,
    related,
    folder: basename(workspace.root),
    branch: workspace.repository?.state().branch?.replace(/^refs\/heads\//, ''),
  };
  const filesDigest = sha256(JSON.stringify([report.files, checked.files.map(({ version }) => version)]));
  const digest = sha256(JSON.stringify([shown, filesDigest]));
  return { ...shown, digest, filesDigest, checkedAt: new Date().toISOString() };
}

/** A change that no hook logged has no flags in the trail, so they are found in the content. No state changes by it. */
function withFreshFlags({ workspace, checked: { basis, files } }: FolderCheck): FileState[] {
  const unsigned = files.filter(({ state }) => state === 'suspect' || state === 'unreviewed');
  const flagged = basis && unsigned.length > 0 ? unsignedFlags(workspace, basis, unsigned) : undefined;
  return files.map((file) => {
    const lines = flagged?.get(file.path);
    return lines ? { ...file, flags: flagsOf(lines) } : file;
  });
}

/** Fine only where the network could add nothing: every provider leaves receipts, and all that they stamp is here. */
function anchorsAtBest({ workspace, checked: { basis, provenTimes } }: FolderCheck): Layer {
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
  if (!isWhole) return unchecked('An anchor stamps trail files that are not here');
  const events = basis.trail.attested.reduce((sum, { root, count }) => sum + (provenTimes.has(root) ? count : 0), 0);
  return { result: 'fine', detail: `Receipts prove the time of ${plural(events, 'event')}` };
}
