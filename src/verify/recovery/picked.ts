/** Finds the parents and the key files that a cherry-pick left behind, on another branch of the clone. */

import type { Attestation } from '../../auth/attestation.ts';
import { certificateFiles } from '../../auth/certificate.ts';
import { rotationPath } from '../../auth/rotation.ts';
import { LIMITS } from '../../base/limits.ts';
import { isUnreadable, readOne } from '../../base/tree.ts';
import type { Evidence, TrailHistory } from '../evidence.ts';
import type { JudgedSegments, Recovered } from '../judge-segments.ts';
import { judgeSegments } from '../judge-segments.ts';
import { listTrail } from '../listing.ts';
import { revocationsIn } from '../revocation.ts';
import type { SoundSegment } from '../segment.ts';
import type { JudgedTrail } from '../trail.ts';
import { lostSegments, pastCertificates } from '../witnesses/history.ts';
import { removedSubject } from '../witnesses/removal.ts';

/** Undefined if nothing that is missing is on another branch. A shallow clone cannot tell that no ancestor held it. */
export function recoverPicked(own: JudgedSegments, evidence: Evidence): Recovered | undefined {
  const { trail, history, commits, recovered } = own;
  // A missing parent shows as a removal, or else its child is not sound.
  if (trail.removals.length === 0 && trail.attested.length === trail.segments.length) return undefined;
  if (!history || history.shallow || !commits) return undefined;
  const children = possiblePicks(trail);
  const parents = parentsNeverHeld(children, trail, history);
  const keyless = withKeysNeverHeld(children, trail, history);
  const wanted = new Set([...parents, ...keyless]);
  if (wanted.size === 0) return undefined;

  const files = new Map(recovered.files);
  const found: string[] = [];
  const leftBehind: SoundSegment[] = [];
  for (const tree of commits.branchesWith([...wanted])) {
    const listing = listTrail(tree, evidence.machine?.archives);
    const alone = { ...evidence, history: undefined };
    const { graph, keyring } = judgeSegments(listing.tree, listing, trail.keyring.project, alone).trail;
    const sound = [...wanted].filter((root) => graph.get(root));
    if (sound.length === 0) continue;
    const ancestors = [...graph.ancestry(sound)].flatMap((root) => (trail.holds(root) ? [] : (graph.get(root) ?? [])));
    const certificates = children.flatMap(({ key }) => keyring.certificatesOf(key));
    const keyFiles = certificates.flatMap((it) => certificateFiles(it, keyring.project)).map(([path]) => path);
    for (const path of new Set([...keyFiles, ...rotationsIn(ancestors).map(rotationPath)])) {
      const bytes = listing.keyFiles.get(path);
      if (bytes && !isUnreadable(bytes) && !readOne(own.tree, path, LIMITS.keyFileBytes)) files.set(path, bytes);
    }
    leftBehind.push(...ancestors);
    found.push(...sound);
    for (const root of sound) wanted.delete(root);
    if (wanted.size === 0) break;
  }
  if (found.length === 0) return undefined;
  return {
    ...recovered,
    files,
    elsewhere: new Set(found.filter((root) => parents.has(root))),
    keyless: found.filter((root) => keyless.has(root)),
    revocations: leftBehind.flatMap(revocationsIn),
    rotations: rotationsIn(leftBehind),
  };
}

/** A pick's key may have stayed behind, so these attestations are not known to be authentic yet. */
function possiblePicks({ segments, waiting }: JudgedTrail): Attestation[] {
  return segments
    .filter(({ status, present }) => present && (status === 'attested' || status === 'broken'))
    .flatMap(({ inspection: { attestation } }) =>
      'root' in attestation && !waiting.has(attestation.root) ? attestation : [],
    );
}

function parentsNeverHeld(children: readonly Attestation[], trail: JudgedTrail, history: TrailHistory): Set<string> {
  const isAbsent = (root: string): boolean => !trail.holds(root) && !trail.accepted.has(removedSubject(root));
  const absent = new Set(children.flatMap(({ parents }) => parents).filter(isAbsent));
  if (absent.size > 0) for (const { root } of lostSegments(history, trail)) absent.delete(root);
  return absent;
}

/** The roots of those whose key has no certificate here, and had none in any ancestor commit. */
function withKeysNeverHeld(children: readonly Attestation[], trail: JudgedTrail, history: TrailHistory): Set<string> {
  const unknown = children.filter(({ key }) => trail.keyring.certificatesOf(key).length === 0);
  const held = new Set(unknown.length > 0 ? pastCertificates(history).map(({ key }) => key.fingerprint) : []);
  return new Set(unknown.filter(({ key }) => !held.has(key)).map(({ root }) => root));
}

function rotationsIn(segments: readonly SoundSegment[]): string[] {
  return segments
    .flatMap(({ certificate, contents }) => (certificate.role === 'member' && contents.rotates) || [])
    .map(({ rotation }) => rotation);
}
