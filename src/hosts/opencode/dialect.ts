/** The payloads are `{hook, input, output, directory, parent}`, as hooks/opencode/plugin.js passes them on. */

import type { HookAnswer, HookEvent, HookPayload } from '../host.ts';
import { type HookTable, readCommandHook } from '../payloads/command-hooks.ts';
import { nameOf, recordOf } from '../payloads/values.ts';

const OPENCODE: HookTable = {
  host: 'opencode',
  events: {
    'chat.message': 'prompt',
    'tool.execute.before': 'call-start',
    'tool.execute.after': 'call-end',
    'session.idle': 'turn-end',
    dispose: 'session-end',
  },
  tools: {
    named: {
      write: ['write', 'filePath'],
      edit: ['write', 'filePath'],
      multiedit: ['write', 'filePath'],
      apply_patch: ['patch', 'patchText'],
      bash: ['shell', 'command'],
      read: ['read', 'filePath'],
      skill: ['skill', 'name'],
      webfetch: ['web', 'url'],
      websearch: ['web', 'query'],
    },
    // `<server>_<tool>`
    mcp: '(?!plan_).+_',
  },
  outcome: (payload) => (recordOf(payload.tool_response).exit ? 'error' : 'ok'),
};

export function read(payload: HookPayload): HookEvent | undefined {
  const [input, output] = [recordOf(payload.input), recordOf(payload.output)];
  const event = readCommandHook(OPENCODE, {
    hook_event_name: payload.hook === 'event' ? input.type : payload.hook,
    session_id: input.sessionID ?? recordOf(input.properties).sessionID,
    cwd: payload.directory,
    tool_name: input.tool,
    tool_use_id: input.callID,
    tool_input: input.args ?? output.args,
    tool_response: output.metadata,
  });
  return event && { ...event, parent: nameOf(payload.parent) };
}

/** The plugin throws the reason for a block, which it gets with exit code 2. */
export function reply({ block, warning }: HookAnswer): object | undefined {
  return block ? undefined : warning;
}
