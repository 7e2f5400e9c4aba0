/**
 * Logs what happens to tracked files. Each look hashes the disk, and logs the step from the last known
 * version to the present one. A step is credited to the calls that were open, once one of them is known
 * to have run; otherwise it is unattributed. Observers in any number of processes take turns.
 */
import { join } from 'node:path';
import type { FileClass } from '../memory/policy.ts';
import { readText } from '../store/files.ts';
import { Lock } from '../store/lock.ts';
import { changeObservations, type Observations, type OpenCall } from '../store/observations.ts';
import { appendKey } from './credentials.ts';
import { type LoggedStep, Turn } from './observer-turn.ts';
import { settingsInForce } from './settings.ts';
import type { Workspace } from './workspace.ts';
import type { Writer } from './writer.ts';

export interface Call {
  /** It becomes `call_id`. */
  id: string;
  operation: string;
  /** The files or folders that it may write, relative to the trail's folder. A shell command names none. */
  paths?: string[];
  actor?: string;
  agent?: string;
  session?: string;
  /** The caller logs the intent and the result itself. */
  quiet?: boolean;
}

const MOST_STASHES = 3;

/** Looks, so that nothing earlier is credited to the call, then opens it. If this throws, the call must not run. */
export function openCall(workspace: Workspace, call: Call): Promise<{ path: string; class: FileClass }[]> {
  return observing(workspace, async (turn) => {
    const unread = await turn.look(call.paths);
    const tracked = turn.tracked(call.paths ?? []);
    const { observations, policy } = turn;
    const stashes = call.paths ? [] : stashesNow(observations);
    const open: OpenCall = { ...call, openedAt: Date.now(), policy, unread, stashes };
    observations.calls = [...observations.calls.filter(({ id }) => id !== call.id), open];
    turn.release();
    if (tracked[0]) turn.announce(open, tracked[0].path);
    return tracked;
  });
}

/** Looks, and ends the call with its outcome. One that has gone into the `background` stays open. */
export function closeCall(
  workspace: Workspace,
  id: string,
  outcome: 'ok' | 'error' | 'background',
): Promise<LoggedStep[]> {
  return observing(workspace, async (turn) => {
    const { observations } = turn;
    const call = observations.calls.find((it) => it.id === id);
    if (!call) return [];
    for (const it of [call, ...observations.held.flatMap(({ calls }) => calls)]) if (it.id === id) it.ran = true;
    await turn.look(call.paths, call);
    const steps = turn.release();
    if (outcome !== 'background') turn.end(call, outcome);
    return steps;
  });
}

/** Runs `work` as a call. */
export async function duringCall<Value>(workspace: Workspace, call: Call, work: () => Value): Promise<Awaited<Value>> {
  await openCall(workspace, call);
  let outcome: 'ok' | 'error' = 'error';
  try {
    const value = await work();
    outcome = 'ok';
    return value;
  } finally {
    await closeCall(workspace.fresh(), call.id, outcome);
  }
}

export interface Observed {
  steps: LoggedStep[];
  /** Paths whose steps wait for an open call. */
  waiting: string[];
}

/** Looks at every tracked file, and drops the calls for which `over` holds: their turn has ended. */
export function observe(workspace: Workspace, over: (call: Call) => boolean = () => false): Promise<Observed> {
  return observing(workspace, async (turn) => {
    const { observations } = turn;
    const ended = observations.calls.filter(over);
    await turn.look(undefined);
    // One that never closed was refused or cut off. Its intent stays an orphan, and it is credited with nothing.
    observations.calls = observations.calls.filter((call) => call.ran || !ended.includes(call));
    const steps = turn.release();
    for (const call of ended) if (call.ran) turn.end(call, 'background');
    return { steps, waiting: observations.held.map(({ path }) => path) };
  });
}

async function observing<Value>(workspace: Workspace, work: (turn: Turn) => Promise<Value>): Promise<Value> {
  appendKey(workspace);
  const { stateFolder } = workspace.store();
  let writer: Writer | undefined;
  const value = await new Lock(join(stateFolder, 'observer.lock')).hold(() =>
    changeObservations(stateFolder, async (observations) => {
      const turn = new Turn(workspace, observations, await settingsInForce(workspace));
      const value = await work(turn);
      writer = await turn.write();
      return value;
    }),
  );
  await writer?.settle();
  return value;
}

/** Read without running git, which would slow every shell command down. */
function stashesNow({ git }: Observations): string[] {
  const log = git && readText(join(git.commonDir, 'logs/refs/stash'));
  return [...(log ?? '').matchAll(/^\w+ (\w+)/gm)].slice(-MOST_STASHES).map(([, commit = '']) => commit);
}
