import type { HookEvent, HookPayload } from '../host.ts';
import { type HookTable, readCommandHook } from '../payloads/command-hooks.ts';
import { recordOf } from '../payloads/values.ts';

export { reply } from '../payloads/command-hooks.ts';

export const GEMINI: HookTable = {
  host: 'gemini',
  events: {
    SessionStart: 'session-start',
    BeforeAgent: 'prompt',
    BeforeTool: 'call-start',
    AfterTool: 'call-end',
    AfterAgent: 'turn-end',
    SessionEnd: 'session-end',
  },
  tools: {
    named: {
      write_file: ['write', 'file_path'],
      replace: ['write', 'file_path'],
      run_shell_command: ['shell', 'command'],
      read_file: ['read', 'file_path'],
      list_directory: ['read', 'dir_path'],
      activate_skill: ['skill', 'name'],
      web_fetch: ['web', 'url', 'prompt'],
      google_web_search: ['web', 'query'],
    },
    mcp: 'mcp_',
  },
  outcome({ tool_input: input, tool_response: response }) {
    if (recordOf(response).error) return 'error';
    return recordOf(input).is_background === true ? 'background' : 'ok';
  },
};

export function read(payload: HookPayload): HookEvent | undefined {
  return readCommandHook(GEMINI, payload);
}
