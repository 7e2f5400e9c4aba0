/** The segment graph as rows, newest first. A row is one segment, or a straight run of one signer's segments. */
import { NAME_DIGITS, rootOfName } from '../base/layout.ts';
import type { FindingReport, SegmentReport } from '../report/report.ts';

export interface GraphInput {
  /** `span` is the earliest and the latest time that a segment's events claim. */
  segments: readonly (SegmentReport & { span?: [string, string] })[];
  pending: number;
  findings: readonly Pick<FindingReport, 'code' | 'where'>[];
}

export interface GraphRow {
  /** The start of the root of its oldest segment, so it stays the same while the run grows. */
  id: string;
  kind: SegmentReport['status'] | 'anchored' | 'pending';
  /** The name of its newest segment. */
  name?: string;
  signer?: string;
  key?: string;
  segments: number;
  events: number;
  span?: [string, string];
  /** The ids of the rows that it follows. */
  parents: string[];
  lane: number;
}

export function layOut(input: GraphInput): GraphRow[] {
  const rows = joinRuns(withMissingParents(withRemoved(input).map(rowOf)));
  if (input.pending > 0) {
    const parents = new Set(rows.flatMap((row) => row.parents));
    const heads = rows.filter(({ id, kind }) => isSound(kind) && !parents.has(id)).map(({ id }) => id);
    // Several heads are joined only by the next seal, so the picture does not join them yet.
    const follows = heads.length === 1 ? heads : [];
    rows.push({ id: 'pending', kind: 'pending', segments: 0, events: input.pending, parents: follows, lane: 0 });
  }
  return inLanes(rows).reverse();
}

export function isSound(kind: GraphRow['kind']): boolean {
  return kind === 'attested' || kind === 'anchored';
}

/** A segment that only git or a pin remembers is known by the finding that names it. */
function withRemoved({ segments, findings }: GraphInput): GraphInput['segments'] {
  const names = new Set(segments.map(({ name }) => name));
  const removed = findings
    .filter(({ code, where }) => code === 'removed' && /^\d+-/.test(where) && !names.has(where))
    .map(({ where }): SegmentReport => ({ name: where, status: 'missing' }));
  const number = ({ name }: SegmentReport): number => Number.parseInt(name, 10) || 0;
  return [...segments, ...removed].sort((a, b) => number(a) - number(b));
}

function rowOf(segment: GraphInput['segments'][number]): GraphRow {
  const { name, status, existedBy, signer, key, events = 0, span } = segment;
  const kind = status === 'attested' && existedBy ? 'anchored' : status;
  const parents = (segment.parents ?? []).map((root) => root.slice(0, NAME_DIGITS));
  return { id: rootOfName(name), kind, name, signer, key, segments: 1, events, span, parents, lane: 0 };
}

/** A parent of which nothing is left stands just before its first child. */
function withMissingParents(rows: readonly GraphRow[]): GraphRow[] {
  const known = new Set(rows.map(({ id }) => id));
  return rows.flatMap((row) => {
    const missing = row.kind === 'parked' ? [] : row.parents.filter((id) => !known.has(id));
    for (const id of missing) known.add(id);
    return [
      ...missing.map((id): GraphRow => ({ id, kind: 'missing', segments: 1, events: 0, parents: [], lane: 0 })),
      row,
    ];
  });
}

/** A segment joins the row of its only parent if it is that one's only child. So no fork or merge is hidden, or made up. */
function joinRuns(singles: readonly GraphRow[]): GraphRow[] {
  const children = new Map<string, number>();
  for (const id of singles.flatMap(({ parents }) => parents)) children.set(id, (children.get(id) ?? 0) + 1);
  const runOf = new Map<string, GraphRow>();
  const runs = new Set<GraphRow>();
  for (const single of singles) {
    const [parent = '', second] = single.parents;
    const above = second === undefined && children.get(parent) === 1 ? runOf.get(parent) : undefined;
    const joins = above && isSound(single.kind) && above.kind === single.kind && above.key === single.key;
    const run = joins
      ? extend(above, single)
      : { ...single, parents: single.parents.map((id) => runOf.get(id)?.id ?? id) };
    runOf.set(single.id, run);
    // A run stands where its newest segment does.
    runs.delete(run);
    runs.add(run);
  }
  return [...runs];
}

function extend(run: GraphRow, { name, events, span }: GraphRow): GraphRow {
  const times = [...(run.span ?? []), ...(span ?? [])].sort();
  const [first, last] = [times[0], times.at(-1)];
  const grown: Partial<GraphRow> = { name, segments: run.segments + 1, events: run.events + events };
  return Object.assign(run, grown, first && last && { span: [first, last] });
}

/** Oldest first. A row holds its lane up to its last child, so that no link runs through another row's mark. */
function inLanes(rows: GraphRow[]): GraphRow[] {
  const lastChild = new Map(rows.flatMap(({ parents }, index) => parents.map((id) => [id, index] as const)));
  const lanes: { id: string; until: number; isHead: boolean }[] = [];
  for (const [index, row] of rows.entries()) {
    // A head keeps its lane, so that another branch's mark never stands in line with it.
    const isFree = ({ until, isHead }: (typeof lanes)[number]): boolean => until <= index && !isHead;
    const own = lanes.findIndex((lane) => isFree(lane) && row.parents.includes(lane.id));
    const free = own === -1 ? lanes.findIndex(isFree) : own;
    row.lane = free === -1 ? lanes.length : free;
    const until = lastChild.get(row.id);
    lanes[row.lane] = { id: row.id, until: until ?? index, isHead: until === undefined && isSound(row.kind) };
  }
  return rows;
}
