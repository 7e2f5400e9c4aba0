/** Layers 1 and 2 and the links witness, as a function of bytes and of what the verifier remembers. */

import type { Keyring } from '../auth/keyring.ts';
import type { Project } from '../auth/project.ts';
import { type Rotation, rotationPath } from '../auth/rotation.ts';
import { once } from '../base/collections.ts';
import { AUDIT, NAME_DIGITS, POLICY, rootOfName } from '../base/layout.ts';
import { bySealOrder, Graph } from '../chain/graph.ts';
import type { LinkData } from '../chain/kinds.ts';
import { type Finding, isAccepted } from '../findings/finding.ts';
import type { Inspection } from './inspect.ts';
import { checkKeys } from './keys.ts';
import type { TrailListing } from './listing.ts';
import { type Revocation, Revocations, revocationsIn } from './revocation.ts';
import { checkSegment, keyFinding, placeOf, type SegmentCheck, type SoundSegment, segmentSubject } from './segment.ts';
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
  segments: JudgedSegment[];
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

  let standing = decideStanding(evidence, { checks, byRoot, keyring, holds }, new Set());
  // A segment is no longer parked once the loss of its parents has been accepted.
  if (standing.accepted.size > 0)
    standing = decideStanding(evidence, { checks, byRoot, keyring, holds }, standing.accepted);
  const { segments, revocations, accepted } = standing;

  // In an intact trail every sound segment counts, and one graph serves for both.
  const counted = counting(segments);
  const graph = counted.length === byRoot.nodes.length ? byRoot : new Graph(counted.sort(bySealOrder));
  const attested = graph.nodes;
  const findings = [
    ...evidence.listing.findings,
    ...keyFindings,
    ...joinByKey(segments.filter(({ finding }) => finding).flatMap(({ finding }) => finding ?? [])),
    ...missingRotations(attested, evidence.listing),
  ].filter((finding) => !isAccepted(finding, accepted));
  const { removals, waiting, unexcused } = askLinks({ segments, attested, graph, accepted, holds }, evidence.elsewhere);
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

/** In the order of their names' numbers. */
function checkInOrder(inspections: TrailEvidence['inspections'], keyring: Keyring): SegmentCheck[] {
  const checks: SegmentCheck[] = [];
  inspections.forEach((inspection, name) => {
    checks.push(checkSegment(name, inspection, keyring));
  });
  const numberOf = ({ name, sound }: SegmentCheck): number => sound?.to ?? (Number.parseInt(name, 10) || 0);
  return checks.sort((a, b) => numberOf(a) - numberOf(b));
}

function graphOfSound(checks: readonly JudgedSegment[]): Graph<SoundSegment> {
  const found: SoundSegment[] = [];
  checks.forEach(({ sound }) => {
    if (sound) found.push(sound);
  });
  return new Graph(found.sort(bySealOrder));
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

/** The segments that count, or those of them that have events of one kind. */
function counting(segments: readonly JudgedSegment[], having?: 'revokes' | 'accepts'): SoundSegment[] {
  const found: SoundSegment[] = [];
  segments.forEach(({ status, sound }) => {
    if (status === 'attested' && sound && (!having || sound.contents[having])) found.push(sound);
  });
  return found;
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

interface CheckedSegments extends Pick<JudgedTrail, 'keyring' | 'holds'> {
  checks: readonly SegmentCheck[];
  /** The sound ones. */
  byRoot: Graph<SoundSegment>;
}

/** Applies, in this order, what segments say of each other: parking, position, revocation, acceptance. */
function decideStanding(
  evidence: TrailEvidence,
  { checks, byRoot, keyring, holds }: CheckedSegments,
  excused: ReadonlySet<string>,
): Pick<JudgedTrail, 'segments' | 'revocations' | 'accepted'> {
  const parked = new Set<string>();
  const stayedBehind = (root: string): boolean =>
    parked.has(root) || !(holds(root) || excused.has(removedSubject(root)));
  const segments = checks.map((check): JudgedSegment => {
    const { name, inspection, present, finding } = check;
    const { attestation } = inspection;
    if (present && 'root' in attestation) {
      // Git takes a new key's files away with the branch that committed them. A trail's first segment has no such branch.
      const keyStayedBehind = finding?.code === 'untrusted-key' && attestation.parents.length > 0;
      if ((keyStayedBehind || attestation.parents.some(stayedBehind)) && evidence.mayPark?.(name)) {
        parked.add(attestation.root);
        return { ...check, finding: undefined, status: 'parked' };
      }
    }
    return check;
  });

  const demote = (finding: (sound: SoundSegment) => Finding | false): void => {
    segments.forEach((segment, index) => {
      const found = segment.status === 'attested' && segment.sound && finding(segment.sound);
      if (found) segments[index] = { ...segment, status: 'broken', finding: found };
    });
  };

  const placed = parked.size > 0 ? graphOfSound(segments.filter(({ status }) => status !== 'parked')) : byRoot;
  demote((sound) => !isInPosition(sound, placed) && { code: 'altered', fault: 'position', ...placeOf(sound) });
  const revoking = counting(segments, 'revokes');
  const revocations = new Revocations([...revoking.flatMap(revocationsIn), ...evidence.known.revocations], keyring);
  if (revocations.all.length > 0)
    demote((sound) => revocations.cuts(sound.key, sound.root) && keyFinding(sound.key, keyring, placeOf(sound)));

  const accepting = counting(segments, 'accepts').filter(({ certificate }) => certificate.role === 'member');
  const accepted = new Set(
    accepting.flatMap(({ contents }) => contents.accepts ?? []).flatMap(({ subjects }) => subjects),
  );
  // Accepted bytes lose their authority for everyone, also for a stranger who cannot see what is wrong with them.
  for (const [index, segment] of accepted.size > 0 ? segments.entries() : []) {
    if (accepted.has(segmentSubject(segment)) || (segment.finding && isAccepted(segment.finding, accepted))) {
      segments[index] = { ...segment, status: 'accepted', finding: undefined };
    }
  }
  return { segments, revocations, accepted };
}

/** `to` is the greatest among the parents plus the count; where a parent is not sound, at least that. */
function isInPosition(segment: SoundSegment, placed: Graph<SoundSegment>): boolean {
  let greatest = 0;
  let allSound = true;
  for (let index = 0; index < segment.parents.length; index++) {
    const parent = placed.get(segment.parents[index] ?? '');
    if (parent) greatest = Math.max(greatest, parent.to);
    else allSound = false;
  }
  const to = greatest + segment.count;
  return allSound ? segment.to === to : segment.to >= to;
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
