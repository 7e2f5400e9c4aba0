/** The history witness: an authentic segment that any ancestor commit holds must still be here. */

import { openAttestation } from '../../auth/attestation.ts';
import { type Certificate, openCertificate } from '../../auth/certificate.ts';
import { keyringWith } from '../../auth/keyring.ts';
import { type Project, parseProject } from '../../auth/project.ts';
import { openRotation, type Rotation } from '../../auth/rotation.ts';
import { groupBy } from '../../base/collections.ts';
import { NAME_DIGITS, PROJECT_KEY, rootOfName, segmentOfPath } from '../../base/layout.ts';
import { LIMITS } from '../../base/limits.ts';
import { isUnreadable } from '../../base/tree.ts';
import type { Cause, Finding } from '../../findings/finding.ts';
import { unavailableWitness } from '../../findings/finding.ts';
import type { PastFile, TrailHistory } from '../evidence.ts';
import type { TrailListing } from '../listing.ts';
import { authenticate } from '../segment.ts';
import type { JudgedTrail } from '../trail.ts';
import { type Removal, removedSubject } from './removal.ts';

/** `named` is whether a person gave the project's id, which settles that an earlier project was given up. */
export function askHistory(
  history: TrailHistory,
  trail: JudgedTrail,
  named: boolean,
): { removals: Removal[]; findings: Finding[] } {
  const { project } = trail.keyring;
  const findings: Finding[] = [];
  const [former] = named ? [] : pastProjects(history, project);
  if (former)
    findings.push({
      code: 'project-replaced',
      former: former.id,
      actual: project.id,
      where: PROJECT_KEY,
      subjects: [],
    });
  const removals = removalsOf(lostSegments(history, trail), history);
  if (history.incomplete) findings.push(unavailableWitness('history', 'no-objects'));
  return { removals, findings };
}

/** The projects, other than the one given, that had a trail here. A `project.pub` that certified nobody is only damage. */
export function pastProjects(history: TrailHistory, except?: Project): Project[] {
  const other = (file: PastFile): boolean =>
    file.path === PROJECT_KEY && !(except && history.hasContent(file, except.text));
  const projects = history.texts(other, LIMITS.certificateBytes).flatMap(([, text]) => parseProject(text) ?? []);
  if (projects.length === 0) return [];
  const certified = new Set(pastCertificates(history).map(({ project, issuer }) => `${project}:${issuer}`));
  return projects.filter(({ id, key }) => certified.has(`${id}:${key.fingerprint}`));
}

/**
 * The rotations that the trail no longer holds. They stay in force: a revoked member could
 * otherwise take one out, and be a member again who accepts that loss.
 */
export function lostRotations(history: TrailHistory, { keyFiles }: TrailListing): Rotation[] {
  const lost = (file: PastFile): boolean => {
    if (!file.path.endsWith('.rotation')) return false;
    const held = keyFiles.get(file.path);
    return !held || isUnreadable(held) || !history.hasContent(file, held);
  };
  return history.texts(lost, LIMITS.keyFileBytes).flatMap(([, text]) => openRotation(text) ?? []);
}

/** An authentic segment that the trail lacks. */
export interface LostSegment {
  root: string;
  name: string;
  /** The commits that dropped it. */
  droppedBy: string[];
  /** Whether a tip still holds it, so that the tree itself drops it. */
  isInTip: boolean;
}

export function lostSegments(history: TrailHistory, trail: JudgedTrail): LostSegment[] {
  const lead = removedSubject('');
  const accepted = [...trail.accepted].filter((subject) => subject.startsWith(lead));
  const excused = new Set(accepted.map((subject) => subject.slice(lead.length, lead.length + NAME_DIGITS)));
  const lacking = ({ path }: PastFile): boolean => {
    const name = path.endsWith('.att') && segmentOfPath(path);
    return !!name && !trail.holds(name) && !excused.has(rootOfName(name));
  };
  const attestations = [
    ...history.texts(lacking, LIMITS.attestationBytes),
    ...history.archivedTexts(trail.archives, lacking),
  ];
  if (attestations.length === 0) return [];

  // Whoever removes a segment can remove its key as well.
  const keyring = keyringWith(trail.keyring, pastCertificates(history));

  const lost = new Map<string, LostSegment>();
  for (const [{ path, commit }, text] of attestations) {
    const name = segmentOfPath(path) ?? '';
    const { root, key } = authenticate(name, openAttestation(text) ?? { invalid: true }, keyring)?.attestation ?? {};
    if (!root || !key || trail.revocations.cuts(key, root)) continue;
    const segment = lost.get(root) ?? { root, name, droppedBy: [], isInTip: false };
    if (commit) segment.droppedBy.push(commit);
    else segment.isInTip = true;
    lost.set(root, segment);
  }
  return [...lost.values()];
}

function removalsOf(lost: readonly LostSegment[], history: TrailHistory): Removal[] {
  const byCommit = groupBy(lost, ({ droppedBy, isInTip }) => (isInTip ? undefined : droppedBy[0]));
  return [...byCommit].flatMap(([commit, segments]) => {
    const cause: Cause = commit ? { commit, subject: history.subjectOf(commit) } : 'working-folder';
    return segments.map(({ root, name }): Removal => ({ root, name, witness: 'history', cause }));
  });
}

export function pastCertificates(history: TrailHistory): Certificate[] {
  return history
    .texts(({ path }) => path.endsWith('.cert'), LIMITS.certificateBytes)
    .flatMap(([, text]) => openCertificate(text) ?? []);
}
