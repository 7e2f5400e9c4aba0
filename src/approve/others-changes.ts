/** Finds the files that hold an unsigned change from someone else's commit. A plain `record` must not sign those unseen. */

import { plainText } from '../base/bytes.ts';
import { groupBy, once } from '../base/collections.ts';
import { segmentPath } from '../base/layout.ts';
import { LIMITS } from '../base/limits.ts';
import { isUnreadable } from '../base/tree.ts';
import { type CheckedTrail, checkCommit } from '../check/check.ts';
import { commitList, type GitFile, type GitFiles, LINK } from '../git/file-list.ts';
import { blobId, readBlobs } from '../git/objects.ts';
import { type OwnChange, ownChanges } from '../git/own-commits.ts';
import type { Repository } from '../git/repository.ts';
import { commitsInFolder } from '../git/staging.ts';
import { liveSignatures } from '../memory/history.ts';
import type { FileState } from '../memory/state.ts';
import { contentDigest, parseVersion, submoduleVersion } from '../memory/version.ts';
import type { Workspace } from '../workspace/workspace.ts';

/** Past this many paths, a commit is listed whole. */
const FEW = 200;

/** The paths among `files`, which are about to be signed. The person's own edit on top hides nothing. */
export function changedByOthers(workspace: Workspace, basis: CheckedTrail, files: readonly FileState[]): Set<string> {
  const { repository } = workspace;
  const shared = files.filter(({ local }) => !local);
  if (!repository || shared.length === 0) return new Set();
  const own = once(() => groupBy(ownChanges(repository), ({ path }) => path));
  const paths = commitsInFolder(repository).flatMap((commit) => {
    const doubtful = new Set(notAsSignedIn(repository, basis, commit, shared).map(({ path }) => path));
    if (doubtful.size === 0) return [];
    const inCommit = checkCommit(workspace, commit, { paths: [...doubtful], byBlobId: true })?.files ?? [];
    const unsigned = inCommit.filter(
      (file) => doubtful.has(file.path) && isUnsigned(file, inCommit) && !isSignedSince(file, basis),
    );
    const held = filesAt(repository, commit, unsigned.flatMap(gitPaths));
    // A file whose logged writes were erased can be at its signed version, which says nothing of who put it there.
    const erasesWrites = ({ reason, lastLogged }: FileState): boolean =>
      reason === 'rolled-back' && lastLogged !== undefined;
    const isOwn = (file: FileState): boolean =>
      !erasesWrites(file) &&
      gitPaths(file).every((path) =>
        leadsBackToSigned(
          repository,
          file,
          held.get(path),
          own().get(path) ?? [],
          signingCommits(workspace, basis, file, own()),
        ),
      );
    return unsigned.filter((file) => !isOwn(file)).map(({ path }) => path);
  });
  return new Set(paths);
}

/** A file that the policy missed is taken in as at a first `record`, unless a change that is itself unsigned refers to it. */
function isUnsigned({ state, reason, loadedThrough = [] }: FileState, others: readonly FileState[]): boolean {
  if (reason !== 'uncovered') return state !== 'verified' && state !== 'combined';
  return others.some((it) => loadedThrough.includes(it.path) && it.reason !== 'uncovered' && isUnsigned(it, []));
}

/** Whether the commit's version has a signature here that the commit lacks. */
function isSignedSince({ path, class: fileClass, version, history }: FileState, { ledger }: CheckedTrail): boolean {
  const known = new Set(history.signatures.map(({ id }) => id));
  return ledger
    .history(path, fileClass)
    .signatures.some(({ id, digest, stored }) => version === (stored ?? digest) && !known.has(id));
}

/** Where git holds a file, and what it links to. */
function gitPaths({ path, found }: FileState): string[] {
  return [...new Set([found?.entry ?? path, found?.source ?? found?.entry ?? path])];
}

function filesAt(repository: Repository, commit: string, paths: readonly string[]): GitFiles {
  if (paths.length === 0) return new Map();
  const wanted = new Set(paths);
  return commitList(repository, commit, paths.length <= FEW ? paths : undefined).where((path) => wanted.has(path));
}

/** Leaves out the plain files that the commit has as they are signed. That is the usual case, and needs no verification of the commit. */
function notAsSignedIn(
  repository: Repository,
  basis: CheckedTrail,
  commit: string,
  files: readonly FileState[],
): FileState[] {
  const isHead = commit === repository.state().head;
  const plain = files
    .filter(({ path, found }) => !found || found.source === path)
    .map((file) => (isHead ? asCommitted(file, basis) : file))
    .filter((file) => hasOnlyOneVersion(file, basis));
  const held = filesAt(
    repository,
    commit,
    plain.map(({ path }) => path),
  );
  const candidates = plain.map((file) => ({ file, entry: held.get(file.path) }));
  const asKept = new Set(candidates.filter((candidate) => isKeptAsSigned(candidate, basis)));
  const asSigned = [
    ...asKept,
    ...whichAreSigned(
      repository,
      candidates.filter((it) => !asKept.has(it)),
    ),
  ];
  const passed = new Set(asSigned.map(({ file }) => file.path));
  return files.filter(({ path }) => !passed.has(path));
}

