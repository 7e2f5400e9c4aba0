/** The first steps of a verification: whose trail it is, and which of its segments count. */

import type { Project } from '../auth/project.ts';
import type { Tree } from '../base/tree.ts';
import type { HmacKey } from '../chain/event.ts';
import type { Commits, Evidence, TrailHistory, WorkingFolder } from './evidence.ts';
import type { Inspection } from './inspect.ts';
import { digestOf, inspect, readSegmentFiles } from './inspect.ts';
import type { TrailListing } from './listing.ts';
import type { Repeats } from './repeats.ts';
import { countingOnce } from './repeats.ts';
import type { Revocation } from './revocation.ts';
import type { JudgedTrail } from './trail.ts';
import { judgeTrail } from './trail.ts';
import type { Trust } from './trust.ts';
import { checkTrust } from './trust.ts';
import { lostRotations } from './witnesses/history.ts';

export interface JudgedSegments extends Repeats {
  trail: JudgedTrail;
  trust: Trust;
  /** The HMAC keys that the lines were checked with. */
  keys: readonly HmacKey[];
  /** Where the bytes of its segments can be read. */
  tree: Tree;
  /** What counts from git or the home, though the tree lacks it. */
  recovered: Recovered;
  history?: TrailHistory;
  commits?: Commits;
  folder?: WorkingFolder;
}

/** What git's history, another branch or the home still holds, and a tree lacks after an honest act. */
export interface Recovered {
  /** Trail files, by path. The next seal puts them back. */
  files: ReadonlyMap<string, Uint8Array>;
  segments: readonly RecoveredSegment[];
  /** The roots of the parents that a cherry-pick left on another branch. */
  elsewhere: ReadonlySet<string>;
  /** The roots of the segments whose key files a cherry-pick left there. */
  keyless: readonly string[];
  /** The revocations, and the ids of the rotations, in the segments that a cherry-pick left behind. */
  revocations: readonly Revocation[];
  rotations: readonly string[];
}

export interface RecoveredSegment {
  name: string;
  root: string;
  cause: 'reverted' | 'thrown-away';
  /** The revert, once it is committed. */
  commit?: string;
}

export const NOTHING_RECOVERED: Recovered = {
  files: new Map(),
  segments: [],
  elsewhere: new Set(),
  keyless: [],
  revocations: [],
  rotations: [],
};

export function judgeSegments(
  tree: Tree,
  listing: TrailListing,
  project: Project,
  evidence: Evidence,
  recovered: Recovered = NOTHING_RECOVERED,
): JudgedSegments {
  const { base, history, commits, machine } = evidence;
  const memory = machine?.memoryOf(project.id);
  const keys = memory?.keys ?? [];
  const named = namedIds(project, evidence, keys);
  const inspections = memory ? memory.inspect(tree, listing.segments) : inspectEach(tree, listing.segments, evidence);
  const { rotations = [], revocations = [], chosen = [] } = memory?.known() ?? {};
  const known = {
    rotations: [...rotations, ...(base?.keyring.rotations ?? []), ...(history ? lostRotations(history, listing) : [])],
    revocations: [...revocations, ...(base?.revocations.all ?? []), ...recovered.revocations],
    chosen: [...chosen, ...named],
  };
  // A parked segment is not judged, so other bytes under its name must not pass for it.
  const mayPark = (name: string): boolean => {
    const copy = memory?.ownCopy(name);
    return !!copy && !!evidence.isUncommitted?.(name) && inspections.get(name)?.digest === digestOf(copy);
  };
  const { elsewhere, keyless } = recovered;
  const trail = judgeTrail({ project, listing, inspections, known, mayPark, elsewhere, keyless });
  return countingOnce({
    trail,
    trust: checkTrust(trail.keyring, named, machine),
    keys,
    tree,
    recovered,
    history,
    commits,
    folder: memory?.folder,
  });
}

/** A machine that is handed one project's secret does not meet another by first use. */
function namedIds(project: Project, { trusted, machine }: Evidence, keys: readonly HmacKey[]): readonly string[] {
  if (trusted.length > 0 || machine?.folderPin) return trusted;
  const given = machine?.givenProject();
  return given && (given === project.id || keys.length === 0) ? [given] : [];
}

function inspectEach(tree: Tree, names: readonly string[], { onProgress }: Evidence): Map<string, Inspection> {
  const inspections = new Map<string, Inspection>();
  for (const [name, files] of readSegmentFiles(tree, names)) {
    inspections.set(name, { ...inspect(files, []), calls: undefined });
    onProgress?.(inspections.size, names.length);
  }
  return inspections;
}
