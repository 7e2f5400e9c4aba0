/** A verdict can rest on this cache: it holds the inspections of an archive's segments, by the digest of the archive's bytes. */
import fs from 'node:fs';
import { once } from '../../base/collections.ts';
import { pathIn } from '../../disk/path-in.ts';
import type { ArchiveIndex } from '../../verify/archive-tree.ts';
import { INSPECTION_EDITION, type Inspection } from '../../verify/inspect.ts';
import { type ArchiveRows, readRows, writeRows } from './archive-rows.ts';
import { KeyedCache } from './keyed-cache.ts';
import { StepRuns } from './step-runs.ts';

/** The names in each archive that this process has met, by digest. Git's listings of a commit are answered from it. */
export const archiveNames: Map<string, readonly string[]> = new Map();

export interface InspectedArchive extends ArchiveIndex, ArchiveRows {}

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

  add(digest: string, names: readonly string[], inspections: readonly Inspection[]): void {
    archiveNames.set(digest, names);
    this.loaded.delete(digest);
    writeRows(pathIn(this.folder, digest), names, inspections, this.runs);
  }

  private load(digest: string): InspectedArchive | undefined {
    const rows = readRows(pathIn(this.folder, digest), this.runs);
    if (!rows) return undefined;
    const { names, inspections } = rows;
    const byName = once(() => new Map(names.map((name, index) => [name, inspections[index]])));
    const archive = { ...rows, digestOf: (name: string) => byName().get(name)?.digest };
    this.loaded.set(digest, archive);
    archiveNames.set(digest, names);
    return archive;
  }
}
