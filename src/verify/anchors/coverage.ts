/** Which segments anchors reach: an anchor covers its heads and all that they descend from. */

import { compareText } from '../../base/collections.ts';
import { NAME_DIGITS } from '../../base/layout.ts';
import { pinned } from '../../chain/pin.ts';
import { provesTime } from '../../memory/providers.ts';
import type { ProvenTime } from '../outcome.ts';
import type { JudgedTrail } from '../trail.ts';
import type { Anchor } from './evidence.ts';
import type { KnownProvider } from './known-providers.ts';
import type { Position } from './statement.ts';

type Anchored = { statement: Pick<Position, 'heads'> };

export function rootsOf({ statement }: Anchored): string[] {
  return statement.heads.map((head) => pinned(head).root);
}

/** The attested events that none of these anchors covers. */
export function uncoveredEvents({ graph, attested }: JudgedTrail, anchors: readonly Anchored[]): number {
  const covered = graph.ancestry(anchors.flatMap(rootsOf));
  return attested.reduce((sum, { root, count }) => sum + (covered.has(root) ? 0 : count), 0);
}

/** For each attested segment, the earliest verified anchor that covers it. */
export function earliestAnchors(
  { graph }: JudgedTrail,
  anchors: readonly Anchor[],
): Map<string, Anchor & { at: string }> {
  const dated = anchors.flatMap(({ at, ...anchor }) => (at === undefined ? [] : { ...anchor, at }));
  const earliest = new Map<string, Anchor & { at: string }>();
  for (const anchor of dated.sort((a, b) => compareText(a.at, b.at))) {
    const ahead = rootsOf(anchor);
    for (const root of ahead) {
      const segment = graph.get(root);
      if (!segment || earliest.has(root)) continue;
      earliest.set(root, anchor);
      ahead.push(...segment.parents);
    }
  }
  return earliest;
}

interface Past {
  /** Ancestors whose bytes are not here. */
  lost: ReadonlySet<string>;
  /** What acceptances and excused links among its ancestors name. */
  accepted: ReadonlySet<string>;
}

const NOTHING: ReadonlySet<string> = new Set();

/**
 * What is left of anchored history, by the roots of the bytes that are here. No key has a say in
 * this: a loss is excused only by an acceptance that the anchor itself covers.
 */
export class Remains {
  private readonly pasts = new Map<string, Past>();

  constructor(trail: JudgedTrail) {
    const segments = trail.segments.flatMap(({ status, inspection: { segment, contents } }) =>
      status !== 'parked' && segment && 'root' in segment ? { ...segment, contents } : [],
    );
    const here = new Set(segments.map(({ root }) => root));
    // A name can lie about a segment's place, so parents are put first by their links.
    for (const { root, parents, contents } of parentsFirst(segments)) {
      const before = parents.flatMap((parent) => this.pasts.get(parent) ?? []);
      const lost = new Set(parents.filter((parent) => !here.has(parent)));
      const { accepts = [], links = [] } = contents ?? {};
      const accepted = new Set([...accepts.flatMap((it) => it.subjects), ...links.flatMap((it) => it.parents)]);
      this.pasts.set(root, {
        lost: union([lost, ...before.map((past) => past.lost)]),
        accepted: union([accepted, ...before.map((past) => past.accepted)]),
      });
    }
  }

  missingHeads({ statement }: Anchored): string[] {
    return statement.heads.filter((head) => !this.pasts.has(pinned(head).root));
  }

  /** The roots that went from behind the heads that are here, after they were anchored. */
  lostAncestors(anchor: Anchored): string[] {
    const pasts = rootsOf(anchor).flatMap((root) => this.pasts.get(root) ?? []);
    const lost = [...union(pasts.map((past) => past.lost))];
    if (lost.length === 0) return [];
    const accepted = [...union(pasts.map((past) => past.accepted))].join();
    return lost.filter((root) => !accepted.includes(root.slice(0, NAME_DIGITS)));
  }
}

/** Shares a set where nothing is added to it, which is nearly always. */
function union(sets: readonly ReadonlySet<string>[]): ReadonlySet<string> {
  const [first = NOTHING, ...others] = new Set(sets.filter(({ size }) => size > 0));
  return others.length === 0 ? first : new Set([first, ...others].flatMap((set) => [...set]));
}

function parentsFirst<Node extends { root: string; parents: readonly string[] }>(nodes: readonly Node[]): Node[] {
  const waiting = new Map(nodes.map((node) => [node.root, node]));
  const ordered: Node[] = [];
  const stack = nodes.toReversed();
  for (let node = stack.pop(); node; node = stack.pop()) {
    const parents = node.parents.flatMap((root) => waiting.get(root) ?? []);
    if (parents.length > 0) stack.push(node, ...parents);
    else if (waiting.delete(node.root)) ordered.push(node);
  }
  return ordered;
}

/** By when each segment provably existed. Only receipts count: the time of a commit on a witness is its signer's own word. */
export function timesFrom(
  trail: JudgedTrail,
  known: readonly KnownProvider[],
  anchors: readonly Anchor[],
): Map<string, ProvenTime> {
  const provers = new Map(known.filter(({ config }) => provesTime(config)).map(({ id, config }) => [id, config]));
  const proofs = anchors.filter(({ statement }) => provers.has(statement.provider));
  const times = new Map<string, ProvenTime>();
  for (const [root, { at, statement }] of earliestAnchors(trail, proofs)) {
    const config = provers.get(statement.provider);
    if (config) times.set(root, { at, provider: config.provider, address: config.url });
  }
  return times;
}
