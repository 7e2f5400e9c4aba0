/** The state of one file, given its history and the version that is there now. The table is in docs/format.md. */

import { isSeriousFlag } from './flags/names.ts';
import type { FileHistory, Reaches, Step } from './history.ts';
import { liveSignatures } from './history.ts';
import type { ExpectedVersions, Merges } from './runs.ts';
import { Runs, wasDiscardedInMerge, wholeEnds } from './runs.ts';
import { contentOf } from './version.ts';

export type Reason = 'modified' | 'new' | 'missing' | 'rolled-back' | 'merged' | 'collision';

export interface Judgement {
  state: 'verified' | 'combined' | 'unreviewed' | 'suspect';
  /** Set if it is suspect. */
  reason?: Reason;
  /** Of an unreviewed file: the flags that its writers gave its unsigned lines. */
  flags?: string[];
  /** Set if the file is the clean merge of several branches' versions. */
  joined?: true;
  /** Of a file that is suspect, or that git has set aside: the version at which its logged writes left it. */
  lastLogged?: string | null;
  /** Set if the file is as in HEAD, and what the trail has beyond that was never committed. */
  setAside?: 'stashed' | 'discarded';
}

/** What git, the home or a bundle can add about one file. Each digest is of its content, and null where it is absent. */
export interface FilePast extends Merges {
  /** Set in a working folder that is in git. */
  uncommitted?: {
    isCommitted(segment: string): boolean;
    /** Undefined if git cannot tell. */
    inHead(): string | null | undefined;
    inStashes(): (string | null)[];
  };
}

const NO_PAST: FilePast = { combine: () => undefined, whereMet: () => [] };

/** `found` is the file's version now, or null if it is not there. */
export function judgeVersion(
  history: FileHistory,
  found: string | null,
  reaches: Reaches,
  past: FilePast = NO_PAST,
): Judgement {
  const judgement = judgeByTrail(history, found, reaches, past);
  if (judgement.state === 'verified') return flaggedUnderAgents(history, found, reaches) ?? judgement;
  if (judgement.state !== 'suspect' || !past.uncommitted) return judgement;

  // Git may have thrown away, or stashed, work that was never committed. A signature yields to a stash only.
  const { isCommitted, inHead, inStashes } = past.uncommitted;
  const isKept = ({ segment }: { segment?: string }): boolean => segment !== undefined && isCommitted(segment);
  const newest = liveSignatures(history.signatures).filter((signature) => !isKept(signature));
  if ((newest.length === 0 && history.steps.every(isKept)) || inHead() !== contentOf(found)) return judgement;
  const left = judgement.lastLogged === undefined ? newest.map(({ digest }) => digest) : [judgement.lastLogged];
  const stashed = left.some((version) => inStashes().includes(contentOf(version)));
  const signatures = stashed ? history.signatures.filter(({ segment }) => isCommitted(segment)) : history.signatures;
  const steps = (history.inFull?.() ?? history).steps.filter(isKept);
  const asCommitted = judgeByTrail({ signatures, steps }, found, reaches, past);
  if (asCommitted.state === 'suspect') return judgement;
  return { ...asCommitted, lastLogged: judgement.lastLogged, setAside: stashed ? 'stashed' : 'discarded' };
}

/** An agent's key may sign a normal file, but only a member's signature clears the flags of the write that made it. */
function flaggedUnderAgents(
  { signatures, steps }: FileHistory,
  found: string | null,
  reaches: Reaches,
): Judgement | undefined {
  const last = steps.at(-1);
  if (!last?.flags?.some(isSeriousFlag) || last.after !== found) return undefined;
  const isCleared = signatures.some(
    ({ role, digest, segment }) =>
      role === 'member' && (digest === found || (!!last.segment && reaches(segment, last.segment))),
  );
  return isCleared ? undefined : { state: 'unreviewed', flags: last.flags };
}

function judgeByTrail(history: FileHistory, found: string | null, reaches: Reaches, past: FilePast): Judgement {
  const [only] = history.signatures;
  if (only?.digest === found && history.signatures.length === 1 && history.steps.length === 0)
    return { state: 'verified' };

  const { expected, passedOver } = new Runs(history, reaches, past);
  const accepted = acceptedAs(expected, found, past);
  const lastLogged = wholeEnds(expected).at(-1)?.version;
  const stands = accepted && !wasDiscardedInMerge(expected, found, past);
  // A run that a cache gave as one step tells all only if it counts whole, and leads to the file.
  if (history.inFull && (passedOver || !stands)) return judgeByTrail(history.inFull(), found, reaches, past);
  if (stands) return accepted;
  return {
    state: 'suspect',
    reason: accepted ? 'rolled-back' : reasonFor(history, expected, found, reaches),
    lastLogged,
  };
}

function acceptedAs(expected: ExpectedVersions, found: string | null, past: FilePast): Judgement | undefined {
  const { signed, ends, sides } = expected;
  const whole = wholeEnds(expected);
  const end = whole.findLast(({ version }) => version === found);
  const isSigned = signed.length === 0 ? found === null : signed.every(({ version }) => version === found);
  if (isSigned && (end || whole.length === 0)) return { state: 'verified' };
  if (end) return { state: 'unreviewed', flags: end.step?.flags };
  if (found === null || sides.length < 2 || past.combine(sides) !== found) return undefined;
  if (ends.length === 0) return { state: 'combined', joined: true };
  return { state: 'unreviewed', joined: true, flags: [...new Set(ends.flatMap(({ step }) => step?.flags ?? []))] };
}

function reasonFor(
  { signatures, steps }: FileHistory,
  { signed, ends }: ExpectedVersions,
  found: string | null,
  reaches: Reaches,
): Reason {
  if (new Set(signed.map(({ version }) => version)).size > 1 && wholeEnds({ signed, ends }).length === 0)
    return 'merged';
  if (found === null) return 'missing';
  const isSettled = ({ segment }: Step): boolean =>
    !!segment && signed.some((it) => reaches(it.segment ?? '', segment));
  const wasEarlier =
    signatures.some(({ digest }) => digest === found) ||
    steps.some((step) => step.after === found && (steps.at(-1)?.after !== found || isSettled(step)));
  if (wasEarlier) return 'rolled-back';
  return (signed[0]?.version ?? null) === null && ends.length === 0 ? 'new' : 'modified';
}
