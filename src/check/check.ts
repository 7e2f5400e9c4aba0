/** Verification as this machine does it: fetch the evidence, call `verify`, and save what it returns. */

import { once } from '../base/collections.ts';
import { TRAIL } from '../base/layout.ts';
import type { Tree } from '../base/tree.ts';
import { leavesFilesInDoubt } from '../findings/table.ts';
import { wasGitBusy } from '../git/activity.ts';
import { GitCommits } from '../git/commits.ts';
import type { GitFiles } from '../git/file-list.ts';
import { commitFiles, GitTree } from '../git/git-tree.ts';
import { everHadTrail, heldSegments } from '../git/history.ts';
import { GitTrailHistory, trailFilesAt } from '../git/trail-history.ts';
import type { ProjectStore } from '../home/project-store.ts';
import type { Evidence } from '../verify/evidence.ts';
import { listTrail } from '../verify/listing.ts';
import { verdictOf } from '../verify/outcome.ts';
import type { SignedTrail, Verification, VerifyRequest } from '../verify/verify.ts';
import { verify } from '../verify/verify.ts';
import { cloneCache, requireRepository } from '../workspace/clone.ts';
import { hadTrail, noTrail } from '../workspace/find-trail.ts';
import { withFolderLock } from '../workspace/folder-lock.ts';
import type { Workspace } from '../workspace/workspace.ts';
import type { AnchorOptions } from './check-anchors.ts';
import { machineOf } from './evidence.ts';
import { remember } from './remember.ts';

const MOST_TRIES = 25;

export interface CheckOptions extends Pick<VerifyRequest, 'require' | 'trailOnly' | 'paths'>, Pick<Evidence, 'base'> {
  /** Use no cache, and count orphans. */
  fromScratch?: boolean;
  /** Do not read a trail file's git blob again. For callers that ask what a commit says, and not whether git still has all of it. */
  byBlobId?: boolean;
  /** Check the anchors too. Requiring them as a witness implies this, online. */
  anchors?: AnchorOptions;
}

export interface CheckedTrail extends SignedTrail {
  store: ProjectStore;
}

export interface Checked extends Verification {
  basis?: CheckedTrail;
}

/** Verifies the working folder. */
export async function checkFolder(workspace: Workspace, options: CheckOptions = {}): Promise<Checked> {
  const checked = await whileGitRests(workspace, () => withFolderLock(workspace, () => checkOnce(workspace, options)));
  const hasNoKey = checked.findings.some((finding) => finding.code === 'bad-project' && finding.fault === 'missing');
  if (hasNoKey && isBeforeInit(workspace, checked)) throw noTrail(workspace.root);
  return checkAnchors(workspace, checked, options);
}

function checkOnce(workspace: Workspace, options: CheckOptions): Checked {
  if (options.fromScratch) workspace.askGitAfresh();
  const { repository } = workspace;
  const head = repository?.state().head;
  const ancestors = repository && head ? trailFilesAt(repository, [head]) : new Map<string, GitFiles>();
  const committed = once(() =>
    repository ? heldSegments(repository, ancestors.get(head ?? '') ?? []) : new Set<string>(),
  );
  const isUncommitted = repository && ((name: string) => !committed().has(name));
  return check(workspace, { tree: workspace.tree, ancestors, committed, isUncommitted }, options);
}

/** Half-way through a switch, a folder holds parts of two branches. A bad verdict from such a moment is taken again. */
async function whileGitRests(workspace: Workspace, checkNow: () => Promise<Checked>): Promise<Checked> {
  // Git sets this for a commit's hooks. It then holds its lock while it waits for them, and changes nothing.
  const isInHook = workspace.env.GIT_INDEX_FILE !== undefined;
  for (let tries = 1; ; tries++) {
    const began = Date.now();
    const checked = await checkNow();
    const { repository } = workspace;
    const isFinal = isInHook || tries === MOST_TRIES || verdictOf(checked) === 'intact';
    if (isFinal || !repository || !wasGitBusy(repository, began)) return checked;
    await new Promise((resolve) => setTimeout(resolve, 10 * tries));
  }
}

/** Verifies a commit from git's objects alone. Undefined if neither it nor an ancestor has a trail. */
export function checkCommit(workspace: Workspace, commit: string, options: CheckOptions = {}): Checked | undefined {
  const repository = requireRepository(workspace);
  const tree = new GitTree(repository, commitFiles(repository, commit));
  if (tree.list(TRAIL).length === 0 && !everHadTrail(repository, commit)) return undefined;
  return checkTree(workspace, tree, trailFilesAt(repository, [commit]), options);
}

/** Verifies a tree of git objects, such as the staged index, as the successor of `ancestors`. */
export function checkTree(
  workspace: Workspace,
  tree: GitTree,
  ancestors: Map<string, GitFiles>,
  options: CheckOptions = {},
  isUncommitted?: Evidence['isUncommitted'],
): Checked {
  return check(workspace, { tree, ancestors, isUncommitted }, options);
}

/** Adds what the anchors show, if the options ask for that. `commit` is the one that was checked, if any. */
export async function checkAnchors(
  workspace: Workspace,
  checked: Checked,
  { anchors, require, fromScratch }: CheckOptions,
  commit?: string,
): Promise<Checked> {
  const { basis, findings } = checked;
  if (basis?.settings.config.anchors.length && !findings.some(leavesFilesInDoubt)) {
    await (await import('./load-anchors.ts')).pinProviders(basis);
  }
  const wanted: AnchorOptions | undefined = require?.includes('anchors') ? { ...anchors, reach: 'online' } : anchors;
  if (!wanted) return checked;
  return (await import('./check-anchors.ts')).withAnchors(workspace, checked, wanted, { commit, fromScratch });
}

interface Source extends Pick<Evidence, 'isUncommitted'> {
  tree: Tree;
  /** The commits whose trail it must contain, with their trail files. */
  ancestors: Map<string, GitFiles>;
  /** The names of the segments in HEAD. Set for the working folder, which alone has a journal and pins. */
  committed?: () => ReadonlySet<string>;
}

function check(
  workspace: Workspace,
  { tree, ancestors, committed, isUncommitted }: Source,
  options: CheckOptions,
): Checked {
  const { repository } = workspace;
  const { fromScratch, byBlobId } = options;
  const cacheFolder = repository && !fromScratch ? cloneCache(workspace) : undefined;
  const evidence: Evidence = {
    trusted: workspace.trustedIds(),
    base: options.base,
    history: repository && new GitTrailHistory(repository, ancestors, cacheFolder),
    commits: repository && new GitCommits(repository, [...ancestors.keys()], cacheFolder),
    machine: machineOf(workspace, fromScratch ? 'none' : byBlobId ? 'blob-id' : 'content', committed),
    isUncommitted,
  };
  const { basis, ...verification } = verify(tree, evidence, { ...options, countOrphans: fromScratch });
  const checked = {
    ...verification,
    basis: basis && { ...basis, store: workspace.storeOf(basis.trail.keyring.project.id) },
  };
  remember(workspace, checked);
  return checked;
}

/** True if no trail was ever committed here, and nothing that this machine saw has gone. */
function isBeforeInit(workspace: Workspace, { trail, findings }: Checked): boolean {
  const lost = findings.some((it) => it.code === 'unsafe-file' || (it.code === 'removed' && it.what !== 'founding'));
  const left = trail
    ? trail.segments.some(({ status }) => status !== 'parked')
    : listTrail(workspace.tree).segments.length > 0;
  return !lost && !left && !hadTrail(workspace);
}
