import { isAbsolute, join, resolve } from 'node:path';
import type { CallOutcome } from '../../observe/tool-calls.ts';
import type { HookAnswer, HookEvent, ToolCall } from '../host.ts';
import { expandHome, nameOf, patchedPaths, recordOf, textOf, userHome } from '../payload.ts';

export const TOOLS: readonly string[] = ['memory', 'skill_manage', 'write_file', 'patch', 'terminal', 'execute_code'];

export function hermesHome(env: NodeJS.ProcessEnv): string {
  return resolve(expandHome(env.HERMES_HOME?.trim() || '~/.hermes', userHome(env)));
}

export function read(payload: Record<string, unknown>, named: string[], env: NodeJS.ProcessEnv): HookEvent | undefined {
  // Hermes sets the variable for the profile that is running, whose config may be a copy of another's.
  const home = env.HERMES_HOME?.trim() ? hermesHome(env) : (named[0] ?? hermesHome(env));
  const extra = recordOf(payload.extra);
  const profile = nameOf(payload.profile) ?? 'default';
  const context = {
    agent: profile === 'default' ? 'hermes' : `hermes/${profile}`,
    session: nameOf(payload.session_id),
    folders: [home, resolve(textOf(payload.cwd) ?? home)],
  };
  const call = toolCall(payload, home, env);

  switch (payload.hook_event_name) {
    case 'pre_llm_call':
      return extra.is_first_turn === true ? { ...context, type: 'verify' } : undefined;
    case 'pre_tool_call':
      return call && { ...context, type: 'call-start', call };
    case 'post_tool_call':
      return call && { ...context, type: 'call-end', call, outcome: outcomeOf(payload) };
    // Despite its name, it ends each turn.
    case 'on_session_end':
      return { ...context, type: 'turn-end' };
    case 'on_session_finalize':
      return { ...context, type: 'session-end' };
    default:
      return undefined;
  }
}

function toolCall(payload: Record<string, unknown>, home: string, env: NodeJS.ProcessEnv): ToolCall | undefined {
  const tool = textOf(payload.tool_name) ?? '';
  if (!TOOLS.includes(tool)) return undefined;
  const input = recordOf(payload.tool_input);
  const id = nameOf(recordOf(payload.extra).tool_call_id) ?? `${nameOf(payload.session_id)}/${tool}`;
  if (tool === 'memory' || tool === 'skill_manage') {
    // The model chooses the action, so only what looks like one goes into the trail.
    const action = /^[a-z_]{1,16}$/.exec(textOf(input.action) ?? '')?.[0] ?? 'batch';
    const operation = `${tool}.${action}`;
    if (tool === 'skill_manage') return { id, operation, paths: [join(home, 'skills')], inFolders: true };
    const names =
      input.target === 'user' ? ['USER.md'] : ['MEMORY.md', ...(input.target === 'memory' ? [] : ['USER.md'])];
    return { id, operation, paths: names.map((name) => join(home, 'memories', name)) };
  }
  const path = textOf(input.path);
  const files = (patchedPaths(input.patch) ?? (path ? [path] : undefined))?.map((it) => expandHome(it, userHome(env)));
  // A relative path starts from the terminal's folder, which the payload does not have.
  const paths = files?.every((it) => isAbsolute(it)) ? files.map((it) => resolve(it)) : undefined;
  return { id, operation: tool, paths, command: textOf(input.command) ?? textOf(input.code) };
}

function outcomeOf(payload: Record<string, unknown>): CallOutcome {
  const { status = 'ok' } = recordOf(payload.extra);
  if (status !== 'ok') return status === 'blocked' ? 'refused' : 'error';
  return recordOf(payload.tool_input).background === true ? 'background' : 'ok';
}

/** A shell hook cannot make Hermes ask, so what only the person may do is blocked. */
export function reply({ consent, warning }: HookAnswer): object | undefined {
  if (warning?.model) return { context: warning.model };
  if (consent?.about !== 'command') return undefined;
  return { action: 'block', message: `${consent.reason}. Ask them to run it.` };
}
