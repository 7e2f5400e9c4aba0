/** Finds the uncommitted work that git has stashed or thrown away, so that a file can be judged without it. */

import { type FileHistory, liveSignatures, type Reaches } from '../history.ts';
import type { UncommittedWork, WorkEntry } from './work.ts';
import { isBlobOf, isCommitted, saysStashed, uncommittedEntries, versionLeftBy } from './work.ts';

export interface SetAside {
  /** The history without that work. */
  rest: FileHistory;
  setAside: 'stashed' | 'discarded';
  /** Set if the file is not as in HEAD, but as an older stash left it. */
  popped?: true;
}

/** `lastLogged` is where the file's logged writes end. A signature is left out only if a stash holds its work. */
export function setAsideWork(
  history: FileHistory,
  found: string | null,
  lastLogged: string | null | undefined,
  work: UncommittedWork,
  reaches: Reaches,
): SetAside | undefined {
  const entries = uncommittedEntries(history, work, reaches);
  if (entries.length === 0) return undefined;
  const popped = afterPoppedStash(entries, found);
  if (!popped && !isAsInHead(history, found, work)) return undefined;

  const later = new Set(popped ?? entries);
  const signed = liveSignatures(history.signatures).filter((signature) => later.has(signature));
  const left = lastLogged === undefined ? signed.map(({ digest }) => digest) : [lastLogged];
  const isStashed = work.inStashes().some((blob) => left.some((version) => isBlobOf(history, blob, version)));
  const signatures = isStashed ? history.signatures.filter((it) => !later.has(it)) : history.signatures;
  const steps = (history.inFull?.() ?? history).steps.filter((it) => !later.has(it));
  return { rest: { signatures, steps }, setAside: isStashed ? 'stashed' : 'discarded', popped: popped && true };
}

function isAsInHead(history: FileHistory, found: string | null, work: UncommittedWork): boolean {
  // With no writes and one committed signature, only that version can pass, so git need not be asked about another.
  const [committed, other] = liveSignatures(history.signatures.filter((it) => isCommitted(work, it)));
  if (history.steps.length === 0 && !other && (committed?.digest ?? null) !== found) return false;
  return isBlobOf(history, work.inHead(), found);
}

/**
 * The work that came after this version, if that work says that it began with the version in a stash.
 * A popped stash leaves no trace in git. Without that word, any older version could be put back as one.
 */
function afterPoppedStash(entries: readonly WorkEntry[], found: string | null): WorkEntry[] | undefined {
  const last = entries.findLastIndex((entry) => versionLeftBy(entry) === found);
  if (last < 0) return undefined;
  const later = entries.slice(last + 1);
  return saysStashed(later, found) ? later : undefined;
}
