/** What both hooks ask of a tree of git objects: is its trail sound, and does it bring drift? */
import { join } from 'node:path';
import { once } from '../base/collections.ts';
import { PROJECT_KEY, TRAIL } from '../base/layout.ts';
import type { KnownDigests, Tree } from '../base/tree.ts';
import type { CheckedTrail } from '../check/check.ts';
import { type Checked, checkTree } from '../check/check.ts';
import type { Finding } from '../findings/finding.ts';
import { leavesFilesInDoubt } from '../findings/table.ts';
import { commitList, type FileList, type GitFiles } from '../git/file-list.ts';
import type { GitTree } from '../git/git-tree.ts';
import { NearbyTree } from '../git/nearby-tree.ts';
import type { Repository } from '../git/repository.ts';
import { KeyedCache } from '../home/cache/keyed-cache.ts';
import { foldAliases } from '../memory/aliases.ts';
import { withGapsFilled } from '../memory/find-files.ts';
import { type FileState, isDrift } from '../memory/state.ts';
import { verifyEachName } from '../verify/files.ts';
import { cloneCache, requireRepository } from '../workspace/clone.ts';
import type { Workspace } from '../workspace/workspace.ts';
import { scannableFiles } from './scannable-files.ts';

const FEW = 200;

/** Why a hook refuses. */
export interface Objections {
  findings: Finding[];
  drift: FileState[];
}

/** The verified trail, unless a finding puts it in doubt. */
export function soundBasis({ basis, findings }: Checked): CheckedTrail | undefined {
  return findings.some(leavesFilesInDoubt) ? undefined : basis;
}

/** True if neither these trail files nor any ancestor commit has a project key. */
export function isBeforeAnyTrail(trailFiles: GitFiles, { basis }: Checked): boolean {
  return !trailFiles.has(PROJECT_KEY) && !basis?.history?.files(({ path }) => path === PROJECT_KEY).length;
}

/** A file that could not be checked does not pass as one that was. */
function isAmiss(file: FileState): boolean {
  return isDrift(file) || file.state === 'unknown';
}

/** What makes two rows for a path the same drift. */
function driftKey({ version, attributes }: Pick<FileState, 'version' | 'attributes'>): string {
  return `${version} ${attributes ?? ''}`;
}

/** A few plain files can be looked up by name in another commit. Otherwise undefined: all of it must be listed. */
function pathsThatDecide(drift: readonly FileState[]): string[] | undefined {
  const isPlain = ({ path, found, reason, loadedThrough, attributes }: FileState): boolean =>
    found?.source === path && reason !== 'collision' && reason !== 'attributes' && !loadedThrough && !attributes;
  return drift.length <= FEW && drift.every(isPlain) ? [TRAIL, ...drift.map(({ path }) => path)] : undefined;
}

/** Verifies commits and indexes for one run of a git hook. */
export class CommitChecker {
  readonly workspace: Workspace;
  readonly repository: Repository;

  constructor(workspace: Workspace) {
    this.workspace = workspace;
    this.repository = requireRepository(workspace);
  }

  private tree(files: GitFiles): GitTree {
    return new NearbyTree(this.repository, files, this.workspace.tree);
  }

  /** Verifies the trail alone, which must hold all that `ancestors` hold. */
  checkTrail(
    trailFiles: GitFiles,
    ancestors: Map<string, GitFiles>,
    isUncommitted?: (name: string) => boolean,
  ): Checked {
    return checkTree(
      this.workspace,
      this.tree(trailFiles),
      ancestors,
      { trailOnly: true, byBlobId: true },
      isUncommitted,
    );
  }

  /**
   * The drift among these files, less the drift that one of the `baselines` already has at the same
   * version. `extra` are files that the list is about to gain.
   */
  addedDrift(
    list: FileList,
    basis: CheckedTrail,
    baselines: readonly string[],
    extra: GitFiles = new Map(),
  ): FileState[] {
    let drift = this.states(list, basis, extra).filter(isAmiss);
    for (const commit of baselines) {
      if (drift.length > 0) drift = this.newSince(commit, drift, basis);
    }
    this.digests().save();
    return foldAliases(drift, () => true);
  }

  private newSince(commit: string, drift: readonly FileState[], later: CheckedTrail): FileState[] {
    const list = commitList(this.repository, commit, pathsThatDecide(drift));
    const trailFiles = list.under(TRAIL);
    const basis = soundBasis(this.checkTrail(trailFiles, new Map([[commit, trailFiles]])));
    // Where there is no trail, or a broken one, no file was any better than it is now.
    const amiss = basis
      ? this.states(list, basis).filter(isAmiss)
      : this.states(list, later).filter(({ found }) => found);
    const before = new Map(amiss.map((file) => [file.path, driftKey(file)]));
    const broken = !basis && trailFiles.has(PROJECT_KEY);
    return drift.filter((file) =>
      before.has(file.path) ? before.get(file.path) !== driftKey(file) : !broken || file.version !== null,
    );
  }

  states(list: FileList, basis: CheckedTrail, extra: GitFiles = new Map()): FileState[] {
    const policy = withGapsFilled(basis.settings.policy);
    return verifyEachName(
      this.partOf(list, extra, (path) => policy.classOf(path) !== undefined),
      basis,
    );
  }

  /** A tree that lists only what a scan for the wanted paths can come to, and reads a blob only the first time that it is met. */
  private partOf(list: FileList, extra: GitFiles, wanted: (path: string) => boolean): Tree {
    const tree = scannableFiles(list, wanted, (files) =>
      this.tree(Object.assign(new Map([...files, ...extra]), { fromTop: files.fromTop })),
    );
    const cache = this.digests();
    const keyOf = (path: string, script: boolean): string => `${tree.contentId(path)}${script ? '-script' : ''}`;
    const digests: KnownDigests = {
      get(path, script) {
        const digest = cache.get(keyOf(path, script));
        return digest === undefined ? undefined : { digest, executable: tree.isExecutable(path) };
      },
      set: (path, script, digest) => cache.set(keyOf(path, script), digest),
    };
    const including = (more: (path: string) => boolean): Tree =>
      this.partOf(list, extra, (path) => wanted(path) || more(path));
    return Object.assign(tree, { digests, including });
  }

  private readonly digests: () => KeyedCache = once(() => new KeyedCache(join(cloneCache(this.workspace), 'digests')));
}
