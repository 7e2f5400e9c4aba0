import { resolve } from 'node:path';
import type { HookAnswer, HookEvent, HookPayload } from '../host.ts';
import { type HookTable, readCommandHook } from '../payloads/command-hooks.ts';
import { textOf } from '../payloads/values.ts';

export const CURSOR: HookTable = {
  host: 'cursor',
  events: {
    sessionStart: 'session-start',
    beforeSubmitPrompt: 'prompt',
    preToolUse: 'call-start',
    postToolUse: 'call-end',
    postToolUseFailure: 'call-failed',
    stop: 'turn-end',
    sessionEnd: 'session-end',
  },
  tools: {
    named: {
      Write: ['write', 'file_path', 'path'],
      Delete: ['write', 'file_path', 'path'],
      Shell: ['shell', 'command'],
      Read: ['read', 'file_path', 'path'],
      WebFetch: ['web', 'url'],
      WebSearch: ['web', 'search_term', 'query'],
    },
    mcp: 'MCP:',
  },
};

export function read(payload: HookPayload): HookEvent | undefined {
  // The user's hooks are started in ~/.cursor, and a root on Windows is written `/c:/…`.
  const [first, ...others] = [payload.workspace_roots]
    .flat()
    .flatMap((root) => textOf(root)?.replace(/^\/(?=[a-z]:)/i, '') ?? []);
  const event = readCommandHook(CURSOR, { ...payload, session_id: payload.conversation_id }, first);
  event?.folders.push(...others.map((root) => resolve(root)));
  return event;
}

/** Under `failClosed`, a hook that prints nothing has failed. */
export function reply({ block, warning }: HookAnswer, { type }: HookEvent): object | undefined {
  if (type === 'prompt') return { continue: !block, user_message: block ?? warning?.person };
  if (block) return { permission: 'deny', user_message: block, agent_message: block };
  return { additional_context: warning?.model };
}
