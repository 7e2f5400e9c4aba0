import { compareText } from '../base/collections.ts';

export interface GraphNode {
  root: string;
  to: number;
  parents: readonly string[];
}

/** Parents come before their children, because `to` grows along every link. */
export function bySealOrder(a: Pick<GraphNode, 'to' | 'root'>, b: Pick<GraphNode, 'to' | 'root'>): number {
  return a.to - b.to || compareText(a.root, b.root);
}

export function toAfter(parents: readonly Pick<GraphNode, 'to'>[], count: number): number {
  return parents.reduce((most, parent) => Math.max(most, parent.to), 0) + count;
}

/**
 * The graph is cut into lines, each a row of segments that descend from one another. A segment's
 * place is its line, its index there, and how far its ancestors reach on every other line.
 */
interface LinePlace<Node> {
  node: Node;
  line: number;
  index: number;
  /** Undefined until the segment has been placed. */
  reach: ReadonlyMap<number, number> | undefined;
}

export class Graph<Node extends GraphNode = GraphNode> {
  readonly nodes: readonly Node[];
  private readonly byRoot = new Map<string, LinePlace<Node>>();
  private isPlaced = false;

  constructor(nodes: readonly Node[]) {
    this.nodes = nodes;
    nodes.forEach((node) => {
      this.byRoot.set(node.root, { node, line: 0, index: 0, reach: undefined });
    });
  }

  has(root: string): boolean {
    return this.byRoot.has(root);
  }

  get(root: string): Node | undefined {
    return this.byRoot.get(root)?.node;
  }

  /** The segments that no other names as a parent. */
  heads(): Node[] {
    const nodes = Array.from(this.byRoot.values(), ({ node }) => node);
    const parents = new Set<string>();
    for (const node of nodes) for (const parent of node.parents) parents.add(parent);
    return nodes.filter((node) => !parents.has(node.root));
  }

  /** These roots and everything that they descend from. */
  ancestry(roots: readonly string[]): Set<string> {
    const found = new Set(roots);
    for (const root of found) for (const parent of this.get(root)?.parents ?? []) found.add(parent);
    return found;
  }

  /** Whether `later` is `earlier` or descends from it. */
  reaches(later: string, earlier: string): boolean {
    if (later === earlier) return true;
    if (!this.isPlaced) placeOnLines(this.byRoot);
    this.isPlaced = true;
    const from = this.byRoot.get(later);
    const to = this.byRoot.get(earlier);
    return !!from && !!to && (from.line === to.line ? from.index : (from.reach?.get(to.line) ?? -1)) >= to.index;
  }
}

/** There are about as many lines as there were branches open at one time. */
function placeOnLines(byRoot: ReadonlyMap<string, LinePlace<GraphNode>>): void {
  const lastIndex: number[] = [];
  const extend = (place: LinePlace<GraphNode>, line: number, reach: ReadonlyMap<number, number>): void => {
    place.line = line;
    place.index = (lastIndex[line] ?? -1) + 1;
    place.reach = reach;
    lastIndex[line] = place.index;
  };
  const inSealOrder = [...byRoot.values()].sort((a, b) => bySealOrder(a.node, b.node));
  inSealOrder.forEach((place) => {
    const { parents } = place.node;
    const only = parents.length === 1 ? byRoot.get(parents[0] ?? '') : undefined;
    if (only?.reach && lastIndex[only.line] === only.index) {
      extend(place, only.line, only.reach);
      return;
    }
    const reach = new Map<number, number>();
    for (const parent of parents.flatMap((root) => byRoot.get(root) ?? [])) {
      for (const [line, index] of parent.reach ? [...parent.reach, [parent.line, parent.index] as const] : [])
        reach.set(line, Math.max(index, reach.get(line) ?? 0));
    }
    const [ended = lastIndex.length] = [...reach].find(([line, index]) => lastIndex[line] === index) ?? [];
    extend(place, ended, reach);
  });
}
