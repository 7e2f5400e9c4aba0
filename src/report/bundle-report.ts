/** The verification of a bundle. The command and `verify.html` both call this, and add nothing to it. */

import { hex } from '@scure/base';
import { BUNDLED_SUBMODULES, BundleTree, type ByteSource } from '../base/bundle.ts';
import { KEYS } from '../base/layout.ts';
import { type Finding, findingId, type Witness } from '../findings/finding.ts';
import { receiptsIn } from '../verify/anchors/receipts.ts';
import { BUNDLED_VERSIONS } from '../verify/file-in-history.ts';
import { listStored, storedPaths } from '../verify/listing.ts';
import type { Outcome } from '../verify/outcome.ts';
import { parseIds } from '../verify/trust.ts';
import { type Verification, verify } from '../verify/verify.ts';
import { decisionsIn, type KeyHolder, keyHolders, type RecordedDecision } from './auditor/keys.ts';
import { type NotChecked, notChecked } from './auditor/not-checked.ts';
import { checkReceipts, type TimeProof } from './auditor/receipts.ts';
import { explainFinding } from './auditor/wording.ts';
import {
  type FindingReport,
  findingReport,
  type Report,
  type SegmentReport,
  segmentReports,
  toReport,
} from './report.ts';

export interface BundleOptions {
  /** The project id, or several. Without one the verdict is never better than `unknown`. */
  trust?: string;
  require?: readonly Witness[];
  onProgress?: (done: number, total: number) => void;
}

/** What the command and the page each bring of their own. */
export interface BundleVerifier {
  version: string;
  now: Date;
  /** A new hash, for the digest of the whole bundle. */
  sha256: { update(bytes: Uint8Array): unknown; digest(): Uint8Array };
  /** Gives what `verification` gives. A browser checks the signatures faster through this. */
  run?(verification: () => Verification): Promise<Verification>;
}

export interface BundleFinding extends FindingReport {
  /** What a member of the project would be told. */
  detail?: string;
}

/** Of a project that the reader has not named, it holds no id that could be given to make it pass. */
export interface BundleReport extends Report {
  bundle: { sha256: string; bytes: number };
  checkedAt: string;
  verifier: string;
  findings: BundleFinding[];
  segments: SegmentReport[];
  keys: KeyHolder[];
  decisions: RecordedDecision[];
  timeProofs: TimeProof[];
  /** The latest time that an attested event claims. */
  newest?: string;
  notChecked: NotChecked[];
}

const DIGEST_PIECE = 1024 * 1024;

export async function verifyBundle(
  source: ByteSource,
  verifier: BundleVerifier,
  { trust, require, onProgress }: BundleOptions = {},
): Promise<BundleReport> {
  const trusted = trust === undefined ? [] : parseIds(trust);
  const tree = new BundleTree(source);
  const verification = (): Verification => verify(tree, { trusted, onProgress }, { require });
  const verified = verifier.run ? await verifier.run(verification) : verification();
  const { outcome, timeProofs, ...receipts } = await checkReceipts(tree, verified);

  const trail = verified.basis?.trust.finding ? undefined : outcome.trail;
  const times = (trail?.attested ?? []).map(({ contents }) => contents.span[1]);
  return {
    ...toReport(outcome),
    project: trail?.keyring.project.id,
    bundle: { sha256: digestOf(source, verifier), bytes: source.size },
    checkedAt: verifier.now.toISOString(),
    verifier: `mnema ${verifier.version}`,
    findings: outcome.findings.map(bundleFinding),
    segments: segmentReports(trail, outcome.provenTimes),
    keys: trail ? keyHolders(trail) : [],
    decisions: trail ? decisionsIn(trail) : [],
    timeProofs,
    newest: times.sort().at(-1),
    notChecked: notChecked({
      ...receipts,
      isTimed: timeProofs.length > 0,
      otherFiles: unjudgedFiles(tree, outcome),
      submodules: [...(tree.git?.submodules().keys() ?? [])],
    }),
  };
}

function digestOf(source: ByteSource, { sha256 }: BundleVerifier): string {
  for (let offset = 0; offset < source.size; offset += DIGEST_PIECE)
    sha256.update(source.read(offset, Math.min(DIGEST_PIECE, source.size - offset)));
  return hex.encode(sha256.digest());
}

/** A member's words for these findings quote an id from the bundle, which would make it pass if the reader gave it. */
const QUOTE_AN_ID: readonly Finding['code'][] = ['project-mismatch', 'unnamed-project', 'rival-rotations'];

function bundleFinding(finding: Finding): BundleFinding {
  const words = explainFinding(finding);
  if (QUOTE_AN_ID.includes(finding.code)) return { id: findingId(finding), code: finding.code, where: KEYS, ...words };
  const report = findingReport(finding);
  return { ...report, ...words, detail: report.message };
}

/** The versions that files were merged from, each under its path in a bundle. */
export function mergedVersions(files: Outcome['files']): Map<string, Uint8Array> {
  const versions = files.flatMap(({ mergedFrom = [] }) => [...mergedFrom]);
  return new Map(versions.map(([digest, bytes]) => [`${BUNDLED_VERSIONS}/${digest}`, bytes]));
}

function unjudgedFiles(tree: BundleTree, { files }: Outcome): string[] {
  const judged = new Set([
    ...storedPaths(listStored(tree)),
    ...files.map(({ found }) => found?.source),
    ...mergedVersions(files).keys(),
    BUNDLED_SUBMODULES,
    ...receiptsIn(tree).flatMap(({ paths }) => paths),
  ]);
  return [...tree.files.keys()].filter((path) => !judged.has(path));
}
