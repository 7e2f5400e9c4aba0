/** What the isolated signer needs in order to show a segment to a person. It believes none of it unchecked. */

import { posix } from 'node:path';
import { attestationPath, isSettings, segmentPath } from '../base/layout.ts';
import { LIMITS } from '../base/limits.ts';
import type { Tree } from '../base/tree.ts';
import { isSafePath, isUnreadable, readOne } from '../base/tree.ts';
import type { SignData } from '../chain/sign-data.ts';
import { machineOf } from '../check/evidence.ts';
import { readHeads } from '../check/read-heads.ts';
import { blobsAt } from '../git/file-blobs.ts';
import { readBlobs } from '../git/objects.ts';
import { storedForms } from '../git/stored-forms.ts';
import type { Policy } from '../memory/policy.ts';
import { listTracked, readTracked } from '../memory/scan.ts';
import { contentDigest, parseVersion, scriptWithLf } from '../memory/version.ts';
import { refusal } from '../report/refusal.ts';
import type { JudgedSegments } from '../verify/judge-segments.ts';
import { judgeSegments } from '../verify/judge-segments.ts';
import { readProject } from '../verify/keys.ts';
import { listKeyFiles, listTrail } from '../verify/listing.ts';
import { withFolderLock } from '../workspace/folder-lock.ts';
import type { Workspace } from '../workspace/workspace.ts';

/**
 * The keys, the segments that sign the settings or what `signs` replace, and the versions before and after.
 * `branch` holds the files of the branch that is signed for, where that is not the working folder.
 */
export async function gatherEvidence(
  workspace: Workspace,
  signs: readonly SignData[],
  branch?: Tree,
): Promise<Map<string, Uint8Array>> {
  const { tree, trail } = await withFolderLock(workspace, () =>
    branch ? judgeBranch(workspace, branch) : readHeads(workspace),
  );
  const evidence = new Map<string, Uint8Array>();
  const add = (name: string, bytes: Uint8Array | undefined): unknown => bytes && evidence.set(name, bytes);
  const addVersion = ({ path, digest: version, text }: SignData): void => {
    const { digest, link } = parseVersion(version ?? '');
    if (!digest || text !== undefined || evidence.has(digest)) return;
    add(digest, workspace.store().content.read(path, digest) ?? fromGit(workspace, path, digest, link));
  };

  const converted = new Set(signs.flatMap(({ path, stored, checkout }) => (stored || checkout ? path : [])));
  readTracked(tree, listTracked(tree, onlyThese(signs.map(({ path }) => path))), ({ path, source }, bytes) => {
    const { repository } = workspace;
    const inGit = repository && source !== undefined && converted.has(path) && storedForms(repository, source, bytes);
    for (const form of [bytes, scriptWithLf(path, bytes) ?? bytes, ...Object.values(inGit || {})])
      add(contentDigest(path, form), new Uint8Array(form));
  });
  for (const [path, file] of listKeyFiles(tree).keyFiles) if (!isUnreadable(file)) add(path, file);
  const replaced = new Set(signs.flatMap(({ replaces, unattended }) => (unattended ? [] : replaces)));
  for (const { name, contents } of trail.attested) {
    const earlier = contents.signs?.filter(({ id }) => replaced.has(id)) ?? [];
    if (earlier.length === 0 && !contents.signs?.some(({ path }) => isSettings(path))) continue;
    for (const path of [segmentPath(name), attestationPath(name)]) add(path, readOne(tree, path, LIMITS.segmentBytes));
    earlier.forEach(addVersion);
  }
  signs.filter(({ unattended }) => !unattended).forEach(addVersion);
  return evidence;
}

function judgeBranch(workspace: Workspace, tree: Tree): JudgedSegments {
  const listing = listTrail(tree);
  const project = readProject(listing);
  if (!('id' in project)) throw refusal([project]);
  return judgeSegments(listing.tree, listing, project, { trusted: [], machine: machineOf(workspace, 'content') });
}

/** A version that someone else signed has come through git, and this machine has kept no copy of it. */
function fromGit({ repository }: Workspace, path: string, digest: string, link?: string): Uint8Array | undefined {
  const source = link === undefined ? path : posix.join(posix.dirname(path), link);
  if (!repository || !isSafePath(source)) return undefined;
  for (const blob of readBlobs(repository, blobsAt(repository, source), LIMITS.trackedFileBytes))
    if (!isUnreadable(blob) && contentDigest(path, blob) === digest) return blob;
  return undefined;
}

function onlyThese(paths: readonly string[]): Policy {
  const wanted = new Set(paths);
  return {
    classOf: (path) => (wanted.has(path) ? 'critical' : undefined),
    names: () => false,
    skips: (folder) => !paths.some((path) => path.startsWith(`${folder}/`)),
  };
}
