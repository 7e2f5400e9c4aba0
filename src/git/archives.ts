/** Archives among git's objects. */
import { archiveOfPath } from '../base/layout.ts';
import { LIMITS } from '../base/limits.ts';
import { isUnreadable, type Unreadable } from '../base/tree.ts';
import { type ArchivedSegments, archivedPaths, unpackArchive } from '../chain/archive.ts';
import { collectBuffers } from '../disk/garbage.ts';
import { archiveNames } from '../home/cache/archives.ts';
import { readBlobs } from './objects.ts';
import type { Repository } from './repository.ts';

interface ArchiveBlob {
  path: string;
  oid: string;
}

/** A blob that is no sound archive holds nothing. Unreadable if git lacks the blob. */
function unpackBlob(repository: Repository, { path, oid }: ArchiveBlob): ArchivedSegments | Unreadable {
  collectBuffers();
  const blob = readBlobs(repository, [oid], LIMITS.archiveBytes).next().value;
  if (isUnreadable(blob)) return blob.unreadable === 'too-large' ? new Map() : blob;
  const digest = archiveOfPath(path) ?? '';
  const segments = unpackArchive(blob, digest);
  if (typeof segments === 'string') return new Map();
  archiveNames.set(digest, [...segments.keys()]);
  return segments;
}

/** Each file, by the path that it would have if it were loose. */
export function archivedFiles(repository: Repository, archive: ArchiveBlob): Map<string, Uint8Array> | Unreadable {
  const segments = unpackBlob(repository, archive);
  return isUnreadable(segments) ? segments : new Map(archivedPaths(segments));
}

/** The segments that an archive of this name holds. As with a loose segment's name, the blob is not checked against it. */
export function archivedNames(repository: Repository, archive: ArchiveBlob): Iterable<string> {
  const segments = archiveNames.get(archiveOfPath(archive.path) ?? '') ?? unpackBlob(repository, archive);
  return isUnreadable(segments) ? [] : 'get' in segments ? segments.keys() : segments;
}
