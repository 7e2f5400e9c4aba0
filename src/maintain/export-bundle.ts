/** Evidence for outsiders: the trail's public part and the tracked files of one commit, as a bundle. */

import fs from 'node:fs';
import { dirname, resolve } from 'node:path';
import { BUNDLED_SUBMODULES, type BundleEntry, encodeBundle } from '../base/bundle.ts';
import { utf8 } from '../base/bytes.ts';
import { MnemaError } from '../base/errors.ts';
import { isSettings } from '../base/layout.ts';
import { LIMITS } from '../base/limits.ts';
import { followLink } from '../base/listed-tree.ts';
import { OverlayTree } from '../base/overlay-tree.ts';
import { childPath, type Entry, isUnreadable, type Tree } from '../base/tree.ts';
import { type Checked, checkFolder, checkTree } from '../check/check.ts';
import { checkBundle } from '../check/check-bundle.ts';
import { removeFile, withFile } from '../disk/atomic-file.ts';
import { pathInside } from '../disk/disk-tree.ts';
import { collectGarbage } from '../disk/garbage.ts';
import { leavesFilesInDoubt } from '../findings/table.ts';
import { commitFiles } from '../git/git-tree.ts';
import { everHadTrail } from '../git/history.ts';
import { NearbyTree } from '../git/nearby-tree.ts';
import { trailFilesAt } from '../git/trail-history.ts';
import type { BundleReport } from '../report/bundle-report.ts';
import { mergedVersions } from '../report/bundle-report.ts';
import { refusal } from '../report/refusal.ts';
import type { FileReport } from '../report/report.ts';
import { toReport } from '../report/report.ts';
import { receiptsIn } from '../verify/anchors/receipts.ts';
import { listStored, storedPaths } from '../verify/listing.ts';
import { type Verdict, verdictOf } from '../verify/outcome.ts';
import { requireRepository } from '../workspace/clone.ts';
import { realFolder } from '../workspace/find-trail.ts';
import { withFolderLock } from '../workspace/folder-lock.ts';
import type { Workspace } from '../workspace/workspace.ts';

export interface ExportOptions {
  /** The default is HEAD, or the folder as it stands where there is no git. */
  revision?: string;
  /** Whether a file that is already there may be replaced. */
  force?: boolean;
}

export interface Exported {
  commit?: string;
  /** What an outsider who trusts this project will see. */
  report: BundleReport;
  /** Set if the working folder has signed or logged work that the bundle lacks. */
  leftOut?: LeftOut;
}

export interface LeftOut {
  events: number;
  /** The files whose newest signature is among those events, or whose signed content is not committed. */
  paths: string[];
}

interface Source {
  tree: Tree;
  checked: Checked;
  commit?: string;
}

/** What this machine found of the files that went into a bundle. */
interface Written extends Pick<Checked, 'findings'> {
  commit?: string;
  trust?: string;
  verdict: Verdict;
}

const BEST_FIRST: readonly Verdict[] = ['intact', 'drift', 'unknown', 'broken'];

export async function exportBundle(workspace: Workspace, file: string, options: ExportOptions = {}): Promise<Exported> {
  realFolder(dirname(file));
  const there = fs.lstatSync(file, { throwIfNoEntry: false });
  if (there && !there.isFile())
    throw new MnemaError('usage', `${file} is not a regular file`, 'Name another, or - for standard output');
  if (there && !options.force)
    throw new MnemaError('usage', `${file} is already there`, 'Name another file, or replace it with --force');
  const temporary = `${file}.${process.pid}.tmp`;
  try {
    const source = await writeBundle(workspace, temporary, options.revision);
    collectGarbage();
    const report = await verifyAsOutsider(workspace, temporary, source);
    fs.renameSync(temporary, file);
    const leftOut = options.revision === undefined ? await uncommitted(workspace, report) : undefined;
    return { commit: source.commit, report, leftOut };
  } finally {
    removeFile(temporary);
  }
}

/** It keeps little of its examination, since verifying the bundle takes as much memory again. */
async function writeBundle(workspace: Workspace, file: string, revision: string | undefined): Promise<Written> {
  const source = await sourceOf(workspace, revision);
  const picked = source.checked.findings.filter(({ code }) => code === 'cherry-picked');
  // Without the other branch, an honest cherry-pick would read as a removal.
  if (picked.length > 0) throw refusal(picked);
  const write = (fd: number): void => {
    for (const bytes of encodeBundle(entriesOf(workspace, source))) fs.writeFileSync(fd, bytes);
  };
  await withFolderLock(workspace, () => withFile(file, 'wx', write, 0o666));
  const { commit, checked } = source;
  const keyring = checked.trail?.keyring;
  const trust = keyring && [keyring.project, ...keyring.rotations].map(({ id }) => id).join(',');
  return { commit, trust, findings: checked.findings, verdict: verdictOf(checked) };
}

