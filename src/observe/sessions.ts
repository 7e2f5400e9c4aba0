/** What an observer remembers of agents' sessions: what each has read, and which session started it. */
import { SOURCE_KINDS, type SourceKind } from '../chain/write-details.ts';
import type { Observations, SessionNotes } from './state.ts';

/** What a host says of the session in which a call is made. */
export interface SessionFacts {
  session?: string;
  /** The session that started this one. */
  parent?: string;
  /** The path of its transcript. It stays in the machine's home. */
  transcript?: string;
}

/** Every hook reads them all. Of an older session that is resumed, the `read` events still tell. */
const MOST_SESSIONS = 100;

/** Notes what is new of a session. It gives the transcript's path the first time, for the event at hand to keep. */
export function noteSession(
  observations: Observations,
  { session, parent, transcript }: SessionFacts,
  source?: SourceKind,
): string | undefined {
  if (session === undefined || (parent ?? transcript ?? source) === undefined) return undefined;
  const { sessions = [] } = observations;
  const notes: SessionNotes = sessions.find(({ id }) => id === session) ?? { id: session, sources: [] };
  observations.sessions = [...sessions.filter((it) => it !== notes), notes].slice(-MOST_SESSIONS);
  notes.parent ??= parent;
  if (source && !notes.sources.includes(source)) notes.sources.push(source);
  if (notes.located || transcript === undefined) return undefined;
  notes.located = true;
  return transcript;
}

/** The kinds of source that the sessions of these calls, or their parents, have read so far. */
export function sourcesOf({ sessions = [] }: Observations, calls: readonly SessionFacts[]): SourceKind[] {
  const ids = new Set(calls.flatMap(({ session, parent }) => [session, parent]));
  const read = new Set<SourceKind>();
  for (const id of ids) {
    const notes = sessions.find((it) => it.id === id);
    ids.add(notes?.parent);
    for (const source of notes?.sources ?? []) read.add(source);
  }
  return SOURCE_KINDS.filter((kind) => read.has(kind));
}
