/**
 * An archive is a gzipped tar file of segments, each followed by its attestation, under the paths
 * that they have in the audit folder. Its name is the digest of its bytes. Nobody signs it: what
 * it holds is judged like any loose file.
 */
import { sha256 } from '#crypto';
import { gunzip } from '#gunzip';
import { AUDIT, attestationPath, segmentPath } from '../base/layout.ts';
import { LIMITS } from '../base/limits.ts';
import { decodeTar, encodeTar, type TarFile } from '../base/tar.ts';

export interface ArchivedSegment {
  segment: Uint8Array;
  attestation: Uint8Array;
}

/** By the segments' names, in the archive's order. */
export type ArchivedSegments = ReadonlyMap<string, ArchivedSegment>;

export type ArchiveFault = 'digest' | 'form' | 'too-large';

const SEGMENT_FILE = /^(\d{1,16}-[0-9a-f]{16})\.jsonl$/;

function inArchive(path: string): string {
  return path.slice(AUDIT.length + 1);
}

/** Each file, by the path that it would have if it were loose. */
export function archivedPaths(segments: ArchivedSegments): TarFile[] {
  return [...segments].flatMap(([name, { segment, attestation }]): TarFile[] => [
    [segmentPath(name), segment],
    [attestationPath(name), attestation],
  ]);
}

/** An archive before compression. */
export function archiveContent(segments: ArchivedSegments): Uint8Array {
  return encodeTar(archivedPaths(segments).map(([path, bytes]) => [inArchive(path), bytes]));
}

export function expandsTooFar(packedSize: number, unpackedSize: number): boolean {
  return unpackedSize > Math.min(LIMITS.archiveBytes, LIMITS.archiveExpansion * packedSize);
}

/** The size that a gzip file states for its content, in its last four bytes (RFC 1952, section 2.3.1). */
export function unpackedSize(bytes: Uint8Array): number {
  return bytes.length < 4 ? 0 : new DataView(bytes.buffer, bytes.byteOffset).getUint32(bytes.length - 4, true);
}

/** `digest` is the one that the archive's name claims. The result does not refer to `bytes`. */
export function unpackArchive(bytes: Uint8Array, digest: string): ArchivedSegments | ArchiveFault {
  if (sha256(bytes) !== digest) return 'digest';
  const size = unpackedSize(bytes);
  if (expandsTooFar(bytes.length, size)) return 'too-large';
  const content = gunzip(bytes, size);
  const files = content && decodeTar(content)?.values();
  if (!files) return 'form';
  const segments = new Map<string, ArchivedSegment>();
  for (const [file, segment] of files) {
    const name = SEGMENT_FILE.exec(file)?.[1];
    const [next, attestation]: Partial<TarFile> = files.next().value ?? [];
    if (!name || segments.has(name) || !attestation || next !== inArchive(attestationPath(name))) return 'form';
    if (segment.length > LIMITS.segmentBytes || attestation.length > LIMITS.attestationBytes) return 'too-large';
    segments.set(name, { segment, attestation });
  }
  return segments;
}
