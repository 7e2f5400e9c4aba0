/** Moving segments into archives, byte for byte. It signs nothing, so it needs no secret. */
import { join } from 'node:path';
import { constants, gzipSync } from 'node:zlib';
import { sha256 } from '#crypto';
import { MnemaError } from '../base/errors.ts';
import { ATTEST, AUDIT, archivePath, attestationPath, segmentPath } from '../base/layout.ts';
import { LIMITS } from '../base/limits.ts';
import { TAR_END, tarLength } from '../base/tar.ts';
import { isUnreadable, type Tree } from '../base/tree.ts';
import {
  type ArchivedSegment,
  type ArchivedSegments,
  archiveContent,
  expandsTooFar,
  unpackArchive,
} from '../chain/archive.ts';
import { checkFolder } from '../check/check.ts';
import { archiveMemory } from '../check/load-segments.ts';
import { ifPresent, removeFile, syncFolder } from '../disk/atomic-file.ts';
import { collectBuffers } from '../disk/garbage.ts';
import { writeInFolder } from '../disk/safe-write.ts';
import { isAccepted } from '../findings/finding.ts';
import { leavesFilesInDoubt } from '../findings/table.ts';
import { changeIndex } from '../git/staging.ts';
import { refusal } from '../report/refusal.ts';
import { digestOf, readSegmentFiles } from '../verify/inspect.ts';
import { listStored, listTrail } from '../verify/listing.ts';
import type { SoundSegment } from '../verify/segment.ts';
import { withFolderLock } from '../workspace/folder-lock.ts';
import type { Workspace } from '../workspace/workspace.ts';
import { type ArchiveChoice, archivable } from './archivable.ts';

export interface Archived {
  /** The paths of the new archives. */
  archives: string[];
  /** How many segments are no longer loose. */
  segments: number;
  /** How many still are. */
  loose: number;
  /** Whether the change is in git's index. */
  staged: boolean;
}

/**
 * Every archive is on disk before a loose file goes, and a segment may be in both places. So a
 * crash loses nothing, and the next run finishes the work.
 */
export async function archiveSegments(workspace: Workspace, choice: ArchiveChoice): Promise<Archived> {
  const { basis, findings } = await checkFolder(workspace, { trailOnly: true });
  if (!basis || findings.some(leavesFilesInDoubt)) throw refusal(findings);
  const chosen = archivable(workspace, basis, choice);
  return withFolderLock(workspace, () => {
    const { root, tree, repository } = workspace;
    const listing = listTrail(tree, archiveMemory(workspace));
    const faults = listing.findings.filter((finding) => !isAccepted(finding, basis.trail.accepted));
    if (faults.length > 0) throw refusal(faults);
    const loose = new Set(listStored(tree).segments);
    const archived = new Set(listing.tree.archives.flatMap(({ names }) => names));
    const unpacked = chosen.filter(({ name }) => !archived.has(name));
    const archives = Array.from(batches(tree, unpacked), (segments) => writeArchive(root, segments));

    // A loose segment stays if an archive holds other bytes under its name.
    const isDisputed = ({ name, inspection: { digest } }: SoundSegment): boolean =>
      loose.has(name) &&
      archived.has(name) &&
      listing.tree.archives.some((it) => (it.digestOf(name) ?? digest) !== digest);
    const packed = chosen.filter((segment) => !isDisputed(segment)).map(({ name }) => name);
    const paths = packed.flatMap((name) => [segmentPath(name), attestationPath(name)]);
    const moved = packed.filter((name) => loose.has(name));
    for (const name of moved)
      for (const path of [segmentPath(name), attestationPath(name)]) removeFile(join(root, path));
    for (const folder of [AUDIT, ATTEST]) ifPresent(() => syncFolder(join(root, folder)));

    // One commit must add the archives and delete the loose files, also if no hook runs.
    const all = [...listing.tree.archives.map(({ path }) => path), ...archives];
    const indexed = repository?.indexed([...all, ...paths]) ?? new Set();
    const change = { add: all.filter((path) => !indexed.has(path)), remove: paths.filter((path) => indexed.has(path)) };
    const staged = repository !== undefined && change.remove.length > 0;
    if (staged) {
      changeIndex(repository, undefined, { ...change, remove: [] });
      changeIndex(repository, undefined, { ...change, add: [] });
    }
    return { archives, segments: moved.length, loose: loose.size - moved.length, staged };
  });
}

/** As many segments as fit into one archive at a time. Their bytes must be the ones that were verified. */
function* batches(tree: Tree, segments: readonly SoundSegment[]): Generator<ArchivedSegments> {
  const verified = new Map(segments.map(({ name, inspection }) => [name, inspection.digest]));
  let batch = new Map<string, ArchivedSegment>();
  let length = TAR_END;
  for (const [name, files] of readSegmentFiles(tree, [...verified.keys()])) {
    const { segment, attestation } = files;
    if (isUnreadable(segment) || isUnreadable(attestation) || digestOf(files) !== verified.get(name))
      throw new MnemaError('busy', `${segmentPath(name)} changed while it was being archived`, 'Run this again');
    const added = tarLength(segment.length) + tarLength(attestation.length);
    if (length + added > LIMITS.archiveBytes) {
      yield batch;
      [batch, length] = [new Map(), TAR_END];
    }
    batch.set(name, { segment: new Uint8Array(segment), attestation });
    length += added;
  }
  if (batch.size > 0) yield batch;
}

/** Nothing is written that the verifier's own reader has not just accepted. Returns the archive's path. */
function writeArchive(root: string, segments: ArchivedSegments): string {
  collectBuffers();
  const content = archiveContent(segments);
  let bytes = gzipSync(content);
  // A verifier would take such repetition for a bomb. Huffman coding alone shrinks nothing more than eight times.
  if (expandsTooFar(bytes.length, content.length)) bytes = gzipSync(content, { strategy: constants.Z_HUFFMAN_ONLY });
  const digest = sha256(bytes);
  const read = unpackArchive(bytes, digest);
  if (typeof read === 'string') throw new Error(`a new archive is faulty: ${read}`);
  writeInFolder(root, archivePath(digest), bytes);
  return archivePath(digest);
}
