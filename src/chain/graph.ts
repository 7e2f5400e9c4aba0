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
interface LinePlace {
  line: number;
  index: number;
  reach: ReadonlyMap<number, number>;
}

export class Graph<Node extends GraphNode = GraphNode> {
  private readonly byRoot = new Map<string, Node>();
  private places?: Map<string, LinePlace>;

  constructor(nodes: readonly Node[]) {
    nodes.forEach((node) => {
      this.byRoot.set(node.root, node);
    });
  }

  get(root: string): Node | undefined {
    return this.byRoot.get(root);
  }

  /** The segments that no other names as a parent. */
  heads(): Node[] {
    const nodes = [...this.byRoot.values()];
    const parents = new Set<string>();
    for (const node of nodes) for (const parent of node.parents) parents.add(parent);
    return nodes.filter((node) => !parents.has(node.root));
  }

  /** These roots and everything that they descend from. */
  ancestry(roots: readonly string[]): Set<string> {
    const found = new Set(roots);
    for (const root of found) for (const parent of this.byRoot.get(root)?.parents ?? []) found.add(parent);
    return found;
  }

  /** Whether `later` is `earlier` or descends from it. */
  reaches(later: string, earlier: string): boolean {
    if (later === earlier) return true;
    this.places ??= placeOnLines([...this.byRoot.values()].sort(bySealOrder));
    const from = this.places.get(later);
    const to = this.places.get(earlier);
    return !!from && !!to && (from.line === to.line ? from.index : (from.reach.get(to.line) ?? -1)) >= to.index;
  }
}

/** `nodes` are in seal order. There are about as many lines as there were branches open at one time. */
function placeOnLines(nodes: readonly GraphNode[]): Map<string, LinePlace> {
  const places = new Map<string, LinePlace>();
  const lastIndex: number[] = [];
  const extend = (line: number, reach: LinePlace['reach']): LinePlace => {
    const index = (lastIndex[line] ?? -1) + 1;
    lastIndex[line] = index;
    return { line, index, reach };
  };
  for (const { root, parents } of nodes) {
    const only = parents.length === 1 ? places.get(parents[0] ?? '') : undefined;
    if (only && lastIndex[only.line] === only.index) {
      places.set(root, extend(only.line, only.reach));
      continue;
    }
    const reach = new Map<number, number>();
    for (const place of parents.flatMap((parent) => places.get(parent) ?? [])) {
      for (const [line, index] of [...place.reach, [place.line, place.index] as const])
        reach.set(line, Math.max(index, reach.get(line) ?? 0));
    }
    const [ended = lastIndex.length] = [...reach].find(([line, index]) => lastIndex[line] === index) ?? [];
    places.set(root, extend(ended, reach));
  }
  return places;
}
