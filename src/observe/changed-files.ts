/** Finds the tracked files that are no longer at their last known version. */

import { stampOf, statOf } from '../disk/change-stamp.ts';
import type { Policy } from '../memory/policy.ts';
import { type FoundFile, listTracked, readTracked, type TrackedPath } from '../memory/scan.ts';
import { narrowed } from '../memory/selection.ts';
import { parseVersion } from '../memory/version.ts';
import type { Workspace } from '../workspace/workspace.ts';
import { FolderIndex } from './folder-index.ts';
import type { Known } from './known-files.ts';

export interface SeenChange {
  path: string;
  known?: Known;
  /** Undefined if the file is gone. */
  found?: FoundFile;
  /** What is known of it from now on. */
  now: Known;
}

export interface ChangedFiles {
  changes: SeenChange[];
  /** Files and folders that could not be read. Nothing is said of what is in them. */
  unread: string[];
}

export interface Scope {
  policy: Policy;
  /** The policy's digest. */
  key: string;
  /** Files or folders. The default is all. */
  paths?: readonly string[];
  keepContent: boolean;
}

/** Whether a path is `outer` or lies under it. Case is ignored, as some file systems ignore it. */
export function isWithin(path: string, outer: string): boolean {
  return outer === '' || `${path}/`.toLowerCase().startsWith(`${outer}/`.toLowerCase());
}

/** Compares the tracked files with `known`. It also brings the stamps of unchanged files in `known` up to date. */
export function changedFiles(workspace: Workspace, known: ReadonlyMap<string, Known>, scope: Scope): ChangedFiles {
  const { paths, keepContent } = scope;
  const policy = narrowed(scope.policy, paths);
  const tracked = paths ? listTracked(workspace.tree, policy) : listEverything(workspace, scope);
  // Stamps are taken before reading, so that a change in between is seen next time.
  const stamps = new Map(tracked.map((file) => [file.path, stampOfFile(workspace, file)]));
  const same = ({ path }: TrackedPath): boolean => !!stamps.get(path) && stamps.get(path) === known.get(path)?.stamp;
  const read = readTracked(
    workspace.tree,
    tracked.filter((file) => !same(file)),
    ({ path, version = '', outside }, bytes) => {
      const { digest } = parseVersion(version);
      if (digest && keepContent && !outside && version !== known.get(path)?.version)
        workspace.store().content.add(digest, bytes, path);
    },
  );

  const changes = new Map<string, SeenChange>();
  for (const found of read) {
    const { path, version, source } = found;
    const before = known.get(path);
    const seen = { path, source: source === path ? undefined : source, stamp: stamps.get(path) };
    if (before && before.version === version) Object.assign(before, seen);
    else if (version !== undefined) changes.set(path, { path, known: before, found, now: { version, ...seen } });
  }
  const unread = read.filter(({ problem }) => problem).map(({ path }) => path);
  const present = new Set(
    [...tracked.filter(same), ...read.filter(({ version, problem }) => version || problem)].map(({ path }) => path),
  );
  for (const [path, before] of known) {
    if (present.has(path) || before.version === null || !policy.classOf(path)) continue;
    // A file that has become litter, as when git stops holding it, was not deleted.
    if (policy.litterOn?.(path) && statOf(`${workspace.root}/${path}`)) continue;
    if (!unread.some((outer) => isWithin(path, outer)))
      changes.set(path, { path, known: before, now: { path, version: null, source: before.source } });
  }
  return { changes: [...changes.values()], unread };
}

/** A link's own text is part of its version, and not of its target's stamp. */
function stampOfFile({ root }: Workspace, { source, link, problem }: TrackedPath): string | undefined {
  return source === undefined || link !== undefined || problem ? undefined : stampOf(root, source);
}

function listEverything(workspace: Workspace, { policy, key }: Scope): TrackedPath[] {
  const wanted = (path: string): boolean => policy.classOf(path.normalize('NFC')) !== undefined;
  const index = new FolderIndex(workspace.tree, workspace.root, workspace.store().stateFolder, key, wanted);
  const tracked = listTracked(index, policy);
  index.save();
  return tracked;
}
