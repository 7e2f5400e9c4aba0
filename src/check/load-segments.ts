import { attestationPath, segmentPath } from '../base/layout.ts';
import type { Tree } from '../base/tree.ts';
import type { HmacKey } from '../chain/event.ts';
import type { Segment } from '../chain/segment.ts';
import { collectBuffers } from '../disk/garbage.ts';
import { archiveCache } from '../home/cache/archives.ts';
import type { InspectionCache } from '../home/cache/segments.ts';
import { type Archive, type ArchiveMemory, ArchiveTree } from '../verify/archive-tree.ts';
import { digestOf, type Inspection, inspect, readSegmentFiles, type SegmentFiles } from '../verify/inspect.ts';
import type { Workspace } from '../workspace/workspace.ts';
import type { CacheUse } from './evidence.ts';
import { InspectPool } from './inspect-pool.ts';

type Found = (name: string, inspection: Inspection) => void;

/** The archives that this machine has inspected. */
export function archiveMemory({ home }: Workspace, use: CacheUse = 'content'): ArchiveMemory {
  const blobs: ArchiveMemory['blobs'] = {
    get: (id) => (use === 'blob-id' ? archiveCache(home).blobs.get(id) : undefined),
    set(id, digest) {
      if (archiveCache(home).blobs.get(id) === digest) return;
      archiveCache(home).blobs.set(id, digest);
      archiveCache(home).blobs.save();
    },
  };
  return { indexOf: (digest) => archiveCache(home).get(digest), blobs, byName: use === 'name' };
}

/** `names` are all of the tree's segments. `use` says by what a segment that was sound before is known again without being read. */
export function loadSegments(
  workspace: Workspace,
  tree: Tree,
  names: readonly string[],
  keys: readonly HmacKey[],
  cache: InspectionCache | undefined,
  use: CacheUse,
): Map<string, Inspection> {
  const inspections = new Map<string, Inspection>();
  const progress = (done: number): void => workspace.options.onProgress?.(Math.min(done, names.length), names.length);
  let open = names;
  if (cache && tree instanceof ArchiveTree) {
    // Oldest first, which leaves the verifier little to sort.
    const age = ([{ names }]: [Archive, unknown]): number => Number.parseInt(names[0] ?? '', 10) || 0;
    const archives = [...inspectArchives(workspace, tree, keys, cache, progress)].sort((a, b) => age(a) - age(b));
    for (const [archive, inspected] of archives) {
      inspected.forEach((inspection, index) => {
        const name = archive.names[index] ?? '';
        if (tree.hasNoOverlap || tree.sourceOf(name) === archive) inspections.set(name, inspection);
      });
    }
    open = archives.length === tree.archives.length ? tree.onlyLoose : names.filter((name) => !inspections.has(name));
  }

  const sourceKey = (name: string): string | undefined => {
    const segment = tree.contentId?.(segmentPath(name));
    const attestation = segment && tree.contentId?.(attestationPath(name));
    return attestation && `git:${segment}:${attestation}`;
  };
  const keep: Found = (name, inspection) => {
    const key = cache && sourceKey(name);
    if (key) cache.alias(key, inspection);
    inspections.set(name, inspection);
    progress(inspections.size);
  };
  const unread = open.filter((name) => {
    const inspection = recall(cache, use === 'name' ? name : use === 'blob-id' ? sourceKey(name) : undefined, keys);
    if (inspection) keep(name, inspection);
    return !inspection;
  });
  inspectAll(readSegmentFiles(tree, unread), unread.length, keys, cache, keep, (it) => cache?.add(it));
  return inspections;
}

/** For a segment that is in no tree. */
export function inspectOne(files: SegmentFiles, keys: readonly HmacKey[], cache?: InspectionCache): Inspection {
  const digest = digestOf(files);
  const known = recall(cache, digest, keys);
  const inspection = known ?? inspect(files, keys, digest);
  if (!known) cache?.add(inspection);
  return inspection;
}

/** What a machine with other HMAC keys than today's found is not what this run would find. */
function fitsKeys({ hmac, macChecked }: Pick<Segment, 'hmac' | 'macChecked'>, keys: readonly HmacKey[]): boolean {
  return macChecked === keys.some(({ fingerprint }) => fingerprint === hmac);
}

function recall(
  cache: InspectionCache | undefined,
  key: string | undefined,
  keys: readonly HmacKey[],
): Inspection | undefined {
  const inspection = key === undefined ? undefined : cache?.get(key);
  const segment = inspection?.segment;
  return segment && 'root' in segment && fitsKeys(segment, keys) ? inspection : undefined;
}

/** `onNew` hears, before `found` does, of each inspection that the cache did not have. */
function inspectAll(
  segments: Iterable<[string, SegmentFiles]>,
  count: number,
  keys: readonly HmacKey[],
  cache: InspectionCache | undefined,
  found: Found,
  onNew?: (inspection: Inspection) => void,
): void {
  const pool = new InspectPool(keys, (name, inspection) => {
    onNew?.(inspection);
    found(name, inspection);
  });
  let remaining = count;
  for (const [name, files] of segments) {
    const digest = cache && digestOf(files);
    const known = recall(cache, digest, keys);
    remaining--;
    if (known) found(name, known);
    else pool.add(name, files, digest, remaining);
  }
  pool.finish();
}

/** Each archive's inspections, in the order of its names. One whose file has changed since it was listed is left out. */
function inspectArchives(
  { home }: Workspace,
  tree: ArchiveTree,
  keys: readonly HmacKey[],
  cache: InspectionCache,
  progress: (done: number) => void,
): Map<Archive, readonly Inspection[]> {
  const inspected = new Map<Archive, readonly Inspection[]>();
  const unknown = tree.archives.filter((archive) => {
    const known = archiveCache(home).get(archive.digest);
    if (known?.origins.every((origin) => fitsKeys(origin, keys))) inspected.set(archive, known.inspections);
    return !inspected.has(archive);
  });
  const keyOf = (archive: Archive, name: string): string => `${archive.digest}/${name}`;
  function* segments(): Generator<[string, SegmentFiles]> {
    for (const archive of unknown) {
      collectBuffers();
      // A view would take its whole archive along to the second thread.
      for (const [name, { segment, attestation }] of tree.unpack(archive) ?? [])
        yield [keyOf(archive, name), { segment, attestation: new Uint8Array(attestation) }];
    }
  }
  const found = new Map<string, Inspection>();
  const count = unknown.reduce((sum, { names }) => sum + names.length, 0);
  inspectAll(segments(), count, keys, cache, (key, inspection) => progress(found.set(key, inspection).size));
  for (const archive of unknown) {
    const inspections = archive.names.flatMap((name) => found.get(keyOf(archive, name)) ?? []);
    if (inspections.length < archive.names.length) continue;
    archiveCache(home).add(archive.digest, archive.names, inspections);
    inspected.set(archive, inspections);
  }
  return inspected;
}
