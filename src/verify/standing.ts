/** What segments say of each other, which decides whether a sound one counts. */

import { Graph } from '../chain/graph.ts';
import { type Finding, isAccepted } from '../findings/finding.ts';
import { Revocations, revocationsIn } from './revocation.ts';
import {
  keyFinding,
  placeOf,
  type SegmentCheck,
  type SoundSegment,
  segmentInSubject,
  segmentSubject,
} from './segment.ts';
import type { JudgedSegment, JudgedTrail, TrailEvidence } from './trail.ts';
import { removedSubject } from './witnesses/removal.ts';

interface CheckedSegments extends Pick<JudgedTrail, 'keyring' | 'holds'> {
  checks: readonly SegmentCheck[];
  /** The sound ones. */
  byRoot: Graph<SoundSegment>;
  /** Every segment is sound, and stands exactly after its parents. So none is parked, and no link is open. */
  isWhole: boolean;
}

/** Applies, in this order, what segments say of each other: parking, position, revocation, acceptance. */
export function decideStanding(
  evidence: TrailEvidence,
  checked: CheckedSegments,
  excused: ReadonlySet<string>,
): Pick<JudgedTrail, 'segments' | 'revocations' | 'accepted'> {
  const { keyring } = checked;
  const placed = checked.isWhole ? checked.checks : parkAndPlace(evidence, checked, excused);
  const ruling = counting(placed.filter(({ sound }) => sound?.contents.revokes || sound?.contents.accepts));
  const revocations = new Revocations([...ruling.flatMap(revocationsIn), ...evidence.known.revocations], keyring);
  const isCut = ({ key, root }: SoundSegment): boolean => revocations.cuts(key, root);
  const standing =
    revocations.all.length > 0
      ? demote(placed, (sound) => isCut(sound) && keyFinding(sound.key, keyring, placeOf(sound)))
      : placed;

  const accepting = ruling.filter((sound) => sound.certificate.role === 'member' && !isCut(sound));
  const accepted = new Set(
    accepting.flatMap(({ contents }) => contents.accepts ?? []).flatMap(({ subjects }) => subjects),
  );
  return { segments: accepted.size > 0 ? markAccepted(standing, accepted) : standing, revocations, accepted };
}

function parkAndPlace(
  { mayPark }: TrailEvidence,
  { checks, byRoot, holds }: CheckedSegments,
  excused: ReadonlySet<string>,
): JudgedSegment[] {
  const parked = new Set<string>();
  const stayedBehind = (root: string): boolean =>
    parked.has(root) || !(holds(root) || excused.has(removedSubject(root)));
  const segments = checks.map((check): JudgedSegment => {
    const { name, inspection, present, finding } = check;
    const { attestation } = inspection;
    if (present && 'root' in attestation) {
      // Git takes a new key's files away with the branch that committed them. A trail's first segment has no such branch.
      const keyStayedBehind = finding?.code === 'untrusted-key' && attestation.parents.length > 0;
      if ((keyStayedBehind || attestation.parents.some(stayedBehind)) && mayPark?.(name)) {
        parked.add(attestation.root);
        return { ...check, finding: undefined, status: 'parked' };
      }
    }
    return check;
  });
  const graph = parked.size > 0 ? graphOfSound(segments.filter(({ status }) => status !== 'parked')) : byRoot;
  return demote(
    segments,
    (sound) => positionOf(sound, graph) === 'wrong' && { code: 'altered', fault: 'position', ...placeOf(sound) },
  );
}

/** Those that count, and for which there is a finding, become broken. */
function demote(segments: readonly JudgedSegment[], find: (sound: SoundSegment) => Finding | false): JudgedSegment[] {
  return segments.map((segment) => {
    const finding = segment.status === 'attested' && segment.sound && find(segment.sound);
    return finding ? { ...segment, status: 'broken', finding } : segment;
  });
}

/** Accepted bytes lose their authority for everyone, also for a stranger who cannot see what is wrong with them. */
function markAccepted(segments: readonly JudgedSegment[], accepted: ReadonlySet<string>): JudgedSegment[] {
  const names = new Set(Array.from(accepted, segmentInSubject));
  return segments.map((segment) => {
    const isNamed = names.has(segment.name) && accepted.has(segmentSubject(segment));
    const isCovered = isNamed || (segment.finding && isAccepted(segment.finding, accepted));
    return isCovered ? { ...segment, status: 'accepted', finding: undefined } : segment;
  });
}

/** `to` is the greatest among the parents plus the count; where a parent is not sound, at least that. */
function positionOf(segment: SoundSegment, graph: Graph<SoundSegment>): 'exact' | 'possible' | 'wrong' {
  let greatest = 0;
  let allSound = true;
  for (let index = 0; index < segment.parents.length; index++) {
    const parent = graph.get(segment.parents[index] ?? '');
    if (parent) greatest = Math.max(greatest, parent.to);
    else allSound = false;
  }
  const to = greatest + segment.count;
  if (allSound) return segment.to === to ? 'exact' : 'wrong';
  return segment.to >= to ? 'possible' : 'wrong';
}

/** Whether each segment has all its parents in the graph, and stands exactly after them. */
export function isInPosition(graph: Graph<SoundSegment>): boolean {
  return graph.nodes.every((segment) => positionOf(segment, graph) === 'exact');
}

export function graphOfSound(checks: readonly JudgedSegment[]): Graph<SoundSegment> {
  const found: SoundSegment[] = [];
  checks.forEach(({ sound }) => {
    if (sound) found.push(sound);
  });
  return new Graph(found);
}

export function counting(segments: readonly JudgedSegment[]): SoundSegment[] {
  return segments.flatMap(({ status, sound }) => (status === 'attested' && sound) || []);
}
