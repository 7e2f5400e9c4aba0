/** The cheap way to load a trail, for writers and for `log`. It gives no verdict. */

import { once } from '../base/collections.ts';
import type { Finding } from '../findings/finding.ts';
import { GitCommits } from '../git/commits.ts';
import { segmentsAt } from '../git/history.ts';
import { GitTrailHistory } from '../git/trail-history.ts';
import type { ProjectStore } from '../home/project-store.ts';
import { refusal } from '../report/refusal.ts';
import type { JudgedSegments } from '../verify/judge-segments.ts';
import { readProject } from '../verify/keys.ts';
import { listTrail } from '../verify/listing.ts';
import { loadTrail } from '../verify/recovery/load-trail.ts';
import { trailFindings } from '../verify/trail.ts';
import { cloneCache } from '../workspace/clone.ts';
import type { Workspace } from '../workspace/workspace.ts';
import { machineOf } from './evidence.ts';
import { archiveMemory } from './load-segments.ts';
import { rememberKeys } from './remember.ts';

export interface LoadedTrail extends JudgedSegments {
  store: ProjectStore;
}

export interface TrailHeads extends LoadedTrail {
  /** What is wrong, as far as that shows with no witness. An empty list does not mean that the trail is intact. */
  findings: Finding[];
}

/**
 * The keys, heads and signatures of the working folder. It does not read a segment that was sound
 * before, unless `cache` is `content`. Run it under `withFolderLock`.
 */
export function readHeads(workspace: Workspace, cache: 'name' | 'content' = 'name'): TrailHeads {
  const { tree, repository } = workspace;
  const listing = listTrail(tree, archiveMemory(workspace, cache));
  const project = readProject(listing);
  if (!('id' in project)) throw refusal([project]);
  const committed = once(() => (repository ? segmentsAt(repository, 'HEAD') : new Set<string>()));
  const head = repository?.state().head;
  const tips = head ? [head] : [];
  const segments = loadTrail(tree, listing, project, {
    history:
      repository &&
      new GitTrailHistory(repository, new Map(tips.map((tip) => [tip, new Map()])), cloneCache(workspace)),
    commits: repository && new GitCommits(repository, tips, cloneCache(workspace)),
    trusted: workspace.trustedIds(),
    machine: machineOf(workspace, cache, committed),
    isUncommitted: repository && ((name) => !committed().has(name)),
  });
  const loaded = { ...segments, store: workspace.storeOf(project.id) };
  rememberKeys(loaded);
  const { finding } = loaded.trust;
  return { ...loaded, findings: [...(finding ? [finding] : []), ...trailFindings(loaded.trail)] };
}
