/** Finds the parents that a cherry-pick left behind, on another branch of the clone. */

import { certificateFiles } from '../../auth/certificate.ts';
import { rotationPath } from '../../auth/rotation.ts';
import { LIMITS } from '../../base/limits.ts';
import { isUnreadable, readOne } from '../../base/tree.ts';
import type { Evidence } from '../evidence.ts';
import type { JudgedSegments, Recovered } from '../judge-segments.ts';
import { judgeSegments } from '../judge-segments.ts';
import { listTrail } from '../listing.ts';
import { revocationsIn } from '../revocation.ts';
import type { SoundSegment } from '../segment.ts';
import { lostSegments } from '../witnesses/history.ts';
import { removedSubject } from '../witnesses/removal.ts';

/** Undefined if no missing parent is on another branch. A shallow clone cannot tell that no ancestor held it. */
export function recoverPicked(own: JudgedSegments, evidence: Evidence): Recovered | undefined {
  const { trail, history, commits, recovered } = own;
  // A missing parent shows as a removal, or else its child is not sound.
  if (trail.removals.length === 0 && trail.attested.length === trail.segments.length) return undefined;
  // Its key may have stayed behind too, so the attestation is not known to be authentic yet.
  const children = trail.segments.flatMap(({ status, present, inspection: { attestation } }) =>
    present &&
    (status === 'attested' || status === 'broken') &&
    'root' in attestation &&
    !trail.waiting.has(attestation.root)
      ? attestation
      : [],
  );
  const absent = new Set(
    children
      .flatMap(({ parents }) => parents)
      .filter((root) => !trail.holds(root) && !trail.accepted.has(removedSubject(root))),
  );
  if (absent.size === 0 || !history || history.shallow || !commits) return undefined;
  for (const { root } of lostSegments(history, trail)) absent.delete(root);

  const files = new Map(recovered.files);
  const elsewhere = new Set<string>();
  const left: SoundSegment[] = [];
  for (const tree of absent.size > 0 ? commits.branchesWith([...absent]) : []) {
    const listing = listTrail(tree, evidence.machine?.archives);
    const { graph, keyring } = judgeSegments(listing.tree, listing, trail.keyring.project, {
      ...evidence,
      history: undefined,
    }).trail;
    const found = [...absent].filter((root) => graph.get(root));
    const ancestors = [...graph.ancestry(found)].flatMap((root) => (trail.holds(root) ? [] : (graph.get(root) ?? [])));
    const keyFiles = [
      ...children
        .flatMap(({ key }) => keyring.certificatesOf(key))
        .flatMap((it) => certificateFiles(it, keyring.project))
        .map(([path]) => path),
      ...rotationsIn(ancestors).map(rotationPath),
    ];
    for (const path of found.length > 0 ? new Set(keyFiles) : []) {
      const bytes = listing.keyFiles.get(path);
      if (bytes && !isUnreadable(bytes) && !readOne(own.tree, path, LIMITS.keyFileBytes)) files.set(path, bytes);
    }
    left.push(...ancestors);
    for (const root of found) {
      absent.delete(root);
      elsewhere.add(root);
    }
    if (absent.size === 0) break;
  }
  if (elsewhere.size === 0) return undefined;
  return { ...recovered, files, elsewhere, revocations: left.flatMap(revocationsIn), rotations: rotationsIn(left) };
}

function rotationsIn(segments: readonly SoundSegment[]): string[] {
  return segments
    .flatMap(({ certificate, contents }) => (certificate.role === 'member' && contents.rotates) || [])
    .map(({ rotation }) => rotation);
}
