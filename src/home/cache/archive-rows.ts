/** A verdict can rest on this cache: it is the two files in which archives.ts keeps the inspections of one archive. */
import { type Attestation, attests } from '../../auth/attestation.ts';
import { utf8 } from '../../base/bytes.ts';
import { once } from '../../base/collections.ts';
import { MnemaError } from '../../base/errors.ts';
import { parseOwnJson } from '../../base/json.ts';
import type { Segment } from '../../chain/segment.ts';
import { ifWritable, readText, removeFile, writeFile } from '../../disk/atomic-file.ts';
import { statOf } from '../../disk/change-stamp.ts';
import type { Contents } from '../../verify/contents.ts';
import type { Inspection } from '../../verify/inspect.ts';
import type { CachedContents, StepRuns } from './step-runs.ts';

/** What many segments have in common. */
type SegmentOrigin = Pick<Attestation, 'v' | 'project' | 'sort' | 'key'> & Pick<Segment, 'hmac' | 'macChecked'>;

/**
 * What every check reads. Columns parse several times as fast as an object for each segment. `origin` is an index
 * into `origins`.
 */
interface Columns {
  origins: SegmentOrigin[];
  origin: number[];
  names: string[];
  roots: string[];
  counts: number[];
  /** An only parent that is in the same archive is given by its index. */
  parents: (number | string[])[];
  firsts: string[];
  signs: (Contents['signs'] | null)[];
  steps: (Contents['steps'] | null)[];
  /** The contents of the few segments that hold more than signatures and single writes. */
  unusual: ({ digest: string; contents: CachedContents } | null)[];
}

/** What few checks ask for is in a second file. */
interface Details {
  digests: string[];
  spans: Contents['span'][];
  labels: string[];
}

/** The two files, as they were loaded. */
interface CacheFile {
  columns: Columns;
  details(): Details;
}

export interface ArchiveRows {
  names: readonly string[];
  origins: readonly SegmentOrigin[];
  /** In the order of `names`. */
  inspections: readonly Inspection[];
}

/** An archive in which any segment differs from its attestation is not kept. */
export function writeRows(
  path: string,
  names: readonly string[],
  inspections: readonly Inspection[],
  runs: StepRuns,
): void {
  const rows = toColumns(names, inspections, runs);
  if (!rows) return;
  const details = utf8(JSON.stringify(rows.details));
  ifWritable(() => {
    writeFile(detailsPath(path), details, { durable: false });
    writeFile(path, JSON.stringify({ ...rows.columns, detailsSize: details.length }), { durable: false });
  });
}

export function readRows(path: string, runs: StepRuns): ArchiveRows | undefined {
  const file = readCacheFile(path);
  if (!file) return undefined;
  const { names, origins, unusual } = file.columns;
  const inspections = names.map((_, index) => new ArchivedInspection(file, index, runs));
  const isLost = unusual.some(Boolean) && inspections.some(({ contents }) => !contents);
  return isLost ? undefined : { names, origins, inspections };
}

function detailsPath(path: string): string {
  return `${path}.details`;
}

function readCacheFile(path: string): CacheFile | undefined {
  // This machine wrote both files, in `writeRows`.
  const columns = parseOwnJson(readText(path) ?? '') as (Columns & { detailsSize: number }) | undefined;
  if (!columns?.detailsSize || statOf(detailsPath(path))?.size !== columns.detailsSize) return undefined;
  const details = once((): Details => {
    const parsed = parseOwnJson(readText(detailsPath(path)) ?? '');
    if (parsed) return parsed as Details;
    removeFile(path);
    throw new MnemaError('bad-input', `the cache file ${path} was damaged, and has been dropped`, 'Run this again');
  });
  return { columns, details };
}

/** One row of the columns. The segment was what its attestation says, so one object stands for both. */
class ArchivedInspection implements Inspection {
  readonly attestation: Attestation;
  readonly segment: Segment;
  readonly contents?: Contents;
  private readonly file: CacheFile;
  private readonly index: number;

  constructor(file: CacheFile, index: number, runs: StepRuns) {
    const { columns } = file;
    const { roots } = columns;
    const { v, project, sort, key, hmac, macChecked } = columns.origins[columns.origin[index] ?? 0] as SegmentOrigin;
    const to = Number.parseInt(columns.names[index] ?? '', 10);
    const root = roots[index] ?? '';
    const count = columns.counts[index] ?? 0;
    const stored = columns.parents[index] ?? [];
    const parents = typeof stored === 'number' ? [roots[stored] ?? ''] : stored;
    const both = { v, project, sort, to, count, parents, root, key, hmac, macChecked };
    this.attestation = both;
    this.segment = both;
    this.file = file;
    this.index = index;
    const unusual = columns.unusual[index];
    this.contents = unusual ? runs.fromCache(unusual.digest, unusual.contents) : new ArchivedContents(file, index);
  }

  /** Few checks ask for it. */
  get digest(): string {
    return this.file.details().digests[this.index] ?? '';
  }
}

class ArchivedContents implements Contents {
  readonly first: string;
  readonly signs: Contents['signs'];
  readonly steps: Contents['steps'];
  private readonly file: CacheFile;
  private readonly index: number;

  constructor(file: CacheFile, index: number) {
    const { firsts, signs, steps } = file.columns;
    this.first = firsts[index] ?? '';
    this.signs = signs[index] ?? undefined;
    this.steps = steps[index] ?? undefined;
    this.file = file;
    this.index = index;
  }

  get span(): Contents['span'] {
    return this.file.details().spans[this.index] ?? ['', ''];
  }

  get labels(): string {
    return this.file.details().labels[this.index] ?? '';
  }
}

function toColumns(
  names: readonly string[],
  inspections: readonly Inspection[],
  runs: StepRuns,
): { columns: Columns; details: Details } | undefined {
  const columns: Columns = {
    origins: [],
    origin: [],
    names: [],
    roots: [],
    counts: [],
    parents: [],
    firsts: [],
    signs: [],
    steps: [],
    unusual: [],
  };
  const details: Details = { digests: [], spans: [], labels: [] };
  const [origins, positions] = [new Map<string, number>(), new Map<string, number>()];
  for (const [index, { digest, attestation, segment, contents }] of inspections.entries()) {
    const name = names[index] ?? '';
    if (!('root' in attestation) || !segment || !('root' in segment) || !contents) return undefined;
    if (!attests(attestation, segment) || attestation.to !== Number.parseInt(name, 10)) return undefined;
    const { sort, key, hmac, macChecked, root, count, parents } = segment;
    const origin = { v: attestation.v, project: attestation.project, sort, key, hmac, macChecked };
    const text = JSON.stringify(origin);
    if (!origins.has(text)) origins.set(text, columns.origins.push(origin) - 1);
    columns.origin.push(origins.get(text) ?? 0);
    columns.parents.push((parents.length === 1 ? positions.get(parents[0] ?? '') : undefined) ?? parents);
    positions.set(root, columns.roots.push(root) - 1);
    columns.names.push(name);
    columns.counts.push(count);
    const cached = runs.toCache(digest, contents);
    const { span, labels, first, signs, steps, ...more } = cached;
    const isUsual = Object.values(more).every((value) => value === undefined);
    columns.firsts.push(first);
    columns.signs.push((isUsual && signs) || null);
    columns.steps.push((isUsual && steps) || null);
    columns.unusual.push(isUsual ? null : { digest, contents: cached });
    details.digests.push(digest);
    details.spans.push(span);
    details.labels.push(labels);
  }
  return { columns, details };
}