async function sourceOf(workspace: Workspace, revision: string | undefined): Promise<Source> {
  if (!workspace.repository && revision === undefined)
    return { tree: workspace.tree, checked: await checkFolder(workspace) };
  const repository = requireRepository(workspace);
  const commit = revision === undefined ? repository.state().head : repository.commit(revision);
  if (commit && everHadTrail(repository, commit)) {
    // Segments never change, so the folder has nearly all of them, and reads them through one buffer.
    const tree = new NearbyTree(repository, commitFiles(repository, commit), workspace.tree);
    return { tree, checked: checkTree(workspace, tree, trailFilesAt(repository, [commit])), commit };
  }
  throw new MnemaError(
    'no-trail',
    `no trail is committed in ${revision ?? 'HEAD'}, and a bundle holds committed files only`,
    'Commit .mnema and the tracked files, then run this again',
  );
}

/** A bundle has fewer witnesses than this machine. It must not be a way to make what they found go away. */
async function verifyAsOutsider(
  { options }: Workspace,
  file: string,
  { trust, findings, verdict }: Written,
): Promise<BundleReport> {
  const report = await checkBundle(file, { trust, onProgress: options.onProgress });
  if (BEST_FIRST.indexOf(report.verdict) >= BEST_FIRST.indexOf(verdict)) return report;
  if (findings.length > 0) throw refusal(findings);
  throw new MnemaError(
    'unchecked',
    'a bundle would hide a tracked file that is not as signed, because it cannot hold that file',
    'See which: mnema verify',
  );
}

async function uncommitted(workspace: Workspace, exported: BundleReport): Promise<LeftOut | undefined> {
  collectGarbage();
  const here = toReport(await checkFolder(workspace));
  const signature = ({ path, state, signedAt }: FileReport): string => JSON.stringify([path, state, signedAt]);
  const inBundle = new Set(exported.files.map(signature));
  const signed = here.files.filter(
    (file) => file.state === 'verified' && !file.local && !inBundle.has(signature(file)),
  );
  const events = Math.max(0, here.events.attested - exported.events.attested) + here.events.pending;
  return events + signed.length > 0 ? { events, paths: signed.map(({ path }) => path) } : undefined;
}

function* entriesOf(workspace: Workspace, { tree, checked }: Source): Generator<BundleEntry> {
  // A trail in doubt may have lost its policy, so it vouches for no file and names none to give away.
  const inDoubt = checked.findings.some(leavesFilesInDoubt);
  const tracked = checked.files
    .flatMap(({ found }) => (found && !found.outside && (!inDoubt || isSettings(found.path)) ? found : []))
    .filter(({ source = '' }) => tree !== workspace.tree || !isInHome(workspace, source));
  const links = linksOnTheWay(tree, new Set(tracked.flatMap(({ path, entry = path }) => [path, entry])));
  for (const [path, link] of links) yield { path, link };
  // What a revert took away goes on counting from git's history, which a bundle does not have.
  const whole = new OverlayTree(tree, checked.basis?.recovered.files ?? new Map());
  const paths = new Set([...trailPaths(whole).sort(), ...tracked.flatMap(({ source }) => source ?? []).sort()]);
  for (const [path, file] of whole.read([...paths], Math.max(LIMITS.trackedFileBytes, LIMITS.archiveBytes)))
    if (!isUnreadable(file)) yield { path, ...file };
  for (const [path, bytes] of inDoubt ? [] : mergedVersions(checked.files))
    if (!paths.has(path)) yield { path, bytes, executable: false };
  const judged = new Set(inDoubt ? [] : checked.files.map(({ submodule }) => submodule));
  const submodules = [...(tree.git?.submodules() ?? [])].filter(([path]) => judged.has(path));
  if (submodules.length > 0)
    yield { path: BUNDLED_SUBMODULES, bytes: utf8(JSON.stringify(submodules)), executable: false };
}

/** A trail's folder can hold the machine's home, as `~` does. */
function isInHome({ root, home }: Workspace, path: string): boolean {
  return fs.existsSync(home) && pathInside(realFolder(home), resolve(root, path)) !== undefined;
}

/** Only what the format gives a meaning: a stray file in the trail's folder is nobody's business. */
function trailPaths(tree: Tree): string[] {
  const stored = listStored(tree);
  // A link in place of one of the trail's folders is a finding, and is not followed.
  const receipts = stored.findings.length > 0 ? [] : receiptsIn(tree);
  return [...storedPaths(stored), ...receipts.flatMap(({ paths }) => paths)];
}

function entriesIn(tree: Tree, folder: string): Entry[] {
  const entries = tree.list(folder);
  return isUnreadable(entries) ? [] : entries;
}

/** Every link that is followed to reach one of these paths, tracked or not, with its text. */
function linksOnTheWay(tree: Tree, paths: Iterable<string>): Map<string, string> {
  const links = new Map<string, string>();
  const folders = new Map<string, Map<string, Entry['type']>>();
  const typeOf = (path: string): Entry['type'] | undefined => {
    const folder = path.slice(0, Math.max(path.lastIndexOf('/'), 0));
    const types =
      folders.get(folder) ?? new Map(entriesIn(tree, folder).map(({ name, type }) => [childPath(folder, name), type]));
    folders.set(folder, types);
    if (types.get(path) === 'link') links.set(path, tree.follow(path).target);
    return types.get(path);
  };
  for (const path of paths) followLink({ typeOf, targetOf: (link) => links.get(link) ?? '' }, path);
  return links;
}
