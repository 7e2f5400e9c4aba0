/** What both hooks ask of a tree of git objects: is its trail sound, and does it bring drift? */
import { join } from 'node:path';
import { once } from '../base/collections.ts';
import { PROJECT_KEY, TRAIL } from '../base/layout.ts';
import type { CheckedTrail } from '../check/check.ts';
import { type Checked, checkTree } from '../check/check.ts';
import type { Finding } from '../findings/finding.ts';
import { leavesFilesInDoubt } from '../findings/table.ts';
import { commitList, type FileList, type GitFiles } from '../git/file-list.ts';
import type { GitTree } from '../git/git-tree.ts';
import { NearbyTree } from '../git/nearby-tree.ts';
import type { Repository } from '../git/repository.ts';
import { DigestCache } from '../home/cache/keyed-cache.ts';
import type { Policy } from '../memory/policy.ts';
import { type FoundFile, listTracked, readTracked } from '../memory/scan.ts';
import { type FileState, isDrift, judgeFiles } from '../memory/state.ts';
import { formatVersion, isScriptName, parseVersion } from '../memory/version.ts';
import { cloneCache, requireRepository } from '../workspace/clone.ts';
import type { Workspace } from '../workspace/workspace.ts';
import { withinReach } from './reach.ts';

const FEW = 200;

/** Why a hook refuses. */
export interface Objections {
  findings: Finding[];
  drift: FileState[];
}

/** The examination's basis, if no finding puts it in doubt. */
export function soundBasis({ basis, findings }: Checked): CheckedTrail | undefined {
  return findings.some(leavesFilesInDoubt) ? undefined : basis;
}

/** Neither the examined trail files nor any ancestor has a project key. */
export function isBeforeAnyTrail(trailFiles: GitFiles, { basis }: Checked): boolean {
  return !trailFiles.has(PROJECT_KEY) && !basis?.history?.files(({ path }) => path === PROJECT_KEY).length;
}

/** A file that could not be checked does not pass as one that was. */
function amiss({ settings: { policy }, ledger }: CheckedTrail, found: readonly FoundFile[]): FileState[] {
  return judgeFiles({ policy, ledger }, found).filter((file) => isDrift(file) || file.state === 'unknown');
}

/** A few plain files can be looked up by name in another commit. Otherwise undefined: all of it must be listed. */
function pathsThatDecide(drift: readonly FileState[]): string[] | undefined {
  const isPlain = ({ path, found, reason }: FileState): boolean => found?.source === path && reason !== 'collision';
  return drift.length <= FEW && drift.every(isPlain) ? [TRAIL, ...drift.map(({ path }) => path)] : undefined;
}

export class Gate {
  readonly workspace: Workspace;
  readonly repository: Repository;

  constructor(workspace: Workspace) {
    this.workspace = workspace;
    this.repository = requireRepository(workspace);
  }

  private tree(files: GitFiles): GitTree {
    return new NearbyTree(this.repository, files, this.workspace.tree);
  }

  /** The trail alone, as the successor of `ancestors`. */
  checkTrail(
    trailFiles: GitFiles,
    ancestors: Map<string, GitFiles>,
    isUncommitted?: (name: string) => boolean,
  ): Checked {
    return checkTree(this.workspace, this.tree(trailFiles), ancestors, { trailOnly: true }, isUncommitted);
  }

  /**
   * The drift among these files, but for what one of the `baselines` has with the same content, and
   * no better. `extra` are files that the list is about to gain.
   */
  addedDrift(
    list: FileList,
    basis: CheckedTrail,
    baselines: readonly string[],
    extra: GitFiles = new Map(),
  ): FileState[] {
    const { policy } = basis.settings;
    let drift = amiss(basis, this.tracked(list, policy, extra));
    for (const commit of baselines) {
      if (drift.length > 0) drift = this.newSince(commit, drift, policy);
    }
    this.digests().save();
    return drift;
  }

  private newSince(commit: string, drift: readonly FileState[], policy: Policy): FileState[] {
    const list = commitList(this.repository, commit, pathsThatDecide(drift));
    const trailFiles = list.under(TRAIL);
    const basis = soundBasis(this.checkTrail(trailFiles, new Map([[commit, trailFiles]])));
    const found = this.tracked(list, basis?.settings.policy ?? policy);
    // Where there is no trail, or a broken one, no file was any better than it is now.
    const before = new Map((basis ? amiss(basis, found) : found).map(({ path, version }) => [path, version]));
    const broken = !basis && trailFiles.has(PROJECT_KEY);
    return drift.filter(({ path, version }) =>
      before.has(path) ? before.get(path) !== version : !broken || version !== null,
    );
  }

  /** The tracked files with their versions. A blob is read only the first time that it is met. */
  private tracked(list: FileList, policy: Policy, extra: GitFiles = new Map()): FoundFile[] {
    const tree = withinReach(list, policy, (files) => this.tree(new Map([...files, ...extra])));
    const digests = this.digests();
    const keyOf = ({ path, source = '' }: FoundFile): string | undefined =>
      tree.contentId(source)?.concat(isScriptName(path) ? '-script' : '');
    const found: FoundFile[] = [];
    const unread = listTracked(tree, policy).filter((file) => {
      const digest = file.problem ? undefined : digests.get(keyOf(file) ?? '');
      const executable = tree.isExecutable(file.source ?? '');
      if (digest) found.push({ version: formatVersion({ digest, executable, link: file.link }), ...file });
      return !digest;
    });
    const read = readTracked(tree, unread, (file) => {
      const [key, { digest }] = [keyOf(file), parseVersion(file.version ?? '')];
      if (key && digest) digests.set(key, digest);
    });
    return [...found, ...read];
  }

  private readonly digests: () => DigestCache = once(
    () => new DigestCache(join(cloneCache(this.workspace), 'digests')),
  );
}
