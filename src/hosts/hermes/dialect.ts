import { isAbsolute, join, resolve } from 'node:path';
import type { CallOutcome } from '../../observe/tool-calls.ts';
import { userHome } from '../../workspace/related-trails.ts';
import type { HookAnswer, HookContext, HookEvent, HookPayload, ToolCall } from '../host.ts';
import { type HostTools, toolCall } from '../payloads/tools.ts';
import { expandHome, nameOf, patchedPaths, recordOf, textOf } from '../payloads/values.ts';

export const HERMES_TOOLS: HostTools = {
  named: {
    memory: ['write'],
    skill_manage: ['write'],
    write_file: ['write'],
    patch: ['write'],
    terminal: ['shell', 'command'],
    execute_code: ['shell', 'code'],
    read_file: ['read', 'path'],
    skill_view: ['skill', 'name'],
    web_search: ['web', 'query'],
    web_extract: ['web', 'urls'],
    browser_navigate: ['web', 'url'],
  },
  mcp: 'mcp_',
};

/** Stands for any tool that neither writes nor loads anything. It is not logged, but the guard can stop it. */
const OTHER_CALL: ToolCall = { id: 'other', operation: 'other', paths: [] };

export function hermesHome(env: NodeJS.ProcessEnv, platform: string = process.platform): string {
  const usual = platform === 'win32' ? join(env.LOCALAPPDATA || '~/AppData/Local', 'hermes') : '~/.hermes';
  return resolve(expandHome(env.HERMES_HOME?.trim() || usual, userHome(env)));
}

/** `named` is its home, and then the other folders in which it keeps skills. */
export function read(payload: HookPayload, named: string[], env: NodeJS.ProcessEnv): HookEvent | undefined {
  // Hermes sets the variable for the profile that is running, whose config may be a copy of another's.
  const home = env.HERMES_HOME?.trim() ? hermesHome(env) : (named[0] ?? hermesHome(env));
  const profile = nameOf(payload.profile) ?? 'default';
  const context: HookContext = {
    agent: profile === 'default' ? 'hermes' : `hermes/${profile}`,
    session: nameOf(payload.session_id),
    folders: [home, resolve(textOf(payload.cwd) ?? home)],
    memory: named.slice(1),
  };
  const call = hermesCall(payload, context, env);

  switch (payload.hook_event_name) {
    case 'pre_llm_call':
      return { ...context, type: recordOf(payload.extra).is_first_turn === true ? 'session-start' : 'prompt' };
    case 'pre_tool_call':
      return { ...context, type: 'call-start', call: call ?? OTHER_CALL };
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

function hermesCall(
  payload: HookPayload,
  { session, folders: [home, cwd = home], memory = [] }: HookContext,
  env: NodeJS.ProcessEnv,
): ToolCall | undefined {
  const input = recordOf(payload.tool_input);
  const id = recordOf(payload.extra).tool_call_id;
  const call = toolCall(HERMES_TOOLS, { name: payload.tool_name, input, id, session, cwd });
  // The model chooses the action, so only what looks like one goes into the trail.
  const operation = `${call?.operation}.${/^[a-z_]{1,16}$/.exec(textOf(input.action) ?? '')?.[0] ?? 'batch'}`;
  switch (call?.operation) {
    case 'skill_manage':
      return { ...call, operation, paths: [join(home, 'skills'), ...memory], inFolders: true };
    case 'memory': {
      const names =
        input.target === 'user' ? ['USER.md'] : ['MEMORY.md', ...(input.target === 'memory' ? [] : ['USER.md'])];
      return { ...call, operation, paths: names.map((name) => join(home, 'memories', name)) };
    }
    case 'write_file':
    case 'patch': {
      const path = textOf(input.path);
      const files = (patchedPaths(input.patch) ?? (path ? [path] : undefined))?.map((it) =>
        expandHome(it, userHome(env)),
      );
      // A relative path starts from the terminal's folder, which the payload does not have.
      return { ...call, paths: files?.every((it) => isAbsolute(it)) ? files.map((it) => resolve(it)) : undefined };
    }
    default:
      return call;
  }
}

function outcomeOf(payload: HookPayload): CallOutcome {
  const { status = 'ok' } = recordOf(payload.extra);
  if (status !== 'ok') return status === 'blocked' ? 'refused' : 'error';
  return recordOf(payload.tool_input).background === true ? 'background' : 'ok';
}

/** Only a tool call can be blocked. Of a block at a prompt the model is told, so that it tells the person. */
export function reply({ block, warning }: HookAnswer, { type }: HookEvent): object | undefined {
  if (block && type === 'call-start') return { action: 'block', message: block };
  const context = [warning?.model, block].filter(Boolean).join('\n');
  return context ? { context } : undefined;
}
