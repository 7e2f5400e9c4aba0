/** The state of every file of a tree that is tracked, ought to be there, or is loaded and not tracked. */
import { compareText, groupBy } from '../base/collections.ts';
import { CONFIG, POLICY } from '../base/layout.ts';
import type { Tree } from '../base/tree.ts';
import { realPathOf } from './aliases.ts';
import { convertingAttributes, withOwnLineEnds } from './conversions.ts';
import { type FindOptions, type FoundFiles, findFiles, withGapsFilled } from './find-files.ts';
import { liveSignatures, type Signature } from './history.ts';
import { neverLitter } from './loaded/follow.ts';
import { type Policy, toolPolicy } from './policy.ts';
import type { FoundFile } from './scan.ts';
import { leadsTo, narrowed, selection } from './selection.ts';
import { type FileEvidence, type FileState, judgeFile, ledgerFor, signatureOf } from './state.ts';
import { withSubmodules } from './submodules.ts';
import { isSubmoduleVersion } from './version.ts';

export interface JudgedTree {
  files: FileState[];
  found: FoundFiles;
}

export function judgeTree(
  tree: Tree,
  given: FileEvidence,
  { paths, keep }: Omit<FindOptions, 'signed'> = {},
): JudgedTree {
  const { ledger } = given;
  const signatures = (path: string): readonly Signature[] => ledger.history(path, 'normal').signatures;
  const live = (path: string): (string | null)[] => liveSignatures(signatures(path)).map(({ digest }) => digest);
  const byMember = (file: FoundFile): Signature | undefined =>
    signatureOf(file, ledgerFor(given, file.path, 'critical', file).history(file.path, 'critical').signatures);

  // What the team has signed is no litter. A path that no pattern classes may be tracked by a reference from anywhere.
  const policy = neverLitter(
    given.policy,
    ledger.paths().filter((path) => given.policy.litterOn?.(path) && live(path).some(Boolean)),
  );
  const scope = paths?.every((path) => policy.classOf(path) && !policy.litterOn?.(path)) ? paths : undefined;
  const found = findFiles(tree, policy, { paths: scope, keep, signed: byMember });
  const signed = (path: string): Record<'ever' | 'live', (string | null)[]> => ({
    ever: signatures(path).map(({ digest }) => digest),
    live: live(path),
  });
  const there = withSubmodules(found, narrowed(withGapsFilled(found.policy), scope), signed).filter(
    ({ path, problem }) => problem !== 'denied' || found.policy.classOf(path) || !tree.git?.isOutOfReach?.(path),
  );

  const evidence = { ...given, policy: found.policy };
  const selected = selection(
    paths?.map((path) => path.toLowerCase()),
    false,
  );
  const inScope = (path: string): boolean => selected(path.toLowerCase());
  const byPath = groupBy(withOwnLineEnds(tree, there), ({ path }) => path);
  const isOnTheWay = leadsTo(paths ?? []);
  const gone = expectedPaths(evidence, tree, there, live).filter(inScope);
  const files = [...byPath.keys(), ...gone]
    .filter((path) => inScope(path) || (byPath.get(path)?.[0]?.problem && isOnTheWay(path)))
    .sort(compareText)
    .map((path) => judgeFile(evidence, path, byPath.get(path) ?? []))
    // A file that is signed as deleted, and is not there, is no longer tracked.
    .filter(({ version, state, setAside }) => version !== null || state !== 'verified' || setAside);

  judgeConversions(found.tree, files);
  judgeCoverage(found, policy, files, (path) => {
    const [file] = byPath.get(path) ?? [];
    const signature = file && byMember(file);
    return !!signature && !signature.imports && !signature.runs;
  });
  for (const file of found.passed.linksToFolders.length > 0 ? files : []) {
    const realPath = realPathOf(found.tree, found.passed.linksToFolders, file.path);
    if (realPath !== file.path) file.realPath = realPath;
  }
  for (const folder of tree.git?.submodules().keys() ?? []) {
    for (const file of files) if (`${file.path}/`.startsWith(`${folder}/`)) file.submodule = folder;
  }
  return { files, found };
}

/** The paths that the trail says something of, and that a scan would have found. */
function expectedPaths(
  { policy, ledger, local }: FileEvidence,
  tree: Tree,
  found: readonly FoundFile[],
  live: (path: string) => (string | null)[],
): string[] {
  const unlisted = found.filter(({ problem }) => problem).map(({ path }) => (path === '' ? '' : `${path}/`));
  // A file in a submodule needs no signature of this folder's while it is what the submodule's commit holds.
  const isInSubmodule = selection([...(tree.git?.submodules().keys() ?? [])], false);
  const localPaths = (local?.ledger.paths() ?? []).filter((path) => !isInSubmodule(path));
  const isTracked = (path: string): boolean => {
    // A submodule's commit is known only through git.
    if (live(path).some(isSubmoduleVersion)) return !!tree.git && !policy.excludes?.(path);
    return !!policy.classOf(path) && !policy.litterOn?.(path);
  };
  const present = new Set(found.map(({ path }) => path));
  return [...new Set([POLICY, CONFIG, ...ledger.paths(), ...localPaths])].filter(
    (path) => !present.has(path) && isTracked(path) && !unlisted.some((folder) => path.startsWith(folder)),
  );
}

/** A signature also covers how git turns the blob into the file. */
function judgeConversions(tree: Tree, files: readonly FileState[]): void {
  if (!tree.git?.attributes) return;
  const shared = files.filter(({ found, local }) => found?.source !== undefined && !local);
  const converting = convertingAttributes(
    tree,
    shared.flatMap(({ found }) => found ?? []),
  );
  for (const file of shared) {
    const attributes = converting.get(file.path);
    if (attributes) file.attributes = attributes;
    if (file.state === 'suspect' || file.state === 'unknown') continue;
    const signature = file.live.at(-1);
    const isBlob = (): boolean => tree.contentId?.(file.found?.source ?? '') !== undefined;
    if (!signature?.digest) {
      // Logged writes say what a file was on disk, and nothing of what a checkout makes of its blob.
      if (attributes && isBlob()) markSuspect(file, 'attributes');
    } else if (String(attributes ?? '') !== String(signature.attributes ?? '')) markSuspect(file, 'attributes');
    // The signed text as a blob is not the signed blob: a checkout would put it through the filter.
    else if (signature.stored && file.found?.version === signature.digest && isBlob()) markSuspect(file, 'modified');
  }
}

/** `lacksList` is true of a file whose signature is from before signatures listed references. */
function judgeCoverage(
  found: FoundFiles,
  signed: Policy,
  files: readonly FileState[],
  lacksList: (path: string) => boolean,
): void {
  for (const file of files) {
    const { path, version } = file;
    const through = found.referred.size > 0 ? found.referred.get(path.toLowerCase())?.through : undefined;
    if (through) file.loadedThrough = [...through].sort(compareText);
    if (file.state === 'unknown' || isSubmoduleVersion(version) || signed.classOf(path)) continue;
    if (!found.policy.classOf(path)) {
      const toolClass = toolPolicy().classOf(path);
      if (toolClass) markSuspect(Object.assign(file, { class: toolClass }), 'uncovered');
    } else if (file.reason === 'new' && file.loadedThrough?.every(lacksList)) markSuspect(file, 'uncovered');
  }
}

function markSuspect(file: FileState, reason: FileState['reason']): void {
  file.state = 'suspect';
  file.reason = reason;
}
