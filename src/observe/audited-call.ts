/** An audited call is two events: its intent, on disk before it runs, and its result. */
import { AsyncLocalStorage } from 'node:async_hooks';
import { randomUUID } from 'node:crypto';
import fs from 'node:fs';
import { join } from 'node:path';
import { statOf } from '../disk/change-stamp.ts';
import { pathInside, realPath } from '../disk/disk-tree.ts';
import { foldersUpFrom } from '../disk/folders-up.ts';
import { ignoredPaths } from '../workspace/ignored-paths.ts';
import type { Workspace } from '../workspace/workspace.ts';
import { warn } from '../write/warn.ts';
import type { EventInput, Writer } from '../write/writer.ts';
import { withFileLocks } from './file-locks.ts';
import { closeCall, openCall } from './tool-calls.ts';

/** Who makes a call, and why. All of it enters the trail. */
export interface CallContext {
  actor?: string;
  agent?: string;
  tenant?: string;
  session?: string;
  purpose?: string;
}

export interface AuditedCall extends CallContext {
  operation: string;
  /** What it works on. It enters the trail. */
  path?: string;
  /** What makes the call: an SDK's name, or your own. */
  source?: string;
  payload?: unknown;
  /**
   * Files or folders that it may write, absolute or from the trail's folder. Tracked ones get their steps logged.
   * A folder that does not exist yet ends in `/`.
   */
  files?: readonly string[];
  /** For a call that creates things: their ids, from what it returned. That is then the result's payload. */
  created?: (returned: unknown) => string[];
}

/** `paths` are its `files` as the trail names them. */
type Started = AuditedCall & { id: string; paths: string[]; private?: boolean };

const contexts = new AsyncLocalStorage<CallContext>();

/** Audited calls made within `work`, however asynchronously, take this context over their own. Contexts nest. */
export function runWithContext<Value>(context: CallContext, work: () => Value): Value {
  return contexts.run(overlay(contexts.getStore() ?? {}, context), work);
}

/** Members that `over` leaves undefined stay as they are. */
export function overlay(under: CallContext, over: CallContext = {}): CallContext {
  return {
    actor: over.actor ?? under.actor,
    agent: over.agent ?? under.agent,
    tenant: over.tenant ?? under.tenant,
    session: over.session ?? under.session,
    purpose: over.purpose ?? under.purpose,
  };
}

/** Several calls stand for one batch, which `work` runs. Without their intents on disk it does not run. */
export async function audit<Value>(
  workspace: Workspace,
  writer: Writer,
  calls: readonly AuditedCall[],
  work: () => Value,
): Promise<Awaited<Value>> {
  const context = contexts.getStore();
  const started = calls.map((call): Started => {
    const paths = call.files?.flatMap((file) => workspace.pathOf(file) ?? []) ?? [];
    return { ...call, ...overlay(call, context), id: randomUUID(), paths };
  });
  for (const call of started) if (mayWriteIgnored(workspace, call)) call.private = true;
  const log = async (describe: (call: Started) => EventInput): Promise<void> => {
    await writer.refresh();
    await writer.appendAll(started.map((call) => writer.prepare(describe(call))));
  };

  await log((call) => eventOf('intent', call, call.payload));
  let value: Awaited<Value>;
  try {
    value = await observed(workspace, started, work);
  } catch (error) {
    await afterwards(() => log((call) => eventOf('result', call, error, 'error')));
    throw error;
  }
  await afterwards(() => log((call) => eventOf('result', call, call.created && value, 'ok', call.created?.(value))));
  return value;
}

function eventOf(kind: string, call: Started, payload: unknown, outcome?: string, ids?: string[]): EventInput {
  const { id, operation, path, tenant, purpose, source, actor, agent, session } = call;
  const data = { call_id: id, operation, path, tenant, purpose, source, outcome, ids };
  return { kind, actor, agent, session, payload, data, private: call.private };
}

async function observed<Value>(workspace: Workspace, calls: readonly Started[], work: () => Value): Promise<Value> {
  const naming = calls.filter(({ paths }) => paths.length > 0);
  if (naming.length === 0) return work();
  return withFileLocks(
    workspace,
    naming.flatMap(({ paths }) => paths),
    async (exclusive) => {
      const opened: string[] = [];
      let outcome: 'ok' | 'error' = 'error';
      try {
        for (const { id, operation, paths, actor, agent, session, tenant } of naming) {
          // The calls of one batch run together, and must not take each other for dead.
          const call = {
            id,
            operation,
            paths,
            actor,
            agent,
            session,
            tenant,
            exclusive: exclusive && naming.length === 1,
          };
          await openCall(workspace.fresh(), { ...call, quiet: true });
          opened.push(id);
        }
        const value = await work();
        outcome = 'ok';
        return value;
      } finally {
        for (const id of opened) await afterwards(() => closeCall(workspace.fresh(), id, outcome));
      }
    },
  );
}

/** The payload of a call that may write a file which git ignores is that file's content, and so must stay on this machine. */
function mayWriteIgnored(workspace: Workspace, { paths, payload, files = [] }: Started): boolean {
  if (paths.length === 0 || payload === undefined) return false;
  const { root } = workspace;
  // Links are resolved: git refuses a path through one, and the content is at its end.
  const real = paths.flatMap((path) => pathInside(root, realPath(join(root, path))) ?? []);
  // Which of a folder's files the call will write is not known yet, nor what will be at the end of a link to nothing.
  const isOpen = (path: string): boolean =>
    statOf(join(root, path))?.isDirectory() ?? foldersUpFrom(join(root, path)).some(leadsNowhere);
  if (real.length < paths.length || real.some(isOpen) || files.some((file) => /[\\/]$/.test(file))) return true;
  // What does not exist may become a folder, and a pattern such as `private/` matches only what is in one.
  const inside = real.flatMap((path) => (statOf(join(root, path)) ? [] : `${path}/file`));
  return ignoredPaths(workspace, [...real, ...inside]).size > 0;
}

function leadsNowhere(path: string): boolean {
  return !statOf(path) && !!statOf(path, fs.lstatSync);
}

/** Once a call has run, its caller must learn what it did. What could not be logged shows as an orphan or as drift. */
async function afterwards(log: () => Promise<unknown>): Promise<void> {
  try {
    await log();
  } catch (error) {
    warn('a call ran, and its result could not be logged', error);
  }
}
