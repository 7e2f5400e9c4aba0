/** A verdict can rest on this cache: it holds the inspections of an archive's segments, by the digest of the archive's bytes. */
import fs from 'node:fs';
import { join } from 'node:path';
import { type Attestation, attests } from '../../auth/attestation.ts';
import { once } from '../../base/collections.ts';
import { parseOwnJson } from '../../base/json.ts';
import type { Segment } from '../../chain/segment.ts';
import { ifWritable, readText, writeFile } from '../../disk/atomic-file.ts';
import type { ArchiveIndex } from '../../verify/archive-tree.ts';
import { INSPECTION_EDITION, type Inspection } from '../../verify/inspect.ts';
import { type CachedContents, StepRuns } from './step-runs.ts';

/** The names in each archive that this process has met, by digest. Git's listings of a commit are answered from it. */
export const archiveNames: Map<string, readonly string[]> = new Map();

/** What many segments have in common. */
export type SegmentOrigin = Pick<Attestation, 'v' | 'project' | 'sort' | 'key'> & Pick<Segment, 'hmac' | 'macChecked'>;

/**
 * One column for each member, since that parses several times as fast as an object for each segment.
 * `origin` is an index into `origins`. A parent in the same archive is given by its index.
 */
interface Columns {
  origins: SegmentOrigin[];
  origin: number[];
  names: string[];
  digests: string[];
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
  private readonly folder: string;
  private readonly runs: StepRuns;
  private readonly loaded = new Map<string, InspectedArchive>();

  constructor(home: string) {
    this.folder = join(home, 'cache', `archives-${INSPECTION_EDITION}`);
    this.runs = new StepRuns(join(this.folder, 'steps'));
  }

  get(digest: string): InspectedArchive | undefined {
    if (!/^[0-9a-f]{64}$/.test(digest)) return undefined;
    // What was loaded refers to files beside this one, which go with it when the cache is deleted.
    const known = fs.existsSync(join(this.folder, digest)) ? this.loaded.get(digest) : undefined;
    // This machine wrote the file, in `add`.
    const columns = known
      ? undefined
      : (parseOwnJson(readText(join(this.folder, digest)) ?? '') as Columns | undefined);
    return columns ? this.load(digest, columns) : known;
  }

  /** An archive in which any segment differs from its attestation is not kept. */
  add(digest: string, inspections: ReadonlyMap<string, Inspection>): void {
    const columns = toColumns(inspections, this.runs);
    if (!columns) return;
    this.load(digest, columns);
    ifWritable(() => writeFile(join(this.folder, digest), JSON.stringify(columns), { durable: false }));
  }

  private load(digest: string, columns: Columns): InspectedArchive | undefined {
    const inspections = fromColumns(columns, this.runs);
    if (!inspections.every(({ contents }) => contents)) return undefined;
    const { names, digests, origins } = columns;
    const byName = once(() => new Map(names.map((name, index) => [name, digests[index]])));
    const archive = { names, origins, inspections, digestOf: (name: string) => byName().get(name) };
    this.loaded.set(digest, archive);
    archiveNames.set(digest, names);
    return archive;
  }
}

function toColumns(inspections: ReadonlyMap<string, Inspection>, runs: StepRuns): Columns | undefined {
  const columns: Columns = {
    origins: [],
    origin: [],
    names: [],
    digests: [],
    roots: [],
    counts: [],
    parents: [],
    contents: [],
  };
  const [origins, positions] = [new Map<string, number>(), new Map<string, number>()];
  for (const [name, { digest, attestation, segment, contents }] of inspections) {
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
    columns.digests.push(digest);
    columns.counts.push(count);
    columns.contents.push(runs.toCache(digest, contents));
  }
  return columns;
}

function fromColumns(columns: Columns, runs: StepRuns): Inspection[] {
  const { roots } = columns;
  const rootOf = (parent: number | string): string => (typeof parent === 'string' ? parent : (roots[parent] ?? ''));
  return columns.names.map((name, index) => {
    const { v, project, sort, key, hmac, macChecked } = columns.origins[columns.origin[index] ?? 0] as SegmentOrigin;
    const root = roots[index] ?? '';
    const count = columns.counts[index] ?? 0;
    const parents = columns.parents[index]?.map(rootOf) ?? [];
    const digest = columns.digests[index] ?? '';
    return {
      digest,
      attestation: { v, project, sort, to: Number.parseInt(name, 10), count, parents, root, key },
      segment: { sort, key, hmac, parents, root, count, macChecked },
      contents: runs.fromCache(digest, columns.contents[index] as CachedContents),
    };
  });
}
