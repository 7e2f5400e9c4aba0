/** Which segments the picture of the graph shows, and where. */
import { NAME_DIGITS, rootOfName } from '../../base/layout.ts';
import type { FindingReport, SegmentReport } from '../../report/report.ts';

export interface GraphInput {
  segments: readonly SegmentReport[];
  pending: number;
  findings: readonly Pick<FindingReport, 'code' | 'where'>[];
}

export interface PlacedSegment {
  id: string;
  /** A `gap` stands for a run of segments that are left out. */
  kind: SegmentReport['status'] | 'anchored' | 'pending' | 'gap';
  segment?: SegmentReport;
  /** Of segments in a gap, and of events in the pending node. */
  count: number;
  parents: string[];
  lane: number;
}

const NEWEST = 8;
const MOST_TROUBLED = 40;

/** Oldest first: a node's index is its column. */
export function layOut(input: GraphInput): PlacedSegment[] {
  const all = withMissingParents(withRemoved(input).map(nodeOf));
  if (input.pending > 0) {
    const parents = new Set(all.flatMap((node) => node.parents));
    const heads = all.filter(({ id, kind }) => isSound(kind) && !parents.has(id)).map(({ id }) => id);
    all.push({ id: 'pending', kind: 'pending', count: input.pending, parents: heads, lane: 0 });
  }
  return inLanes(withGaps(all));
}

function isSound(kind: PlacedSegment['kind']): boolean {
  return kind === 'attested' || kind === 'anchored';
}

/** A segment that only git or a pin remembers is known by the finding that names it. */
function withRemoved({ segments, findings }: GraphInput): SegmentReport[] {
  const names = new Set(segments.map(({ name }) => name));
  const removed = findings
    .filter(({ code, where }) => code === 'removed' && /^\d+-/.test(where) && !names.has(where))
    .map(({ where }): SegmentReport => ({ name: where, status: 'missing' }));
  const number = ({ name }: SegmentReport): number => Number.parseInt(name, 10) || 0;
  return [...segments, ...removed].sort((a, b) => number(a) - number(b));
}

function nodeOf(segment: SegmentReport): PlacedSegment {
  const parents = (segment.parents ?? []).map((root) => root.slice(0, NAME_DIGITS));
  return {
    id: rootOfName(segment.name),
    kind: segment.status === 'attested' && segment.existedBy ? 'anchored' : segment.status,
    segment,
    count: 1,
    parents,
    lane: 0,
  };
}

/** A parent of which nothing is left stands just before its first child. */
function withMissingParents(nodes: readonly PlacedSegment[]): PlacedSegment[] {
  const known = new Set(nodes.map(({ id }) => id));
  return nodes.flatMap((node) => {
    const missing = node.kind === 'parked' ? [] : node.parents.filter((id) => !known.has(id));
    for (const id of missing) known.add(id);
    return [...missing.map((id): PlacedSegment => ({ id, kind: 'missing', count: 1, parents: [], lane: 0 })), node];
  });
}

/** Keeps the first, the newest, the last that is anchored, and each that is not sound with its neighbours. */
function withGaps(nodes: readonly PlacedSegment[]): PlacedSegment[] {
  const troubled = nodes.flatMap(({ kind }, index) => (isSound(kind) ? [] : index)).slice(0, MOST_TROUBLED);
  const lastAnchored = nodes.findLastIndex(({ kind }) => kind === 'anchored');
  const kept = new Set([0, lastAnchored, ...troubled.flatMap((index) => [index - 1, index, index + 1])]);
  const isKept = (index: number): boolean => kept.has(index) || index >= nodes.length - NEWEST;
  const standsFor = new Map<string, string>();
  const shown: PlacedSegment[] = [];
  for (const [index, node] of nodes.entries()) {
    const parents = node.parents.map((id) => standsFor.get(id) ?? id);
    const last = shown.at(-1);
    if (isKept(index) || (last?.kind !== 'gap' && isKept(index + 1))) shown.push({ ...node, parents });
    else if (last?.kind !== 'gap') shown.push({ id: node.id, kind: 'gap', count: 1, parents, lane: 0 });
    else {
      standsFor.set(node.id, last.id);
      last.count++;
      last.parents.push(...parents.filter((id) => id !== last.id));
    }
  }
  return shown.map((node) => ({ ...node, parents: [...new Set(node.parents)] }));
}

/** A node holds its lane up to its last child, so that no link runs through another node. */
function inLanes(nodes: PlacedSegment[]): PlacedSegment[] {
  const lastChild = new Map(nodes.flatMap(({ parents }, column) => parents.map((id) => [id, column] as const)));
  const heldUntil: number[] = [];
  for (const [column, node] of nodes.entries()) {
    const free = heldUntil.findIndex((until) => until <= column);
    node.lane = free === -1 ? heldUntil.length : free;
    heldUntil[node.lane] = lastChild.get(node.id) ?? column;
  }
  return nodes;
}
