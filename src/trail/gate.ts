/** What both hooks ask of a tree of git objects: is its trail sound, and does it bring drift? */
import { join } from 'node:path';
import { once } from '../base/collections.ts';
import { PROJECT_KEY, TRAIL } from '../base/layout.ts';
import { commitFiles, type GitFiles, type GitTree } from '../git/git-tree.ts';
import { NearbyTree } from '../git/nearby-tree.ts';
import type { Repository } from '../git/repository.ts';
import type { Policy } from '../memory/policy.ts';
import { type FoundFile, listTracked, readTracked } from '../memory/scan.ts';
import { type FileState, isDrift, judgeFiles } from '../memory/state.ts';
import { formatVersion, isScriptName, parseVersion } from '../memory/version.ts';
import { DigestCache } from '../store/digest-cache.ts';
import { cloudsFiles, type Finding } from '../verify/findings.ts';
import type { Basis } from './advice.ts';
import { cloneCache, type Examination, examineTree, requireRepository } from './examine.ts';
import type { Workspace } from './workspace.ts';

/** Why a hook refuses. */
export interface Objections {
  findings: Finding[];
  drift: FileState[];
}

export function trailPart(files: GitFiles): GitFiles {
  const part: GitFiles = new Map();
  files.forEach((file, path) => {
    if (path.startsWith(`${TRAIL}/`) || path === TRAIL) part.set(path, file);
  });
  return part;
}

/** The examination's basis, if no finding puts it in doubt. */
export function soundBasis({ basis, findings }: Examination): Basis | undefined {
  return findings.some(cloudsFiles) ? undefined : basis;
}

/** Neither the examined trail files nor any ancestor has a project key. */
export function isBeforeAnyTrail(trailFiles: GitFiles, { basis }: Examination): boolean {
  return !trailFiles.has(PROJECT_KEY) && !basis?.history?.files(({ path }) => path === PROJECT_KEY).length;
}

/** A file that could not be checked does not pass as one that was. */
export function isAmiss(file: Pick<FileState, 'state' | 'class'>): boolean {
  return isDrift(file) || file.state === 'unknown';
}

export class Gate {
  readonly workspace: Workspace;
  readonly repository: Repository;
  private readonly baselines = new Map<string, { tree: GitTree; basis?: Basis }>();

  constructor(workspace: Workspace) {
    this.workspace = workspace;
    this.repository = requireRepository(workspace);
  }

  tree(files: GitFiles): GitTree {
    return new NearbyTree(this.repository, files, this.workspace.tree);
  }

  /** The trail alone, as the successor of `ancestors`. */
  examine(
    trailFiles: GitFiles,
    ancestors: Map<string, GitFiles>,
    isUncommitted?: (name: string) => boolean,
  ): Examination {
    return examineTree(this.workspace, this.tree(trailFiles), ancestors, { trailOnly: true }, isUncommitted);
  }

  /** The drift in a tree, but for files that one of the `baselines` has with the same content, and no better. */
  addedDrift(tree: GitTree, basis: Basis, baselines: readonly string[]): FileState[] {
    let drift = this.amiss(tree, basis);
    for (const commit of baselines) {
      if (drift.length > 0) drift = drift.filter(this.isNewSince(commit, basis.settings.policy));
    }
    this.digests().save();
    return drift;
  }

  private isNewSince(commit: string, policy: Policy): (file: FileState) => boolean {
    const { tree, basis } = this.baseline(commit);
    // Where there is no trail, or a broken one, no file was any better than it is now.
    const before = basis ? this.amiss(tree, basis) : this.tracked(tree, policy);
    const versions = new Map(before.map(({ path, version }) => [path, version]));
    const broken = !basis && tree.files.has(PROJECT_KEY);
    return ({ path, version }) => (versions.has(path) ? versions.get(path) !== version : !broken || version !== null);
  }

  private baseline(commit: string): { tree: GitTree; basis?: Basis } {
    let baseline = this.baselines.get(commit);
    if (!baseline) {
      const tree = this.tree(commitFiles(this.repository, commit));
      const trailFiles = trailPart(tree.files);
      baseline = { tree, basis: soundBasis(this.examine(trailFiles, new Map([[commit, trailFiles]]))) };
      this.baselines.set(commit, baseline);
    }
    return baseline;
  }

  private amiss(tree: GitTree, { settings: { policy }, ledger }: Basis): FileState[] {
    return judgeFiles({ policy, ledger }, this.tracked(tree, policy)).filter(isAmiss);
  }

  /** The tracked files with their versions. A blob is read only the first time that it is met. */
  private tracked(tree: GitTree, policy: Policy): FoundFile[] {
    const digests = this.digests();
    const keyOf = ({ path, source = '' }: FoundFile): string | undefined =>
      tree.contentId(source)?.concat(isScriptName(path) ? '-script' : '');
    const found: FoundFile[] = [];
    const unread = listTracked(tree, policy).filter((file) => {
      const digest = file.problem ? undefined : digests.get(keyOf(file) ?? '');
      const executable = tree.isExecutable(file.source ?? '');
      if (digest) found.push({ ...file, version: formatVersion({ digest, executable, link: file.link }) });
      return !digest;
    });
    const read = readTracked(tree, unread, (file) => {
      const [key, { digest }] = [keyOf(file), parseVersion(file.version ?? '')];
      if (key && digest) digests.set(key, digest);
    });
    return [...found, ...read];
  }

  private readonly digests: () => DigestCache = once(
    () => new DigestCache(join(cloneCache(this.workspace, this.repository), 'digests')),
  );
}
