/** Layers 1 and 2 and the links witness, as a function of bytes and of what the verifier remembers. */

import type { Keyring } from '../auth/keyring.ts';
import type { Project } from '../auth/project.ts';
import { type Rotation, rotationPath } from '../auth/rotation.ts';
import { compareText, once } from '../base/collections.ts';
import { AUDIT, NAME_DIGITS, POLICY, rootOfName } from '../base/layout.ts';
import { Graph } from '../chain/graph.ts';
import type { LinkData } from '../chain/kinds.ts';
import { type Finding, isAccepted } from '../findings/finding.ts';
import type { Inspection } from './inspect.ts';
import { checkKeys } from './keys.ts';
import type { TrailListing } from './listing.ts';
import type { Revocation, Revocations } from './revocation.ts';
import { checkSegment, type SegmentCheck, type SoundSegment } from './segment.ts';
import { counting, decideStanding, graphOfSound, isInPosition } from './standing.ts';
import { askLinks, pickFindings } from './witnesses/links.ts';
import { type Removal, removalFindings, removedSubject } from './witnesses/removal.ts';

/** What a machine has learnt on any branch. A stranger knows nothing. */
export interface Knowledge {
  rotations: readonly Rotation[];
  revocations: readonly Revocation[];
  /** Ids that were trusted by name, which settle rival rotations. */
  chosen: readonly string[];
}

export interface TrailEvidence {
  project: Project;
  listing: TrailListing;
  inspections: ReadonlyMap<string, Inspection>;
  known: Knowledge;
  /** The roots of missing parents that another branch of the clone has, and no ancestor commit. */
  elsewhere?: ReadonlySet<string>;
  /** The roots of segments whose key files were taken from another branch. No other clone could verify them. */
  keyless?: readonly string[];
  /** Whether a segment is, to the byte, one that this machine sealed, and is not committed. */
  mayPark?: (name: string) => boolean;
}

export interface JudgedSegment extends Omit<SegmentCheck, 'status'> {
  status: SegmentCheck['status'] | 'parked' | 'accepted';
}

export interface JudgedTrail {
  keyring: Keyring;
  revocations: Revocations;
  /** The paths of its sound archives. */
  archives: readonly string[];
  /** Every segment, in the order of their names' numbers. */
  segments: readonly JudgedSegment[];
  /** The segments that count, in seal order. */
  attested: readonly SoundSegment[];
  graph: Graph<SoundSegment>;
  /** The subjects of findings that members have accepted. */
  accepted: ReadonlySet<string>;
  /** All but the removed segments, which other witnesses add to: see `trailFindings`. */
  findings: Finding[];
  removals: Removal[];
  /** Segments that a cherry-pick brought without their parents, and what follows them. They count for no file. */
  waiting: ReadonlySet<string>;
  /** The links of those that no member has excused yet. */
  unexcused: LinkData[];
  /** Whether there is a segment file, sound or not, for a root or a name. */
  holds(rootOrName: string): boolean;
}

export function judgeTrail(evidence: TrailEvidence): JudgedTrail {
  const { keyring, findings: keyFindings } = checkKeys(evidence.project, evidence.listing, evidence.known);
  const checks = checkInOrder(evidence.inspections, keyring);
  const byRoot = graphOfSound(checks);
  const holds = presence(checks, byRoot, evidence.inspections);

  const isWhole = byRoot.nodes.length === checks.length && isInPosition(byRoot);
  const checked = { checks, byRoot, isWhole, keyring, holds };

  let standing = decideStanding(evidence, checked, new Set());
  // A segment is no longer parked once the loss of its parents has been accepted.
  if (standing.accepted.size > 0) standing = decideStanding(evidence, checked, standing.accepted);
  const { segments, revocations, accepted } = standing;

  // In an intact trail every sound segment counts, and one graph serves for both.
  const others = segments.filter(({ status }) => status !== 'attested');
  const graph = others.some(({ sound }) => sound) ? new Graph(counting(segments)) : byRoot;
  const attested = graph.nodes;
  const findings = [
    ...evidence.listing.findings,
    ...keyFindings,
    ...joinByKey(others.flatMap(({ finding }) => finding ?? [])),
    ...missingRotations(attested, evidence.listing),
  ].filter((finding) => !isAccepted(finding, accepted));
  const linked = { segments: isWhole ? [] : segments, attested, graph, accepted, holds };
  const { removals, waiting, unexcused } = askLinks(linked, evidence.elsewhere);
  findings.push(...pickFindings([...unexcused.map(({ segment }) => segment), ...(evidence.keyless ?? [])]));
  const { archives = [] } = evidence.listing;
  return {
    keyring,
    revocations,
    archives,
    segments,
    attested,
    graph,
    accepted,
    findings,
    removals,
    waiting,
    unexcused,
    holds,
  };
}

