/** The state of one file, given its history and the version that is there now. The table is in docs/format.md. */

import { isSeriousFlag } from './flags/names.ts';
import type { FileHistory, Reaches, Step } from './history.ts';
import type { ExpectedVersions, Merges } from './runs.ts';
import { Runs, wasDiscardedInMerge } from './runs.ts';
import { carriedRun, tipAt, withChanges } from './uncommitted/carried.ts';
import { type SetAside, setAsideWork } from './uncommitted/set-aside.ts';
import type { UncommittedWork } from './uncommitted/work.ts';
import { formatVersion, parseVersion } from './version.ts';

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
  /** Set if the file is as in HEAD or as an older stash left it, and what the trail has beyond that was never committed. */
  setAside?: SetAside['setAside'];
  popped?: SetAside['popped'];
  /** Set if git merged uncommitted writes into another version: the steps to log, so that the trail alone leads to the file. */
  catchUp?: Step[];
}

/** What git, the home or a bundle can add about one file. Each digest is of its content, and null where it is absent. */
export interface FilePast extends Merges {
  /** Whether git took a segment out of the tree, so that it counts from elsewhere. */
  isRecovered?(segment: string): boolean;
  /** Set in a working folder that is in git. */
  uncommitted?: UncommittedWork;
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
  const work = judgement.state === 'suspect' ? past.uncommitted : undefined;
  if (!work) return judgement;

  const { lastLogged } = judgement;
  const aside = setAsideWork(history, found, lastLogged, work, reaches);
  const without = aside && judgeByTrail(aside.rest, found, reaches, past);
  if (without && without.state !== 'suspect')
    return { ...without, lastLogged, setAside: aside.setAside, popped: aside.popped };
  const carried = history.isNormal && found !== null && judgeAsCarried(history, found, lastLogged, reaches, past, work);
  return carried || judgement;
}

/** Undefined unless the file is what the rest of its history expects, with all the changes of its uncommitted writes. */
function judgeAsCarried(
  history: FileHistory,
  found: string,
  lastLogged: string | null | undefined,
  reaches: Reaches,
  past: FilePast,
  work: UncommittedWork,
): Judgement | undefined {
  const run = carriedRun(history, work, reaches);
  const digest = run && work.inHead();
  if (!run || !digest) return undefined;
  const { rest, changes } = run;
  const inHead = formatVersion({ ...parseVersion(found), digest });
  // A run that began at HEAD's version can only lead to its own end, so nothing need be merged.
  const [first, second] = changes;
  if (!second && first?.before === inHead && first.after !== found) return undefined;

  const isHeadSound = judgeByTrail(rest, inHead, reaches, past).state !== 'suspect';
  const sides = isHeadSound ? [tipAt(inHead)] : new Runs(rest, reaches, past).expected.sides;
  const onto = sides.length > 1 ? past.combine(sides) : sides[0]?.version;
  if (!onto || withChanges(sides, changes, past) !== found) return undefined;
  const under = judgeByTrail(rest, onto, reaches, past);
  if (under.state === 'suspect') return undefined;

  const flags = [...new Set([...(under.flags ?? []), ...changes.flatMap((change) => change.flags ?? [])])];
  const catchUp: Step[] = [{ before: onto, after: found, flags, joined: under.joined, carried: true }];
  if (lastLogged !== undefined && lastLogged !== onto)
    catchUp.unshift({ before: lastLogged, after: onto, flags: under.flags, carried: true });
  const { signatures, steps } = history.inFull?.() ?? history;
  const caughtUp = judgeByTrail({ signatures, steps: [...steps, ...catchUp] }, found, reaches, past);
  return caughtUp.state === 'suspect' ? undefined : { state: 'unreviewed', flags, catchUp };
}

function judgeByTrail(history: FileHistory, found: string | null, reaches: Reaches, past: FilePast): Judgement {
  const [only] = history.signatures;
  if (only?.digest === found && history.signatures.length === 1 && history.steps.length === 0)
    return { state: 'verified' };

  const { expected, passedOver } = new Runs(history, reaches, past);
  const accepted = acceptedAs(expected, found, past);
  const stands = accepted && !wasDiscardedInMerge(expected, found, past);
  // A run that a cache gave as one step tells all only if it counts whole, and leads to the file.
  if (history.inFull && (passedOver || !stands)) return judgeByTrail(history.inFull(), found, reaches, past);
  if (stands) return withAgentsFlags(accepted, expected, history, reaches);
  return {
    state: 'suspect',
    reason: accepted ? 'rolled-back' : reasonFor(history, expected, found, reaches, past),
    lastLogged: expected.whole.at(-1)?.version,
  };
}

function acceptedAs(expected: ExpectedVersions, found: string | null, past: FilePast): Judgement | undefined {
  const { signed, ends, whole, sides } = expected;
  const end = whole.findLast(({ version }) => version === found);
  const isSigned = signed.length === 0 ? found === null : signed.every(({ version }) => version === found);
  if (isSigned && (end || whole.length === 0)) return { state: 'verified' };
  if (end) return { state: 'unreviewed', flags: end.step?.flags };
  if (found === null || sides.length < 2 || past.combine(sides) !== found) return undefined;
  if (ends.length === 0) return { state: 'combined', joined: true };
  return { state: 'unreviewed', joined: true, flags: [...new Set(ends.flatMap(({ step }) => step?.flags ?? []))] };
}

/** An agent's key may sign a normal file, but only a member's signature clears the flags of the write that made it. */
function withAgentsFlags(
  judgement: Judgement,
  { signed, sides }: ExpectedVersions,
  history: FileHistory,
  reaches: Reaches,
): Judgement {
  const restsOn = judgement.joined ? sides : judgement.state === 'verified' ? signed : [];
  const flags = restsOn.flatMap(({ signature, version }) =>
    signature?.role === 'agent' ? unclearedFlags(history, version, reaches) : [],
  );
  if (!flags.some(isSeriousFlag)) return judgement;
  return { ...judgement, state: 'unreviewed', flags: [...new Set([...(judgement.flags ?? []), ...flags])] };
}

/** The flags of the last write that left a version, unless a member has signed that version, or any since. */
export function unclearedFlags(history: FileHistory, version: string | null, reaches: Reaches): string[] {
  const { signatures, steps } = history.inFull?.() ?? history;
  const { flags = [], segment: written } = steps.findLast(({ after }) => after === version) ?? {};
  const isCleared = signatures.some(
    ({ role, digest, segment }) =>
      role === 'member' && (digest === version || (!!written && reaches(segment, written))),
  );
  return isCleared ? [] : flags;
}

function reasonFor(
  { signatures, steps }: FileHistory,
  { signed, ends, whole }: ExpectedVersions,
  found: string | null,
  reaches: Reaches,
  past: FilePast,
): Reason {
  const rivals = signed.filter(({ segment }) => !segment || !past.isRecovered?.(segment));
  if (new Set(rivals.map(({ version }) => version)).size > 1 && whole.length === 0) return 'merged';
  if (found === null) return 'missing';
  const isSettled = ({ segment }: Step): boolean =>
    !!segment && signed.some((it) => reaches(it.segment ?? '', segment));
  const wasEarlier =
    signatures.some(({ digest }) => digest === found) ||
    steps.some((step) => step.after === found && (steps.at(-1)?.after !== found || isSettled(step)));
  if (wasEarlier) return 'rolled-back';
  return (signed[0]?.version ?? null) === null && ends.length === 0 ? 'new' : 'modified';
}
