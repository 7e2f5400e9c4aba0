/** An audited call is two events: its intent, on disk before it runs, and its result. */
import { AsyncLocalStorage } from 'node:async_hooks';
import { randomUUID } from 'node:crypto';
import { messageOf } from '../base/errors.ts';
import type { Workspace } from '../workspace/workspace.ts';
import type { EventInput, Writer } from '../write/writer.ts';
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
  /** Files or folders that it may write, absolute or from the trail's folder. Tracked ones get their steps logged. */
  files?: readonly string[];
  /** For a call that creates things: their ids, from what it returned. That is then the result's payload. */
  created?: (returned: unknown) => string[];
}

type Started = AuditedCall & { id: string };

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
  const started = calls.map((call): Started => ({ ...call, ...overlay(call, context), id: randomUUID() }));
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
  return { kind, actor, agent, session, payload, data };
}

async function observed<Value>(workspace: Workspace, calls: readonly Started[], work: () => Value): Promise<Value> {
  const opened: string[] = [];
  let outcome: 'ok' | 'error' = 'error';
  try {
    for (const { id, operation, files = [], actor, agent, session } of calls) {
      const paths = files.flatMap((file) => workspace.pathOf(file) ?? []);
      if (paths.length === 0) continue;
      await openCall(workspace.fresh(), { id, operation, paths, actor, agent, session, quiet: true });
      opened.push(id);
    }
    const value = await work();
    outcome = 'ok';
    return value;
  } finally {
    for (const id of opened) await afterwards(() => closeCall(workspace.fresh(), id, outcome));
  }
}

/** Once a call has run, its caller must learn what it did. What could not be logged shows as an orphan or as drift. */
async function afterwards(log: () => Promise<unknown>): Promise<void> {
  try {
    await log();
  } catch (error) {
    warn('a call ran, and its result could not be logged', error);
  }
}

export function warn(problem: string, cause: unknown): void {
  process.emitWarning(`${problem}: ${messageOf(cause)}`, 'MnemaWarning');
}