/** In the order of their names, which for sound ones is seal order. */
function checkInOrder(inspections: TrailEvidence['inspections'], keyring: Keyring): SegmentCheck[] {
  const checks: SegmentCheck[] = [];
  inspections.forEach((inspection, name) => {
    checks.push(checkSegment(name, inspection, keyring));
  });
  const numberOf = ({ name, sound }: SegmentCheck): number => sound?.to ?? (Number.parseInt(name, 10) || 0);
  return checks.sort((a, b) => numberOf(a) - numberOf(b) || compareText(a.name, b.name));
}

function presence(
  checks: readonly SegmentCheck[],
  byRoot: Graph<SoundSegment>,
  byName: TrailEvidence['inspections'],
): JudgedTrail['holds'] {
  const rootStart = (rootOrName: string): string => {
    const start = rootOrName.indexOf('-') + 1;
    return rootOrName.slice(start, start + NAME_DIGITS);
  };
  const starts = once(() => new Set(checks.filter(({ present }) => present).map(({ name }) => rootOfName(name))));
  // Most questions are about a segment that could be read, and need no list of all the others.
  return (rootOrName) =>
    byRoot.has(rootOrName) || !!byName.get(rootOrName)?.contents || starts().has(rootStart(rootOrName));
}

/** Every finding on the trail, with what other witnesses than its links have missed. */
export function trailFindings(trail: JudgedTrail, witnessed: readonly Removal[] = []): Finding[] {
  const findings = [...trail.findings, ...removalFindings([...trail.removals, ...witnessed], trail.accepted)];
  const founded = trail.attested.some(
    ({ certificate, contents }) => certificate.role === 'member' && contents.signs?.some(({ path }) => path === POLICY),
  );
  if (findings.length > 0 || founded || trail.accepted.size > 0) return findings;
  // Every trail begins with its signed policy, so an empty one has lost something.
  return [{ code: 'removed', what: 'founding', witness: 'links', count: 1, where: AUDIT, subjects: ['founding'] }];
}

function missingRotations(attested: readonly SoundSegment[], { keyFiles }: TrailListing): Finding[] {
  return attested
    .filter(({ contents }) => contents.rotates)
    .flatMap(({ certificate, contents }) => (certificate.role === 'member' && contents.rotates) || [])
    .filter(({ rotation }) => !keyFiles.has(rotationPath(rotation)))
    .map(({ rotation }) => ({
      code: 'removed',
      what: 'rotation',
      witness: 'links',
      count: 1,
      where: rotationPath(rotation),
      subjects: [removedSubject(rotation)],
    }));
}

/** All that one untrusted key signed is one finding. */
function joinByKey(findings: readonly Finding[]): Finding[] {
  const firstOfKey = new Map<string, Extract<Finding, { key: string }>>();
  return findings.flatMap((finding): Finding[] => {
    if (!('key' in finding)) return [finding];
    const first = firstOfKey.get(finding.key);
    if (!first) {
      const copy = { ...finding, subjects: [...finding.subjects] };
      firstOfKey.set(finding.key, copy);
      return [copy];
    }
    first.segments++;
    first.subjects.push(...finding.subjects);
    return [];
  });
}
