/** The verification of a bundle. The command and `verify.html` both call this, and add nothing to it. */
import { BundleTree, type ByteSource } from '../base/bundle.ts';
import { ANCHORS, attestationPath, segmentPath } from '../base/layout.ts';
import { plural } from '../base/visible.ts';
import { scanFiles } from '../memory/state.ts';
import { type Finding, unavailableWitness, type Witness } from '../verify/findings.ts';
import { type Inspection, inspect, readSegmentFiles } from '../verify/inspect.ts';
import { readProject } from '../verify/keys.ts';
import { listTrail, type TrailListing } from '../verify/listing.ts';
import { inLightOf, type Outcome } from '../verify/outcome.ts';
import { buildLedger, signedSettings } from '../verify/signed.ts';
import { judgeTrail, trailFindings } from '../verify/trail.ts';
import { checkTrust, parseIds } from '../verify/trust.ts';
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
  const named = options.trust === undefined ? [] : parseIds(options.trust);
  const tree = new BundleTree(source);
  const listing = listTrail(tree);
  const outcome = judgeBundle(tree, listing, named, options);
  const times = (outcome.trail?.attested ?? []).map(({ contents }) => contents.span[1]);
  return {
    ...toReport(outcome),
    segments: segmentReports(outcome.trail),
    newest: times.sort().at(-1),
    notChecked: notChecked(unjudgedFiles(tree, listing, outcome)),
  };
}

/** As a stranger verifies a commit: with no secret, and with nothing remembered. */
function judgeBundle(tree: BundleTree, listing: TrailListing, named: string[], options: BundleOptions): Outcome {
  const project = readProject(listing);
  if (!('id' in project)) return { witnesses: [], findings: [project, ...listing.findings], files: [], pending: 0 };

  const inspections = new Map<string, Inspection>();
  for (const [name, files] of readSegmentFiles(tree, listing.segments)) {
    inspections.set(name, { ...inspect(files, []), calls: undefined });
    options.onProgress?.(inspections.size, listing.segments.length);
  }
  const trail = judgeTrail({ project, listing, inspections, known: { rotations: [], revocations: [], chosen: named } });
  const unnamed: Finding = { code: 'unnamed-project', where: project.id, subjects: [] };
  const distrust = named.length > 0 ? checkTrust(trail.keyring, { named }).finding : unnamed;
  const ledger = buildLedger(trail);
  const settings = signedSettings(ledger);
  const findings = [
    ...(distrust ? [distrust] : []),
    ...trailFindings(trail),
    ...settings.findings,
    ...(options.require ?? []).filter((it) => it !== 'links').map((it) => unavailableWitness(it, 'not-asked')),
  ];
  const files = inLightOf(findings, scanFiles(tree, { policy: settings.policy, ledger }));
  return { trail, trust: named.length > 0 ? 'name' : undefined, witnesses: ['links'], findings, files, pending: 0 };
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
