/**
 * The verifier. Every verdict comes from `verify`: on a folder, a commit, the index or a bundle.
 * It reads the tree and the evidence, and writes nothing. What to remember comes back as data.
 */

import type { Project } from '../auth/project.ts';
import { PROJECT_KEY } from '../base/layout.ts';
import type { Tree } from '../base/tree.ts';
import type { Finding, Witness } from '../findings/finding.ts';
import { unavailableWitness } from '../findings/finding.ts';
import { leavesFilesInDoubt } from '../findings/table.ts';
import type { Ledger } from '../memory/ledger.ts';
import { buildLedger } from './build-ledger.ts';
import { countOrphans } from './contents.ts';
import type { Evidence } from './evidence.ts';
import { doubtedBy, verifyFiles } from './files.ts';
import type { Pending } from './journal.ts';
import { readPending } from './journal.ts';
import type { JudgedSegments } from './judge-segments.ts';
import { readProject } from './keys.ts';
import { listTrail } from './listing.ts';
import type { Outcome } from './outcome.ts';
import { loadTrail } from './recovery/load-trail.ts';
import type { Settings } from './signed.ts';
import { signedSettings } from './signed.ts';
import { testOutcomes } from './test-outcomes.ts';
import type { JudgedTrail } from './trail.ts';
import { trailFindings } from './trail.ts';
import { askHistory, pastProjects } from './witnesses/history.ts';
import type { PinUpdate } from './witnesses/pins.ts';
import { askPins } from './witnesses/pins.ts';

export interface VerifyRequest {
  /** Witnesses that must be available. */
  require?: readonly Witness[];
  /** Leave the tracked files out. */
  trailOnly?: boolean;
  /** Look only at the tracked files at or under these. The result is then no verdict on the others. */
  paths?: readonly string[];
  countOrphans?: boolean;
}

/** A judged trail, with what its signatures add up to. */
export interface SignedTrail extends JudgedSegments {
  ledger: Ledger;
  settings: Settings;
}

export interface Verification extends Outcome {
  /** What further operations build on. It is there if `trail` is. */
  basis?: SignedTrail;
  pins?: PinUpdate;
}

export function verify(tree: Tree, evidence: Evidence, request: VerifyRequest = {}): Verification {
  // Without the key that the trail claims, the expected one still shows what else is gone.
  const listing = listTrail(tree, evidence.machine?.archives);
  const claimed = readProject(listing);
  const project = 'id' in claimed ? claimed : expectedProject(evidence);
  const noKey = 'id' in claimed ? [] : [claimed];
  if (!project) return { witnesses: [], findings: [...noKey, ...listing.findings], files: [], pending: 0 };

  const segments = loadTrail(tree, listing, project, evidence);
  const witnessed = askWitnesses(segments, evidence);
  const pending = readPending(segments.folder?.journal() ?? [], segments.keys);
  const basis = withSignatures(segments, pending);
  const findings = [
    ...(segments.recovered.files.has(PROJECT_KEY) ? [] : noKey),
    ...witnessed.findings,
    ...pending.findings,
    ...basis.settings.findings,
    ...unavailableWitnesses(request.require ?? [], witnessed, evidence),
  ];
  const files = request.trailOnly ? [] : doubtedBy(findings, verifyFiles(tree, basis, request.paths));

  const { trail, trust, recovered, folder } = segments;
  const everyFile = request.trailOnly || request.paths ? undefined : files;
  return {
    findings,
    files,
    trail,
    trust: trust.by,
    recovered: recovered.segments,
    witnesses: witnessed.asked,
    tests: findings.some(leavesFilesInDoubt) ? [] : testOutcomes(trail, pending.tests, everyFile, folder?.localPaths),
    pending: pending.count,
    orphans: request.countOrphans ? orphansIn(trail, pending) : undefined,
    basis,
    pins: witnessed.pins,
  };
}

/** The project that the folder is pinned to, or else the latest that its history holds. */
export function expectedProject({ machine, history }: Pick<Evidence, 'machine' | 'history'>): Project | undefined {
  const pinned = machine?.folderPin?.project;
  const remembered = pinned === undefined ? undefined : machine?.memoryOf(pinned).project();
  return remembered ?? (history && pastProjects(history).find(({ id }) => pinned === undefined || id === pinned));
}

interface Witnessed {
  asked: Witness[];
  /** All that is wrong with the trail: its project, its keys, its segments, and what is missing from it. */
  findings: Finding[];
  pins?: PinUpdate;
}

/** The trail's own links, git's history and this machine's pins each know of segments that must be here. */
function askWitnesses({ trail, trust, history, folder }: JudgedSegments, { machine }: Evidence): Witnessed {
  const past = history && askHistory(history, trail, trust.named || trust.finding !== undefined);
  const pinned = folder && machine && askPins(trail, folder, machine.memoryOf(trail.keyring.project.id));
  const asked: Witness[] = ['links'];
  if (history && !history.shallow && !history.incomplete) asked.push('history');
  if (pinned) asked.push('pins');
  const findings = [
    ...(trust.finding ? [trust.finding] : []),
    ...(past?.findings ?? []),
    ...trailFindings(trail, [...(past?.removals ?? []), ...(pinned?.removals ?? [])]),
  ];
  return { asked, findings, pins: pinned?.update };
}

function withSignatures(segments: JudgedSegments, pending: Pending): SignedTrail {
  const ledger = buildLedger(segments.trail, pending.steps);
  return { ...segments, ledger, settings: signedSettings(ledger) };
}

function unavailableWitnesses(
  required: readonly Witness[],
  { asked, findings }: Witnessed,
  { history, machine }: Evidence,
): Finding[] {
  const told = findings.flatMap((finding) => (finding.code === 'witness-unavailable' ? finding.witness : []));
  const noHistory = history ? 'shallow' : machine ? 'no-git' : 'not-asked';
  return required
    .filter((witness) => !asked.includes(witness) && !told.includes(witness))
    .map((witness) => unavailableWitness(witness, witness === 'history' ? noHistory : 'not-asked'));
}

function orphansIn({ attested }: JudgedTrail, pending: Pending): number {
  return countOrphans([...attested.flatMap(({ inspection }) => inspection.calls ?? []), pending.calls]);
}
