/** What the trail says of one file, and the state that follows for the version that is there now. */
import type { Role } from '../auth/certificate.ts';
import type { SignData } from '../chain/sign-data.ts';
import type { WriteData } from '../chain/write-data.ts';

export interface Signature extends SignData {
  /** The event's `mac`. */
  id: string;
  at: string;
  /** The root of its segment. */
  segment: string;
  /** The actor and role of the key that attested it. */
  signer: string;
  role: Role;
}

export interface Step extends Pick<WriteData, 'before' | 'after'> {
  /** The root of its segment; undefined while it is pending. */
  segment?: string;
  /** Set if it stands for an unbroken run of steps in one segment. Asking for them can cost a read. */
  parts?: () => Step[];
}

export interface FileHistory {
  /** Those that count for the file's class, in seal order. */
  signatures: readonly Signature[];
  /** Attributed writes, in seal order, with pending ones last. */
  steps: readonly Step[];
}

export type Reason = 'modified' | 'new' | 'missing' | 'rolled-back' | 'merged' | 'collision';

export type Judgement = { state: 'verified' | 'unreviewed'; reason?: undefined } | { state: 'suspect'; reason: Reason };

/** Whether the segment `later` is `earlier` or descends from it. */
export type Reaches = (later: string, earlier: string) => boolean;

/** The signatures that no other replaces. */
export function liveSignatures(signatures: readonly Signature[]): Signature[] {
  if (signatures.every(({ replaces }) => replaces.length === 0)) return signatures.slice();
  const replaced = new Set(signatures.flatMap((signature) => signature.replaces));
  return signatures.filter((signature) => !replaced.has(signature.id));
}

/** `found` is the file's version now, or null if it is not there. */
export function judgeVersion(history: FileHistory, found: string | null, reaches: Reaches): Judgement {
  const live = liveSignatures(history.signatures);
  const signed = live[0]?.digest ?? null;
  if (live.some((signature) => signature.digest !== signed)) return { state: 'suspect', reason: 'merged' };
  if (found !== null && found === signed) return { state: 'verified' };

  const ends = runEnds(history, live, reaches);
  if (found === signed && (ends.length === 0 || ends.some(({ after }) => after === null))) return { state: 'verified' };
  if (ends.some(({ after }) => after === found)) return { state: 'unreviewed' };
  if (found === null) return { state: 'suspect', reason: 'missing' };

  const steps = history.steps.flatMap((step) => step.parts?.() ?? step);
  const earlier =
    history.signatures.some(({ digest }) => digest === found) ||
    (steps.some(({ after }) => after === found) && steps.at(-1)?.after !== found) ||
    steps.some((step) => step.after === found && isBehind(step, live, reaches));
  if (earlier) return { state: 'suspect', reason: 'rolled-back' };
  return { state: 'suspect', reason: signed === null && ends.length === 0 ? 'new' : 'modified' };
}

/** A signature settles every write that was sealed before it. */
function isBehind({ segment }: Step, live: readonly Signature[], reaches: Reaches): boolean {
  return segment !== undefined && live.some((signature) => reaches(signature.segment, segment));
}

/**
 * The last step of each unbroken run of writes from the signed version. A step continues a run only
 * from that run's end, so a silent change between two steps breaks it for good. A step from the
 * signed version starts afresh and ends the runs before it; only runs on other branches live on.
 */
function runEnds(history: FileHistory, live: readonly Signature[], reaches: Reaches): Step[] {
  const signed = live[0]?.digest ?? null;
  let ends: Step[] = [];
  const take = (step: Step): void => {
    const { segment } = step;
    if (ends.some((end) => end.after === step.before)) {
      ends = [...ends.filter((end) => end.after !== step.before), step];
    } else if (step.before === signed) {
      const concurrent = (end: Step): boolean => !!segment && !!end.segment && !reaches(segment, end.segment);
      ends = [...ends.filter(concurrent), step];
    }
  };
  for (const step of history.steps) {
    if (isBehind(step, live, reaches)) continue;
    // Where the first part goes on from the only end, or makes the only one, so does each after it.
    const leadsOn = ends.length <= 1 && step.before === (ends[0] ? ends[0].after : signed);
    if (step.parts && !leadsOn) step.parts().forEach(take);
    else take(step);
  }
  return ends;
}
