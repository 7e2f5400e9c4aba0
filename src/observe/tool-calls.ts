/**
 * Logs what happens to tracked files. An observer hashes the disk, and logs the step from the last known
 * version to the present one. A step is credited to the calls that were open, once one of them is known
 * to have run; otherwise it is unattributed. Observers in any number of processes take turns.
 */

import { sha256 } from '#crypto';
import { settingsInForce } from '../check/settings-in-force.ts';
import { Lock } from '../disk/lock.ts';
import { pathIn } from '../disk/path-in.ts';
import { listedStashes } from '../git/activity.ts';
import { appendKey } from '../identity/credentials.ts';
import type { Workspace } from '../workspace/workspace.ts';
import type { Writer } from '../write/writer.ts';
import type { ObservedRead } from './observed-events.ts';
import { type LoggedStep, Observer, type TrackedName } from './open-calls.ts';
import type { SessionFacts } from './sessions.ts';
import { changeObservations, type OpenCall } from './state.ts';

export interface ObservedCall extends SessionFacts {
  /** It becomes `call_id`. */
  id: string;
  operation: string;
  /** The files or folders that it may write, relative to the trail's folder. A shell command names none. */
  paths?: string[];
  actor?: string;
  agent?: string;
  tenant?: string;
  /** For each path, the ids of the changes that it takes out. */
  undoes?: [path: string, events: string[]][];
  /** Its process holds the lock of each of its paths, so another such call of one of them has died. */
  exclusive?: boolean;
  /** The caller logs the intent and the result itself. */
  quiet?: boolean;
}

export type CallOutcome = 'ok' | 'error' | 'background' | 'refused';

const MOST_STASHES = 3;

export interface OpenOptions {
  /** The call's paths are files: if none is tracked, it is not opened. */
  onlyIfTracked?: boolean;
  /** For a call that names no paths, those that it is likely to write. They give it no claim. */
  likely?: readonly string[];
  /** The person will be asked about it, as they are if one of the `likely` is critical. */
  needsConsent?: boolean;
}

/**
 * Checks the files, so that nothing earlier is credited to the call, then opens it. It gives the tracked files that
 * the call names. If this throws, the call must not run.
 */
export function openCall(workspace: Workspace, call: ObservedCall, options: OpenOptions = {}): Promise<TrackedName[]> {
  return observing(workspace, async (observer) => {
    const { observations, policy } = observer;
    if (
      options.onlyIfTracked &&
      call.paths &&
      observer.tracked(call.paths).length === 0 &&
      !observations.files.hasLinks()
    )
      return [];
    appendKey(workspace);
    if (call.exclusive)
      observer.drop(({ exclusive, paths }) => !!exclusive && !!paths?.some((path) => call.paths?.includes(path)));
    const unread = await observer.holdChanges(call.paths);
    const tracked = observer.tracked(call.paths ?? options.likely ?? []);
    const [{ repository }, { git }] = [workspace, observations];
    const stashes =
      !call.paths && repository && git ? listedStashes(repository, git.commonDir).slice(0, MOST_STASHES) : [];
    const needsConsent = options.needsConsent || (!call.paths && tracked.some((file) => file.class === 'critical'));
    const open: OpenCall = { ...call, openedAt: Date.now(), policy, unread, stashes, needsConsent };
    observer.drop(({ id }) => id === call.id);
    observer.release();
    observations.calls.push(open);
    if (call.paths && tracked[0]) observer.announce(open, tracked[0].path);
    return tracked;
  });
}

/** Checks the files, and ends the call with its outcome. One that has gone into the `background` stays open. */
export function closeCall(workspace: Workspace, id: string, outcome: CallOutcome): Promise<LoggedStep[]> {
  return observing(workspace, async (observer) => {
    const { observations } = observer;
    const call = observations.calls.find((it) => it.id === id);
    if (!call) return [];
    if (outcome === 'refused') {
      observer.end(call, outcome);
      return observer.release();
    }
    const steps = await observer.confirm(call);
    if (outcome !== 'background') observer.end(call, outcome);
    return steps;
  });
}

/** Logs that a session has taken something in from outside. Its later writes are marked with the kind of source. */
export function noteRead(workspace: Workspace, read: ObservedRead): Promise<void> {
  return observing(workspace, async (observer) => observer.events.addRead(read));
}

/** Runs `work` as a call. */
export async function duringCall<Value>(
  workspace: Workspace,
  call: ObservedCall,
  work: () => Value,
  options?: OpenOptions,
): Promise<Awaited<Value>> {
  await openCall(workspace, call, options);
  let outcome: 'ok' | 'error' = 'error';
  try {
    const value = await work();
    outcome = 'ok';
    return value;
  } finally {
    await closeCall(workspace.fresh(), call.id, outcome);
  }
}

/**
 * For a process that a session's shell command has started, such as a git hook: logs what that command
 * has written so far. An agent runs its commands in turn, so any before its newest was refused or cut off.
 * Where several agents have one open, it is not known whose this is.
 */
export function catchUp(workspace: Workspace, session: string): Promise<void> {
  return observing(workspace, async (observer) => {
    const open = observer.observations.calls.filter((it) => it.session === session && !it.paths && !it.ran);
    const [call, ...others] = new Map(open.map((it) => [it.agent, it])).values();
    if (call && others.length === 0) await observer.confirm(call);
  });
}

export interface Observed {
  steps: LoggedStep[];
  /** Paths whose steps wait for an open call. */
  waiting: string[];
  /** The same for as long as every tracked file is at the same version, whoever logs the changes. */
  state: string;
}

/** Checks every tracked file, and drops the calls for which `over` holds: their agent has stopped. */
export function observe(workspace: Workspace, over: (call: ObservedCall) => boolean = () => false): Promise<Observed> {
  return observing(workspace, async (observer) => {
    const { observations } = observer;
    appendKey(workspace);
    // One that never closed was refused or cut off. Its intent stays an orphan, and it is credited with nothing.
    observer.drop((call) => over(call) && !call.ran);
    await observer.holdChanges(undefined);
    const steps = observer.release();
    for (const call of observations.calls.filter(over)) observer.end(call, 'background');
    const state = sha256(
      JSON.stringify(
        observations.files
          .near()
          .map(({ path, version }) => `${path}\0${version}`)
          .sort(),
      ),
    );
    return { steps, waiting: observations.held.map(({ path }) => path), state };
  });
}

async function observing<Value>(workspace: Workspace, work: (observer: Observer) => Promise<Value>): Promise<Value> {
  const { stateFolder } = workspace.store();
  let writer: Writer | undefined;
  const value = await new Lock(pathIn(stateFolder, 'observer.lock')).hold(() =>
    changeObservations(stateFolder, async (observations) => {
      const observer = new Observer(workspace, observations, await settingsInForce(workspace));
      const value = await work(observer);
      writer = await observer.events.append();
      return value;
    }),
  );
  await writer?.settle();
  return value;
}
