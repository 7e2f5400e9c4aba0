/** What the local server and its page say to each other. */

import type { Coverage } from '../advice/coverage.ts';
import type { Words } from '../findings/finding.ts';
import type { Blame } from '../query/blame.ts';
import type { FileDiff } from '../query/diff.ts';
import type { LoggedEvent } from '../query/event-log.ts';
import type { SessionStory } from '../query/session.ts';
import type { Layers } from '../report/layers.ts';
import type { Report } from '../report/report.ts';
import type { PublishedSkill } from '../skills/published.ts';
import type { RelatedTrail } from '../workspace/related-trails.ts';
import type { GraphRow } from './graph-layout.ts';

/** The stream is never silent for longer than this, unless the server is busy or gone. */
export const HEARTBEAT_MS = 1000;

export interface Snapshot {
  report: Report;
  layers: Layers;
  graph: GraphRow[];
  /** The trail's folder, and its last name. */
  root: string;
  folder: string;
  related: RelatedTrail[];
  branch?: string;
  /** The same for two verifications that found the same, of the same files. */
  digest: string;
  /** The same for as long as the tracked files and their states are. */
  filesDigest: string;
  checkedAt: string;
}

/** One line of `/api/live`. After `checking`, what came before it no longer holds. */
export type Notice =
  { type: 'heartbeat' | 'checking' } | { type: 'snapshot'; snapshot: Snapshot } | { type: 'failure'; failure: Words };

export interface EventRow extends Pick<LoggedEvent, 'id' | 'status' | 'at' | 'kind' | 'actor' | 'agent' | 'session'> {
  path?: string;
  what: string;
  who: string;
  /** Those that `who` names, in its order. */
  sessions: string[];
}

export interface EventPage {
  /** Newest first. */
  events: EventRow[];
  more: boolean;
}

export const MOST_EVENTS = 1000;

/** Counts of events in equal steps of the time that they claim. */
export interface Activity {
  start: number;
  step: number;
  bars: { attested: number; pending: number; other: number }[];
}

export interface SessionAnswer {
  story: SessionStory;
  /** Why the story may be incomplete. */
  doubts: string[];
  /** The trail from which a command reaches all that the story is about. */
  root: string;
}

/** The answers to `GET /api/<name>`. */
export interface Answers {
  'memory-integrity': Report;
  events: EventPage;
  activity: Activity;
  history: EventPage;
  diff: { diff?: FileDiff };
  blame: Blame;
  session: SessionAnswer;
  coverage: Coverage;
  publishers: { skills: Pick<PublishedSkill, 'folder' | 'text' | 'tone'>[] };
}
