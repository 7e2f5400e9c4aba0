/** Follows a working folder's events as they come, across seals and other processes. */
import fs from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { ARCHIVES, ATTEST, AUDIT, KEYS } from '../base/layout.ts';
import { ifPresent } from '../disk/atomic-file.ts';
import { type Finding, findingId } from '../findings/finding.ts';
import type { ProjectStore } from '../home/project-store.ts';
import type { Workspace } from '../workspace/workspace.ts';
import { Cursor } from './cursor.ts';
import { EventLog, type LoggedEvent } from './event-log.ts';
import type { EventFilter } from './filter.ts';

export interface FollowOptions {
  filter?: EventFilter;
  /** How many of the events that are there already come first. */
  last?: number;
  signal?: AbortSignal;
}

export interface Update {
  /** Oldest first. Each event comes once, with the status that it had then. */
  events: LoggedEvent[];
  /** The segments that have come since the last update. */
  segments: string[];
  /** All that is known to be wrong now. */
  findings: Finding[];
}

/** A poll takes a few `stat` calls, and works on file systems that send no notice of a change. */
const PAUSE_MS = 200;

/** The first update comes at once, also if it has no events. It ends when `signal` is aborted. */
export async function* follow(workspace: Workspace, options: FollowOptions = {}): AsyncGenerator<Update> {
  const { filter = {}, last = 0, signal } = options;
  let log = await EventLog.open(workspace);
  const { store } = log.loaded;
  const cursor = new Cursor();
  for (const run of log.runs) cursor.pass(run);
  const events: LoggedEvent[] = [];
  for (const event of last > 0 ? log.events(filter) : []) if (events.push(event) === last) break;
  yield { events: events.reverse(), segments: [], findings: log.findings };

  const told = ({ loaded }: EventLog): string => loaded.findings.map(findingId).join();
  let [seenStamp, suspected] = ['', told(log)];
  while (await sleep(PAUSE_MS, true, { signal }).catch(() => false)) {
    const stamp = stampOf(workspace, store);
    if (stamp === seenStamp) continue;
    const before = told(log);
    const next = await EventLog.open(workspace);
    // Git brings a segment and its attestation one after the other, so a finding has to be there twice.
    const settled = told(next) === '' || told(next) === suspected;
    suspected = told(next);
    if (!settled) continue;
    [log, seenStamp] = [next, stamp];
    if (told(log) !== before) yield { events: [], segments: [], findings: log.findings };
    for (const run of log.open({}, 'oldest-first', cursor.unread(log.runs))) {
      const fresh = [...cursor.take(log, run, filter)];
      yield { events: fresh, segments: run.journal ? [] : [run.name], findings: log.findings };
    }
  }
}

/** Changes whenever there may be something new to read. */
function stampOf({ root }: Workspace, { journal, local }: ProjectStore): string {
  const paths = [
    ...[KEYS, AUDIT, ATTEST, ARCHIVES].map((path) => join(root, path)),
    ...journal.batches().map(({ path }) => path),
  ];
  const stats = paths.map((path) => ifPresent(() => fs.statSync(path)));
  return [...paths, ...stats.map((it) => `${it?.size}:${it?.ctimeMs}`), local.segments.names().length].join();
}
