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

/** Whether this later work says that it began with the version in a stash. Undefined if none of it went on from there. */
export function saysStashed(later: readonly WorkEntry[], version: string | null): boolean | undefined {
  const witness = later.findLast((entry) => 'digest' in entry || entry.before === version);
  return witness && !!('digest' in witness ? witness.stashed?.includes(version) : witness.stashed);
}
