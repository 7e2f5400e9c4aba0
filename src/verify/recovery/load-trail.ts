/**
 * Honest git takes segments out of a tree: a revert, a reset, a cherry-pick. What git's history or the
 * home still holds is not lost, so it is judged as if it were here. Whoever dresses a removal as one
 * of these acts therefore removes nothing.
 */

import type { Project } from '../../auth/project.ts';
import { OverlayTree } from '../../base/overlay-tree.ts';
import type { Tree } from '../../base/tree.ts';
import type { Evidence } from '../evidence.ts';
import type { JudgedSegments, Recovered } from '../judge-segments.ts';
import { judgeSegments } from '../judge-segments.ts';
import type { OpenListing } from '../listing.ts';
import { listTrail } from '../listing.ts';
import { recoverLost } from './lost.ts';
import { recoverPicked } from './picked.ts';

/** Judges the tree's segments, together with those that go on counting. */
export function loadTrail(tree: Tree, listing: OpenListing, project: Project, evidence: Evidence): JudgedSegments {
  const own = judgeSegments(listing.tree, listing, project, evidence);
  if (own.trust.finding) return own;
  const withFiles = (recovered: Recovered): JudgedSegments => {
    const whole = listTrail(new OverlayTree(tree, recovered.files), evidence.machine?.archives);
    return judgeSegments(whole.tree, whole, project, evidence, recovered);
  };
  const lost = recoverLost(own, listing, evidence);
  const restored = lost.files.size + lost.segments.length > 0 ? withFiles(lost) : own;
  const picked = recoverPicked(restored, evidence);
  return picked ? withFiles(picked) : restored;
}
