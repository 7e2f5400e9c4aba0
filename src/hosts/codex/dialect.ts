import type { HookEvent, HookPayload } from '../host.ts';
import { type HookTable, readCommandHook } from '../payloads/command-hooks.ts';

export { reply } from '../payloads/command-hooks.ts';

export const CODEX: HookTable = {
  host: 'codex',
  events: {
    SessionStart: 'session-start',
    UserPromptSubmit: 'prompt',
    PreToolUse: 'call-start',
    PostToolUse: 'call-end',
    Stop: 'turn-end',
    SessionEnd: 'session-end',
  },
  tools: { named: { apply_patch: ['patch', 'command'], Bash: ['shell', 'command'] }, mcp: 'mcp__' },
};

export function read(payload: HookPayload): HookEvent | undefined {
  return readCommandHook(CODEX, payload);
}
