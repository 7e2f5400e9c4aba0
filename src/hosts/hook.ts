/** What a hook does, whichever host called it. */

import { isAbsolute } from 'node:path';
import { MnemaError, messageOf } from '../base/errors.ts';
import { settingsInForce } from '../check/settings-in-force.ts';
import { pathInside } from '../disk/disk-tree.ts';
import type { TrackedName } from '../observe/open-calls.ts';
import { closeCall, noteRead, type ObservedCall, observe, openCall } from '../observe/tool-calls.ts';
import { homeOf } from '../workspace/find-trail.ts';
import type { RelatedTrail } from '../workspace/related-trails.ts';
import { Workspace, type WorkspaceOptions } from '../workspace/workspace.ts';
import { Consent } from './consent.ts';
import { mayLoadInstructions } from './guard/mid-turn.ts';
import { isStopped, scratchCopies } from './guard/state.ts';
import type { HookAnswer, HookEvent, Host, Intake, ToolCall } from './host.ts';
import { hostNamed } from './hosts.ts';
import { installationIn, installationsOf, runsEverywhere } from './install/receipts.ts';
import { hasTrail, pathsByTrail, sessionTrails } from './trails.ts';

/** One call of a hook. */
export interface HookRun {
  /** The host that runs the session, and the one that the hook was installed for. */
  host: Host;
  installedFor: Host;
  event: HookEvent;
  trails: RelatedTrail[];
  home: string;
  options: WorkspaceOptions;
}

export async function handleHook(installedFor: Host, event: HookEvent, options: WorkspaceOptions): Promise<HookAnswer> {
  const host = event.ranBy ? hostNamed(event.ranBy) : installedFor;
  const home = homeOf(options);
  // A host that runs both its own hooks and another's must not log a call twice.
  if (event.ranBy && 'call' in event && installationsOf(home, host.name).length > 0) return {};
  const run = { host, installedFor, event, trails: sessionTrails(event, options), home, options };
  const ofThisAgent = (call: ObservedCall): boolean => call.session === event.session && call.agent === event.agent;

  switch (event.type) {
    case 'call-start':
      return startCall(run, event.call);
    case 'call-end':
      if (event.outcome === 'ok' && !event.call.command && !event.call.reads) await noteIntake(run, event.call.intake);
      await inEachTrail(run, event.call.paths, (workspace) => closeCall(workspace, event.call.id, event.outcome));
      return {};
    case 'turn-end':
      await inEachTrail(run, undefined, (workspace) => observe(workspace, ofThisAgent));
      return {};
    case 'session-end':
      await inEachTrail(run, undefined, async (workspace) => {
        await observe(workspace, (call) => call.session === event.session);
        await (await import('../write/seal.ts')).sealJournal(workspace);
      });
      return {};
    case 'prompt': {
      // A prompt may follow an interrupted turn, which has no closing hook.
      const { finished } = event;
      return guard(run, (workspace) =>
        finished ? closeCall(workspace, finished, 'ok') : observe(workspace, ofThisAgent),
      );
    }
    case 'load': {
      const answer = await guard(run);
      // A failure here would block, and the skill has passed its check.
      if (!answer.block) await failureOf(noteIntake(run, event.intake));
      return answer;
    }
    default:
      return guard(run);
  }
}

type TrailWork = (workspace: Workspace, paths: string[] | undefined) => Promise<unknown>;

/** Logs what has changed since the last hook, then checks. The check runs even if the logging fails. */
async function guard(run: HookRun, log: TrailWork = (workspace) => observe(workspace)): Promise<HookAnswer> {
  const unlogged = await failureOf(inEachTrail(run, undefined, log));
  return (await import('./guard/session.ts')).guardSession(run, unlogged);
}

/** Why logging failed. A missing secret is told when a call is made. */
function failureOf(logging: Promise<void>): Promise<string | undefined> {
  return logging.then(
    () => undefined,
    (error: unknown) => (lacksSecret(error) ? undefined : messageOf(error)),
  );
}

async function startCall(run: HookRun, call: ToolCall): Promise<HookAnswer> {
  const { host, event, home } = run;
  if ((host.promptsGoThrough && isStopped(home, event.session)) || mayLoadInstructions(call, event)) {
    const { block } = await guard(run);
    if (block) return { block };
  }
  const { id, operation, inFolders } = call;
  const { agent, session, parent, transcript } = event;
  const consent = new Consent(run, call);
  await inEachTrail(run, call.paths, async (workspace, paths) => {
    const likely = consent.targets.flatMap((target) => pathInside(workspace.root, target) ?? []);
    const opened = { id, operation, paths, agent, session, parent, transcript };
    const options = { onlyIfTracked: !inFolders, likely, needsConsent: consent.isNeeded };
    try {
      consent.add(workspace, await openCall(workspace, opened, options));
    } catch (error) {
      // A call that goes ahead unlogged needs consent all the same.
      if (lacksSecret(error)) consent.add(workspace, await trackedAmong(workspace, paths ?? likely));
      throw error;
    }
  });
  const answer = await consent.answer();
  if (answer.block) await inEachTrail(run, call.paths, (workspace) => closeCall(workspace, id, 'refused'));
  // A shell command can write what it fetches, and a read has no closing hook.
  else if (call.command || call.reads) await noteIntake(run, call.intake);
  return answer;
}

async function trackedAmong(workspace: Workspace, paths: readonly string[]): Promise<TrackedName[]> {
  const { policy } = await settingsInForce(workspace);
  return paths.flatMap((path) => {
    const fileClass = isAbsolute(path) ? undefined : policy.classOf(path);
    return fileClass ? [{ path, class: fileClass }] : [];
  });
}

async function noteIntake(run: HookRun, intake: readonly Intake[] = []): Promise<void> {
  const { session, parent, agent, transcript } = run.event;
  if (session === undefined) return;
  for (const read of intake)
    await inEachTrail(run, undefined, (workspace) =>
      noteRead(workspace, { session, parent, agent, transcript, ...read }),
    );
}

/** Works on the trails that hold these paths, or with none on all of the session's. A failure in one does not stop the others. */
async function inEachTrail(run: HookRun, paths: string[] | undefined, work: TrailWork): Promise<void> {
  const targets: Map<string, string[] | undefined> = paths
    ? pathsByTrail(paths, run.trails)
    : new Map(run.trails.filter(({ root }) => hasTrail(root)).map(({ root }) => [root, undefined]));
  const isScratch = scratchCopies(run.home);
  const failures: unknown[] = [];
  for (const [root, names] of targets) {
    if (isScratch(root)) continue;
    const workspace = new Workspace(root, run.options);
    await work(workspace, names).catch((error: unknown) => {
      if (!lacksSecret(error) || mustLog(run, workspace, names !== undefined)) failures.push(error);
    });
  }
  if (failures.length > 0) throw failures[0];
}

function lacksSecret(error: unknown): boolean {
  return error instanceof MnemaError && error.code === 'no-secret';
}

/** Whether a missing secret is a fault. It is none for a contributor, nor in a stranger's clone that a session comes into. */
function mustLog({ installedFor: host, trails, home }: HookRun, workspace: Workspace, isNamed: boolean): boolean {
  const installation = installationIn(workspace, host.name);
  if (installation) return !installation.unlogged;
  return !runsEverywhere(home, host) && (isNamed || workspace.root === trails[0]?.root);
}
