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

export class Graph<Node extends GraphNode = GraphNode> {
  private readonly byRoot: Map<string, Node>;
  private recent?: { root: string; ancestors: Set<string> };

  constructor(nodes: readonly Node[]) {
    this.byRoot = new Map(nodes.map((node) => [node.root, node]));
  }

  get(root: string): Node | undefined {
    return this.byRoot.get(root);
  }

  /** The segments that no other names as a parent. */
  heads(): Node[] {
    const nodes = [...this.byRoot.values()];
    const parents = new Set(nodes.flatMap((node) => node.parents));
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
    const [from, to] = [this.byRoot.get(later), this.byRoot.get(earlier)];
    if (!from || !to || from.to <= to.to) return false;
    if (this.recent?.root !== later) this.recent = { root: later, ancestors: this.ancestry([later]) };
    return this.recent.ancestors.has(earlier);
  }
}
