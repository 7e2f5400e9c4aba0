/** The verification of a bundle. The command and `verify.html` both call this, and add nothing to it. */

import { BundleTree, type ByteSource } from '../base/bundle.ts';
import { ANCHORS, attestationPath, segmentPath } from '../base/layout.ts';
import { plural } from '../base/visible.ts';
import type { Witness } from '../findings/finding.ts';
import { listTrail, type TrailListing } from '../verify/listing.ts';
import type { Outcome } from '../verify/outcome.ts';
import { parseIds } from '../verify/trust.ts';
import { verify } from '../verify/verify.ts';
import { type Report, type SegmentReport, segmentReports, toReport } from './report.ts';

export interface BundleOptions {
  /** The project id, or several. Without one the verdict is never better than `unknown`. */
  trust?: string;
  require?: readonly Witness[];
  onProgress?: (done: number, total: number) => void;
}

export interface NotChecked {
  code: 'hmac' | 'history' | 'pins' | 'anchors' | 'completeness' | 'other-files';
  message: string;
}

export interface BundleReport extends Report {
  segments: SegmentReport[];
  /** The latest time that an attested event claims. */
  newest?: string;
  notChecked: NotChecked[];
}

export function verifyBundle(source: ByteSource, options: BundleOptions = {}): BundleReport {
  const trusted = options.trust === undefined ? [] : parseIds(options.trust);
  const tree = new BundleTree(source);
  const outcome = verify(tree, { trusted, onProgress: options.onProgress }, { require: options.require });
  const times = (outcome.trail?.attested ?? []).map(({ contents }) => contents.span[1]);
  return {
    ...toReport(outcome),
    segments: segmentReports(outcome.trail),
    newest: times.sort().at(-1),
    notChecked: notChecked(unjudgedFiles(tree, listTrail(tree), outcome)),
  };
}

function unjudgedFiles(tree: BundleTree, { keyFiles, segments }: TrailListing, { files }: Outcome): string[] {
  const judged = new Set([
    ...keyFiles.keys(),
    ...segments.flatMap((name) => [segmentPath(name), attestationPath(name)]),
    ...files.map(({ found }) => found?.source),
  ]);
  return [...tree.files.keys()].filter((path) => !judged.has(path));
}

function notChecked(unjudged: readonly string[]): NotChecked[] {
  const others = unjudged.filter((path) => !path.startsWith(`${ANCHORS}/`));
  const receipts = unjudged.length - others.length;
  const gaps: NotChecked[] = [
    { code: 'hmac', message: "The HMAC of each event: only holders of the project's secret can check it" },
    { code: 'history', message: 'Git history: a bundle has none, so a segment that a commit dropped can go unnoticed' },
    { code: 'pins', message: 'Pins: nothing is remembered of earlier bundles, or of revocations on other branches' },
    {
      code: 'anchors',
      message: `Anchors: no remote anchor was asked${receipts > 0 ? `, and ${plural(receipts, 'receipt file')} went unread` : ''}, so every time is the writer's own claim`,
    },
    {
      code: 'completeness',
      message:
        "Completeness: the bundle's maker could have left out the newest segments, or a file that was never signed",
    },
  ];
  if (others.length === 0) return gaps;
  const message = `${plural(others.length, 'other file')} that the trail does not vouch for, such as ${others[0]}`;
  return [...gaps, { code: 'other-files', message }];
}
