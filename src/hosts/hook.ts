/** What a hook does, whichever host called it. */

import { resolve } from 'node:path';
import { MnemaError } from '../base/errors.ts';
import { pathInside, realPath } from '../disk/disk-tree.ts';
import type { ObservedCall } from '../observe/tool-calls.ts';
import { closeCall, observe, openCall } from '../observe/tool-calls.ts';
import { Workspace, type WorkspaceOptions } from '../workspace/workspace.ts';
import type { HookAnswer, HookEvent, ToolCall } from './host.ts';
import { ownersCommand, writtenWords } from './shell-command.ts';
import { pathsByTrail, trailsOf } from './trails.ts';

/** The trails that an event concerns, each with its names for the paths that the call may write. */
type Targets = Map<string, string[] | undefined>;

export async function handleHook(event: HookEvent, options: WorkspaceOptions): Promise<HookAnswer> {
  const paths = 'call' in event ? event.call.paths : undefined;
  const targets: Targets = paths
    ? pathsByTrail(paths, () => trailsOf(event.folders))
    : new Map(trailsOf(event.folders).map((root) => [root, undefined]));
  const inEach = (work: Work): Promise<void> => inEachTrail(event, targets, options, work);
  const { agent, session } = event;

  switch (event.type) {
    case 'call-start':
      return startCall(event.call, event, inEach);
    case 'call-end':
      await inEach((workspace) => closeCall(workspace, event.call.id, event.outcome));
      return {};
    case 'turn-end':
      await inEach((workspace) => observe(workspace, (call) => call.session === session && call.agent === agent));
      return {};
    case 'session-end':
      await inEach((workspace) => endSession(workspace, (call) => call.session === session));
      return {};
    case 'verify':
      return { warning: await (await import('./warning.ts')).verifyMemory(event.folders, options) };
  }
}

type Work = (workspace: Workspace, paths: string[] | undefined) => Promise<unknown>;

/** A failure in one trail does not keep the others from their turn. */
async function inEachTrail(event: HookEvent, targets: Targets, options: WorkspaceOptions, work: Work): Promise<void> {
  const failures: unknown[] = [];
  for (const [root, paths] of targets) {
    await work(new Workspace(root, options), paths).catch((error: unknown) => {
      // The agent's shell may wander into a stranger's clone, whose trail this machine cannot write.
      const strangers = !paths && error instanceof MnemaError && root !== trailsOf(event.folders.slice(0, 1))[0];
      if (!strangers || error.code !== 'no-secret') failures.push(error);
    });
  }
  if (failures.length > 0) throw failures[0];
}

async function startCall(
  { id, operation, inFolders, command, cwd }: ToolCall,
  { agent, session }: HookEvent,
  inEach: (work: Work) => Promise<void>,
): Promise<HookAnswer> {
  const targets = !command || !cwd ? [] : writtenWords(command).map((word) => resolve(realPath(cwd), word));
  const owners = command && ownersCommand(command);
  const critical: string[] = [];
  await inEach(async (workspace, paths) => {
    const likely = targets.flatMap((target) => pathInside(workspace.root, target) ?? []);
    const call = { id, operation, paths, agent, session };
    const tracked = await openCall(workspace, call, { onlyIfTracked: !inFolders, likely, gated: !!owners });
    critical.push(...tracked.filter((file) => file.class === 'critical').map(({ path }) => path));
  });
  if (owners) {
    const reason = `mnema: this command runs mnema with "${owners}", which acts in the name of the person who owns the memory`;
    return { consent: { about: 'command', reason } };
  }
  if (critical.length === 0) return {};
  const reason = `mnema: this writes ${critical.join(', ')}, which agents read as instructions`;
  return { consent: { about: 'file', reason } };
}

async function endSession(workspace: Workspace, over: (call: ObservedCall) => boolean): Promise<void> {
  await observe(workspace, over);
  await (await import('../write/seal.ts')).sealJournal(workspace);
}
