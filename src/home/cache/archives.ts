/** A verdict can rest on this cache: it holds the inspections of an archive's segments, by the digest of the archive's bytes. */
import fs from 'node:fs';
import { type Attestation, attests } from '../../auth/attestation.ts';
import { once } from '../../base/collections.ts';
import { parseOwnJson } from '../../base/json.ts';
import type { Segment } from '../../chain/segment.ts';
import { ifWritable, readBytes, writeFile } from '../../disk/atomic-file.ts';
import { pathIn } from '../../disk/path-in.ts';
import type { ArchiveIndex } from '../../verify/archive-tree.ts';
import type { Contents } from '../../verify/contents.ts';
import { INSPECTION_EDITION, type Inspection } from '../../verify/inspect.ts';
import { KeyedCache } from './keyed-cache.ts';
import { type CachedContents, StepRuns } from './step-runs.ts';

/** Two digests and their colon. */
const DIGEST_LENGTH = 129;

/** The names in each archive that this process has met, by digest. Git's listings of a commit are answered from it. */
export const archiveNames: Map<string, readonly string[]> = new Map();

/** What many segments have in common. */
export type SegmentOrigin = Pick<Attestation, 'v' | 'project' | 'sort' | 'key'> & Pick<Segment, 'hmac' | 'macChecked'>;

/**
 * The first line of a cache file; the segments' digests follow it, one after the other. Columns parse
 * several times as fast as an object for each segment. `origin` is an index into `origins`, and a
 * parent in the same archive is given by its index.
 */
interface Columns {
  origins: SegmentOrigin[];
  origin: number[];
  names: string[];
  roots: string[];
  counts: number[];
  parents: (number | string)[][];
  contents: CachedContents[];
}

export interface InspectedArchive extends ArchiveIndex {
  origins: readonly SegmentOrigin[];
  /** In the order of `names`. */
  inspections: readonly Inspection[];
}

const caches = new Map<string, ArchiveCache>();

/** One for the whole process, since a hook or a server checks the same archives again and again. */
export function archiveCache(home: string): ArchiveCache {
  const cache = caches.get(home) ?? new ArchiveCache(home);
  caches.set(home, cache);
  return cache;
}

export class ArchiveCache {
  /** The digests of git blobs, by their ids. */
  readonly blobs: KeyedCache;
  private readonly folder: string;
  private readonly runs: StepRuns;
  private readonly loaded = new Map<string, InspectedArchive>();

  constructor(home: string) {
    this.folder = pathIn(home, 'cache', `archives-${INSPECTION_EDITION}`);
    this.blobs = new KeyedCache(pathIn(this.folder, 'blobs'));
    this.runs = new StepRuns(pathIn(this.folder, 'steps'));
  }

  get(digest: string): InspectedArchive | undefined {
    // What was loaded refers to files beside this one, which go with it when the cache is deleted.
    if (!/^[0-9a-f]{64}$/.test(digest) || !fs.existsSync(pathIn(this.folder, digest))) return undefined;
    return this.loaded.get(digest) ?? this.load(digest);
  }

  /** An archive in which any segment differs from its attestation is not kept. */
  add(digest: string, names: readonly string[], inspections: readonly Inspection[]): void {
    archiveNames.set(digest, names);
    this.loaded.delete(digest);
    const columns = toColumns(names, inspections, this.runs);
    if (!columns) return;
    const digests = inspections.map((inspection) => inspection.digest).join('');
    ifWritable(() =>
      writeFile(pathIn(this.folder, digest), `${JSON.stringify(columns)}\n${digests}`, { durable: false }),
    );
  }

  private load(digest: string): InspectedArchive | undefined {
    const file = readBytes(pathIn(this.folder, digest)) ?? Buffer.alloc(0);
    const start = file.indexOf('\n') + 1;
    // This machine wrote the file, in `add`.
    const columns = parseOwnJson(file.toString('utf8', 0, start)) as Columns | undefined;
    if (!columns || file.length !== start + DIGEST_LENGTH * columns.names.length) return undefined;
    const { names, origins } = columns;
    const inspections = names.map((_, index) => new ArchivedInspection(columns, index, file, start, this.runs));
    if (!inspections.every(({ contents }) => contents)) return undefined;
    const byName = once(() => new Map(names.map((name, index) => [name, inspections[index]])));
    const archive = { names, origins, inspections, digestOf: (name: string) => byName().get(name)?.digest };
    this.loaded.set(digest, archive);
    archiveNames.set(digest, names);
    return archive;
  }
}

/** One row of the columns. The segment was what its attestation says, so one object stands for both. */
class ArchivedInspection implements Inspection {
  readonly attestation: Attestation;
  readonly segment: Segment;
  readonly contents?: Contents;
  private readonly file: Buffer;
  private readonly offset: number;

  constructor(columns: Columns, index: number, file: Buffer, digestsAt: number, runs: StepRuns) {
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
    this.offset = digestsAt + DIGEST_LENGTH * index;
    const contents = columns.contents[index];
    this.contents = contents?.folded ? runs.fromCache(this.digest, contents) : contents;
  }

  /** Few checks ask for it. */
  get digest(): string {
    return this.file.toString('latin1', this.offset, this.offset + DIGEST_LENGTH);
  }
}

function toColumns(names: readonly string[], inspections: readonly Inspection[], runs: StepRuns): Columns | undefined {
  const columns: Columns = { origins: [], origin: [], names: [], roots: [], counts: [], parents: [], contents: [] };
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
    columns.contents.push(runs.toCache(digest, contents));
  }
  return columns;
}
