/** A verdict can rest on this cache: it is the file in which archives.ts keeps the inspections of one archive. */
import { type Attestation, attests } from '../../auth/attestation.ts';
import { once } from '../../base/collections.ts';
import { MnemaError } from '../../base/errors.ts';
import { parseOwnJson } from '../../base/json.ts';
import type { Segment } from '../../chain/segment.ts';
import { ifWritable, readBytes, removeFile, writeFile } from '../../disk/atomic-file.ts';
import type { Contents } from '../../verify/contents.ts';
import type { Inspection } from '../../verify/inspect.ts';
import type { CachedContents, StepRuns } from './step-runs.ts';

/** Two digests and their colon. */
const DIGEST_LENGTH = 129;

/** What many segments have in common. */
type SegmentOrigin = Pick<Attestation, 'v' | 'project' | 'sort' | 'key'> & Pick<Segment, 'hmac' | 'macChecked'>;

/**
 * The first line of a cache file. Columns parse several times as fast as an object for each segment. `origin` is an
 * index into `origins`, and a parent in the same archive is given by its index.
 */
interface Columns {
  origins: SegmentOrigin[];
  origin: number[];
  names: string[];
  roots: string[];
  counts: number[];
  parents: (number | string)[][];
  firsts: string[];
  signs: (Contents['signs'] | null)[];
  steps: (Contents['steps'] | null)[];
  /** The contents of the few segments that hold more than signatures and single writes. */
  unusual: (CachedContents | null)[];
}

/** The second line, which only searches parse. The segments' digests follow it, one after the other. */
type SearchHints = Pick<Contents, 'span' | 'labels'>[];

/** A cache file as it was loaded. */
interface CacheFile {
  columns: Columns;
  hints(): SearchHints;
  digestAt(index: number): string;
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
  const digests = inspections.map(({ digest }) => digest).join('');
  const text = [JSON.stringify(rows.columns), JSON.stringify(rows.hints), digests].join('\n');
  ifWritable(() => writeFile(path, text, { durable: false }));
}

export function readRows(path: string, runs: StepRuns): ArchiveRows | undefined {
  const file = readCacheFile(path);
  if (!file) return undefined;
  const { names, origins } = file.columns;
  const inspections = names.map((_, index) => new ArchivedInspection(file, index, runs));
  return inspections.every(({ contents }) => contents) ? { names, origins, inspections } : undefined;
}

function readCacheFile(path: string): CacheFile | undefined {
  const bytes = readBytes(path) ?? Buffer.alloc(0);
  const hintsAt = bytes.indexOf('\n') + 1;
  const digestsAt = bytes.indexOf('\n', hintsAt) + 1;
  // This machine wrote the file, in `writeRows`.
  const columns = parseOwnJson(bytes.toString('utf8', 0, hintsAt)) as Columns | undefined;
  if (!columns || bytes.length !== digestsAt + DIGEST_LENGTH * columns.names.length) return undefined;
  const hints = once((): SearchHints => {
    const parsed = parseOwnJson(bytes.toString('utf8', hintsAt, digestsAt));
    if (Array.isArray(parsed)) return parsed;
    removeFile(path);
    throw new MnemaError('bad-input', `the cache file ${path} was damaged, and has been dropped`, 'Run this again');
  });
  const digestAt = (index: number): string =>
    bytes.toString('latin1', digestsAt + DIGEST_LENGTH * index, digestsAt + DIGEST_LENGTH * (index + 1));
  return { columns, hints, digestAt };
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
    const parents = columns.parents[index]?.map((it) => (typeof it === 'string' ? it : (roots[it] ?? ''))) ?? [];
    const both = { v, project, sort, to, count, parents, root, key, hmac, macChecked };
    this.attestation = both;
    this.segment = both;
    this.file = file;
    this.index = index;
    const unusual = columns.unusual[index];
    this.contents = unusual ? runs.fromCache(this.digest, unusual) : new ArchivedContents(file, index);
  }

  /** Few checks ask for it. */
  get digest(): string {
    return this.file.digestAt(this.index);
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
    return this.file.hints()[this.index]?.span ?? ['', ''];
  }

  get labels(): string {
    return this.file.hints()[this.index]?.labels ?? '';
  }
}

function toColumns(
  names: readonly string[],
  inspections: readonly Inspection[],
  runs: StepRuns,
): { columns: Columns; hints: SearchHints } | undefined {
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
  const hints: SearchHints = [];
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
    columns.parents.push(parents.map((parent) => positions.get(parent) ?? parent));
    positions.set(root, columns.roots.push(root) - 1);
    columns.names.push(name);
    columns.counts.push(count);
    const cached = runs.toCache(digest, contents);
    const { span, labels, first, signs, steps, ...more } = cached;
    const isUsual = Object.values(more).every((value) => value === undefined);
    columns.firsts.push(first);
    columns.signs.push((isUsual && signs) || null);
    columns.steps.push((isUsual && steps) || null);
    columns.unusual.push(isUsual ? null : cached);
    hints.push({ span, labels });
  }
  return { columns, hints };
}
