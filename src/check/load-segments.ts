import { attestationPath, segmentPath } from '../base/layout.ts';
import type { Tree } from '../base/tree.ts';
import type { HmacKey } from '../chain/event.ts';
import type { InspectionCache } from '../home/cache/segments.ts';
import { digestOf, type Inspection, readSegmentFiles } from '../verify/inspect.ts';
import type { Workspace } from '../workspace/workspace.ts';
import { InspectPool } from './inspect-pool.ts';

/** With `byName`, a segment that was sound before is not even read. That never serves a verdict. */
export function loadSegments(
  workspace: Workspace,
  tree: Tree,
  names: readonly string[],
  keys: readonly HmacKey[],
  cache: InspectionCache | undefined,
  byName: boolean,
): Map<string, Inspection> {
  const inspections = new Map<string, Inspection>();
  const sourceKey = (name: string): string | undefined => {
    const ids = [segmentPath(name), attestationPath(name)].map((path) => tree.contentId?.(path));
    return ids.every(Boolean) ? `git:${ids.join(':')}` : undefined;
  };
  const keep = (name: string, inspection: Inspection): void => {
    const key = sourceKey(name);
    if (key) cache?.alias(key, inspection);
    inspections.set(name, inspection);
    workspace.options.onProgress?.(inspections.size, names.length);
  };
  /** What a machine with other HMAC keys than today's found is not what this run would find. */
  const recall = (name: string, key: string | undefined): boolean => {
    const inspection = key === undefined ? undefined : cache?.get(key);
    const segment = inspection?.segment;
    if (!inspection || !segment || !('root' in segment)) return false;
    if (segment.macChecked !== keys.some(({ fingerprint }) => fingerprint === segment.hmac)) return false;
    keep(name, inspection);
    return true;
  };

  const unread = names.filter((name) => !recall(name, byName ? name : sourceKey(name)));
  const inspector = new InspectPool(keys, (name, inspection) => {
    cache?.add(inspection);
    keep(name, inspection);
  });
  let remaining = unread.length;
  for (const [name, files] of readSegmentFiles(tree, unread)) {
    const digest = cache && digestOf(files);
    remaining--;
    if (!recall(name, digest)) inspector.add(name, files, digest, remaining);
  }
  inspector.finish();
  return inspections;
}
