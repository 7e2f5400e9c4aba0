/** The links witness: a segment that another names as its parent, or that has left its attestation behind, must be here. */

import { NAME_DIGITS } from '../../base/layout.ts';
import { Graph } from '../../chain/graph.ts';
import type { LinkData } from '../../chain/kinds.ts';
import type { Finding } from '../../findings/finding.ts';
import type { SoundSegment } from '../segment.ts';
import type { JudgedTrail } from '../trail.ts';
import type { Removal } from './removal.ts';
import { removedSubject } from './removal.ts';

type Linked = Pick<JudgedTrail, 'segments' | 'attested' | 'graph' | 'accepted' | 'holds'>;

/** `elsewhere` are missing parents that another branch has: such a link is no removal, but it wants excusing. */
export function askLinks(
  trail: Linked,
  elsewhere: ReadonlySet<string> = new Set(),
): Pick<JudgedTrail, 'removals' | 'waiting' | 'unexcused'> {
  const removals: Removal[] = [];
  const unexcused: LinkData[] = [];
  const picked: string[] = [];
  for (const { name, status, authentic } of trail.segments) {
    if (!authentic || status === 'parked' || status === 'accepted') continue;
    const { root } = authentic;
    if (status === 'missing') removals.push({ root, name, witness: 'links' });
    if (authentic.parents.every(trail.holds)) continue;
    const absent = authentic.parents.filter((it) => !trail.holds(it) && !trail.accepted.has(removedSubject(it)));
    if (absent.length === 0) continue;
    const open = absent.filter((parent) => !isExcused(trail, root, parent));
    if (status === 'attested' && open.every((parent) => elsewhere.has(parent))) {
      picked.push(root);
      if (open.length > 0) unexcused.push({ segment: root, parents: open });
    } else removals.push(...absent.map((parent): Removal => ({ root: parent, witness: 'links' })));
  }
  return { removals, unexcused, waiting: withDescendants(trail.attested, picked) };
}

/**
 * A member's `link` event excuses one link until the branches join. Once a segment follows both the
 * picked segment and the excuse, the parent has been here, and must stay.
 */
function isExcused({ attested, graph }: Linked, child: string, parent: string): boolean {
  const excuses = attested.filter(
    ({ certificate, contents }) =>
      certificate.role === 'member' &&
      contents.links?.some((it) => it.segment === child && it.parents.includes(parent)),
  );
  return excuses.some(
    (excuse) => !attested.some(({ root }) => graph.reaches(root, child) && graph.reaches(root, excuse.root)),
  );
}

/** `attested` is in seal order, so parents come first. */
function withDescendants(attested: readonly SoundSegment[], roots: readonly string[]): Set<string> {
  const found = new Set(roots);
  if (found.size > 0)
    for (const { root, parents } of attested) if (parents.some((it) => found.has(it))) found.add(root);
  return found;
}

/** One finding for the roots of all the segments that lack something which only another branch has. */
export function pickFindings(roots: readonly string[]): Finding[] {
  const where = roots[0]?.slice(0, NAME_DIGITS);
  return where ? [{ code: 'cherry-picked', count: new Set(roots).size, where, subjects: [] }] : [];
}

/** The parents that a cherry-pick left behind, and that these segments had to wait for before they counted. */
export function awaitedParents({ attested, graph }: JudgedTrail, roots: readonly string[]): string[] {
  return attested
    .flatMap(({ certificate, contents }) => (certificate.role === 'member' && contents.links) || [])
    .filter(({ segment }) => roots.some((root) => graph.reaches(root, segment)))
    .flatMap(({ parents }) => parents);
}

/** What a new segment follows. One that followed a waiting segment would wait too. */
export function sealHeads({ attested, graph, waiting }: JudgedTrail): SoundSegment[] {
  return (waiting.size > 0 ? new Graph(attested.filter(({ root }) => !waiting.has(root))) : graph).heads();
}
