/**
 * The costly part of verification: everything that follows from one segment's bytes and its
 * attestation's, whoever is trusted. So it can be cached by digest, and done on another thread.
 */
import { sha256 } from '#crypto';
import { type Attestation, type NewerAttestation, openAttestation } from '../auth/attestation.ts';
import { exactText } from '../base/bytes.ts';
import { attestationPath, segmentPath } from '../base/layout.ts';
import { LIMITS } from '../base/limits.ts';
import { isUnreadable, type Tree, type Unreadable } from '../base/tree.ts';
import type { HmacKey } from '../chain/event.ts';
import type { Labels } from '../chain/labels.ts';
import type { LineFault } from '../chain/lines.ts';
import { readSegment, type Segment } from '../chain/segment.ts';
import { type Contents, ContentsReader, type LooseCalls } from './contents.ts';

/** Raise this when `inspect` finds or records something new, so that no cached inspection is taken for one of today's. */
export const INSPECTION_EDITION = 4;

export interface Inspection {
  /** The digests of the segment and of its attestation, or why there is none, joined by a colon. */
  digest: string;
  attestation: Attestation | NewerAttestation | Unreadable | { invalid: true };
  /** Undefined for a newer format, which is not read. */
  segment?: Segment | LineFault | Unreadable;
  contents?: Contents;
  calls?: LooseCalls;
}

export interface SegmentFiles {
  segment: Uint8Array | Unreadable;
  attestation: Uint8Array | Unreadable;
}

export function digestOf({ segment, attestation }: SegmentFiles): string {
  return [segment, attestation].map((file) => (isUnreadable(file) ? file.unreadable : sha256(file))).join(':');
}

export function inspect(
  files: SegmentFiles,
  keys: readonly HmacKey[],
  digest: string = digestOf(files),
  labels?: Labels,
): Inspection {
  const attestation = isUnreadable(files.attestation)
    ? files.attestation
    : (openAttestation(exactText(files.attestation) ?? '') ?? { invalid: true as const });
  if (isUnreadable(files.segment)) return { digest, attestation, segment: files.segment };
  if ('newer' in attestation) return { digest, attestation };
  const reader = new ContentsReader(labels);
  const segment = readSegment(files.segment, keys, (event, sort) => (reader.add(event, sort) ? undefined : 'data'));
  if ('fault' in segment) return { digest, attestation, segment };
  return { digest, attestation, segment, contents: reader.contents(), calls: reader.looseCalls() };
}

/** Each segment with its attestation. The segment's bytes are only valid until the next is taken. */
export function* readSegmentFiles(tree: Tree, names: readonly string[]): Generator<[name: string, SegmentFiles]> {
  const paths = names.flatMap((name) => [attestationPath(name), segmentPath(name)]);
  const reads = tree.read(paths, LIMITS.segmentBytes)[Symbol.iterator]();
  const next = (limit: number): Uint8Array | Unreadable => {
    const file = reads.next().value?.[1] ?? { unreadable: 'missing' };
    return isUnreadable(file) ? file : file.bytes.length > limit ? { unreadable: 'too-large' } : file.bytes;
  };
  for (const name of names) {
    const borrowed = next(LIMITS.attestationBytes);
    const attestation = isUnreadable(borrowed) ? borrowed : new Uint8Array(borrowed);
    yield [name, { attestation, segment: next(LIMITS.segmentBytes) }];
  }
}
