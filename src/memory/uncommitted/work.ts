/** A file's signatures and logged writes that no commit holds yet. Git can stash them, throw them away, or carry them over a pull. */

import type { FileHistory, Reaches, Signature, Step } from '../history.ts';
import { contentOf } from '../version.ts';

/** What git can tell of them. Each digest is of the file's content, and null where it is absent. */
export interface UncommittedWork {
  isCommitted(segment: string): boolean;
  /** Undefined if git cannot tell. */
  inHead(): string | null | undefined;
  inStashes(): (string | null)[];
}

export type WorkEntry = Signature | Step;

export function isCommitted(work: UncommittedWork, { segment }: WorkEntry): boolean {
  return segment !== undefined && work.isCommitted(segment);
}

export function versionLeftBy(entry: WorkEntry): string | null {
  return 'digest' in entry ? entry.digest : entry.after;
}

/** Oldest first. */
export function uncommittedEntries(history: FileHistory, work: UncommittedWork, reaches: Reaches): WorkEntry[] {
  const { signatures, steps } = history.inFull?.() ?? history;
  const writes = steps.filter((step) => !isCommitted(work, step));
  const ordered = new Set<WorkEntry>();
  for (const signature of signatures.filter((it) => !isCommitted(work, it))) {
    for (const step of writes) if (step.segment && reaches(signature.segment, step.segment)) ordered.add(step);
    ordered.add(signature);
  }
  return [...new Set([...ordered, ...writes])];
}

/** Git holds a filtered file in the form that its signature names as `stored`. */
export function isBlobOf(
  { signatures }: FileHistory,
  blob: string | null | undefined,
  version: string | null,
): boolean {
  return (
    blob === contentOf(version) ||
    signatures.some(({ digest, stored }) => digest === version && !!stored && contentOf(stored) === blob)
  );
}

/** The versions that uncommitted work left, and that a stash holds now. Git is asked only if there is such work. */
export function stashedVersions(history: FileHistory, work: UncommittedWork, reaches: Reaches): (string | null)[] {
  const left = new Set(uncommittedEntries(history, work, reaches).map(versionLeftBy));
  const blobs = left.size > 0 ? work.inStashes() : [];
  return [...left].filter((version) => blobs.some((blob) => isBlobOf(history, blob, version)));
}
