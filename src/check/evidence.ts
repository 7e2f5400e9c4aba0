/** Git and the machine's home, as the verifier reads them. */

import { once } from '../base/collections.ts';
import { GitSegmentLocations } from '../git/segment-locations.ts';
import type { ProjectStore } from '../home/project-store.ts';
import { environmentEnvelope, heldHmacKeys } from '../identity/credentials.ts';
import type { BranchPin, Machine, ProjectMemory, StoredSegment, WorkingFolder } from '../verify/evidence.ts';
import type { Inspection } from '../verify/inspect.ts';
import { localPaths } from '../workspace/local-paths.ts';
import type { Workspace } from '../workspace/workspace.ts';
import { branchPins } from './branch-pins.ts';
import { archiveMemory, inspectOne, loadSegments } from './load-segments.ts';

/**
 * `content` reads every byte, and skips work that was done on exactly those bytes. `none` does all
 * of it again. `blob-id` does not read a git blob that was sound before, and so misses that git has
 * lost it since. `name` does not read a segment that was sound before, and so never serves a verdict.
 */
export type CacheUse = 'content' | 'none' | 'blob-id' | 'name';

/** `committed` gives the names of the segments in HEAD. It is set if the tree is the working folder. */
export function machineOf(workspace: Workspace, cache: CacheUse, committed?: () => ReadonlySet<string>): Machine {
  const memories = new Map<string, ProjectMemory>();
  return {
    folderPin: workspace.place.pin,
    archives: cache === 'none' ? undefined : archiveMemory(workspace, cache),
    remotePin: () => workspace.pinOfRemote(),
    givenProject: () => environmentEnvelope(workspace)?.project,
    memoryOf(project) {
      const memory = memories.get(project) ?? projectMemory(workspace, workspace.storeOf(project), cache, committed);
      memories.set(project, memory);
      return memory;
    },
  };
}

function projectMemory(
  workspace: Workspace,
  store: ProjectStore,
  cache: CacheUse,
  committed?: () => ReadonlySet<string>,
): ProjectMemory {
  const keys = heldHmacKeys(workspace, store);
  const inspections = cache === 'none' ? undefined : store.cache();
  return {
    keys,
    known: () => store.knowledge.read(),
    project: () => store.knowledge.project(),
    inspect: (tree, names) => loadSegments(workspace, tree, names, keys, inspections, cache),
    ownCopy: (name) => store.copies.read(name),
    folder: committed && workingFolder(workspace, store, committed, (files) => inspectOne(files, keys, inspections)),
  };
}

/** Each part is read when it is first asked for, since writers need few of them. */
function workingFolder(
  workspace: Workspace,
  store: ProjectStore,
  committed: () => ReadonlySet<string>,
  inspect: (files: StoredSegment) => Inspection,
): WorkingFolder {
  const { repository } = workspace;
  const { journal, local, loosePins } = store;
  const branches = new Map<string, BranchPin>();
  const loose = once(() => loosePins.read());
  return {
    pins: {
      get loose() {
        return loose();
      },
      inode: loosePins.inode,
      ofBranch(branch) {
        const pin = branches.get(branch) ?? branchPins(workspace, store).read(branch);
        branches.set(branch, pin);
        return pin;
      },
    },
    *journal() {
      for (const batch of journal.batches()) yield { ...batch, bytes: journal.read(batch) };
    },
    local: {
      segments: () =>
        local.segments.names().flatMap((name) => {
          const files = local.segments.read(name);
          return files ? { name, bytes: files.segment, inspection: inspect(files) } : [];
        }),
      steps: () => local.steps(),
      certificates: () => store.knowledge.certificates(),
    },
    git: repository && {
      get committed() {
        return committed();
      },
      locations: new GitSegmentLocations(repository),
      indexed: (paths) => repository.indexed(paths),
    },
    localPaths: (files, isInClones) => localPaths(workspace, files, isInClones),
    keptContent: (path, digest) => store.content.read(path, digest),
    keepsModes: () => process.platform !== 'win32' && repository?.config('core.filemode') !== 'false',
  };
}