/** The file with the history that HEAD gives it. What a revert took away was committed once, and counts. */
function asCommitted(file: FileState, { trail, folder, recovered }: CheckedTrail): FileState {
  const isCommitted = ({ segment }: { segment?: string }): boolean => {
    const name = trail.graph.get(segment ?? '')?.name ?? '';
    return !!folder?.git?.committed.has(name) || recovered.segments.some((it) => it.name === name);
  };
  const history = {
    signatures: file.history.signatures.filter(isCommitted),
    steps: file.history.steps.filter(isCommitted),
  };
  return { ...file, history, live: liveSignatures(history.signatures) };
}

/** Whether the signed version is all that the trail expects: after logged writes, a step back to it erases them. */
function hasOnlyOneVersion({ live: [signature, other], history }: FileState, { ledger }: CheckedTrail): boolean {
  return (
    !other &&
    history.steps.every(({ segment }) => !segment || (!!signature && ledger.reaches(signature.segment, segment)))
  );
}

/** Whether the home's copy of the signed version is the very blob, which spares reading that from git. */
function isKeptAsSigned({ file: { path, live }, entry }: Candidate, { store }: CheckedTrail): boolean {
  const { digest, executable, link } = parseVersion(live[0]?.digest ?? '');
  if (!digest || link !== undefined || live[0]?.stored || entry?.mode !== (executable ? '100755' : '100644'))
    return false;
  const kept = store.content.read(path, digest);
  return !!kept && blobId(kept, entry.oid) === entry.oid;
}

/** A tracked file, with what git has at its path somewhere. */
interface Candidate {
  file: FileState;
  entry: GitFile | undefined;
}

function whichAreSigned(repository: Repository, candidates: readonly Candidate[]): Candidate[] {
  const blobs = readBlobs(
    repository,
    candidates.flatMap(({ entry }) => entry?.oid ?? []),
    LIMITS.trackedFileBytes,
  );
  return candidates.filter(({ file: { path, live }, entry }) => {
    if (!entry) return live.length === 0 || live.some(({ digest }) => digest === null);
    const bytes = blobs.next().value;
    if (isUnreadable(bytes)) return live.some(({ digest }) => digest === submoduleVersion(entry.oid));
    return live.some(({ digest: version, stored }) => {
      const { digest, executable, link } = parseVersion(stored ?? version ?? '');
      if (entry.mode === LINK) return link === plainText(bytes);
      return digest === contentDigest(path, bytes) && executable === (entry.mode === '100755');
    });
  });
}

/**
 * The own commits that brought this machine's live signature of the file, given on top of all that their parent has of it.
 * No commit need hold the signed version itself: an agent may have written on before it was committed.
 */
function signingCommits(
  workspace: Workspace,
  { trail, store, ledger }: CheckedTrail,
  { path, live: [signature, other] }: FileState,
  own: ReadonlyMap<string, OwnChange[]>,
): string[] {
  const name = signature && !other && trail.graph.get(signature.segment)?.name;
  if (!name || !store.copies.has(name)) return [];
  const wasSeen = ({ state, history: { signatures, steps } }: FileState): boolean =>
    state !== 'suspect' &&
    state !== 'unknown' &&
    [...signatures, ...steps].every(({ segment = '' }) => ledger.reaches(signature.segment, segment));
  return (own.get(segmentPath(name)) ?? []).flatMap(({ commit, before, after }) => {
    const parent = workspace.repository?.findCommit(`${commit}^`);
    const inParent = (parent && checkCommit(workspace, parent, { paths: [path], byBlobId: true })?.files) || [];
    return after && before.length === 1 && inParent.every(wasSeen) ? commit : [];
  });
}

/** Whether the person's own `changes` alone lead to `entry`, from a signed version of the file or from one of the `signing` commits. */
function leadsBackToSigned(
  repository: Repository,
  file: FileState,
  entry: GitFile | undefined,
  changes: readonly OwnChange[],
  signing: readonly string[],
): boolean {
  const nameOf = (it: GitFile | undefined): string => (it ? `${it.mode} ${it.oid}` : '');
  const starts = [entry, ...changes.flatMap(({ before }) => before)].map((it) => ({ file, entry: it }));
  const reached = new Set(whichAreSigned(repository, starts).map((it) => nameOf(it.entry)));
  for (const { commit, before, after } of changes.toReversed())
    if (signing.includes(commit) || before.every((it) => reached.has(nameOf(it)))) reached.add(nameOf(after));
  return reached.has(nameOf(entry));
}
