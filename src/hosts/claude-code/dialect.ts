import { dirname, join } from 'node:path';
import * as copilot from '../copilot/dialect.ts';
import * as cursor from '../cursor/dialect.ts';
import type { HookAnswer, HookEvent, HookPayload } from '../host.ts';
import { type HookTable, readCommandHook, reply as usualReply } from '../payloads/command-hooks.ts';
import { nameOf, recordOf, textOf } from '../payloads/values.ts';

export const CLAUDE_CODE: HookTable = {
  host: 'claude-code',
  events: {
    SessionStart: 'session-start',
    UserPromptSubmit: 'prompt',
    UserPromptExpansion: 'load',
    ConfigChange: 'load',
    PreToolUse: 'call-start',
    PostToolUse: 'call-end',
    PostToolUseFailure: 'call-failed',
    SubagentStart: 'subagent-start',
    SubagentStop: 'turn-end',
    Stop: 'turn-end',
    SessionEnd: 'session-end',
  },
  tools: {
    // `path` is what Copilot sends.
    named: {
      Write: ['write', 'file_path', 'path'],
      Edit: ['write', 'file_path', 'path'],
      MultiEdit: ['write', 'file_path'],
      NotebookEdit: ['write', 'notebook_path'],
      Bash: ['shell', 'command'],
      PowerShell: ['shell', 'command'],
      Read: ['read', 'file_path', 'path'],
      Skill: ['skill', 'skill'],
      WebFetch: ['web', 'url'],
      WebSearch: ['web', 'query'],
    },
    mcp: 'mcp__',
  },
  outcome: (payload) => (recordOf(payload.tool_response).backgroundTaskId ? 'background' : 'ok'),
};

export function read(payload: HookPayload, named: string[], env: NodeJS.ProcessEnv): HookEvent | undefined {
  // Cursor and Copilot run these hooks too. A variable alone does not tell: a program that they start inherits it.
  if (payload.cursor_version !== undefined) return runBy('cursor', cursor.read(payload));
  if (env.COPILOT_CLI && payload.timestamp !== undefined)
    return runBy('copilot', readCommandHook({ ...CLAUDE_CODE, host: 'copilot' }, payload));

  const event = readCommandHook(CLAUDE_CODE, payload, env.CLAUDE_PROJECT_DIR);
  if (!event) return undefined;
  event.memory = [...named, ...(event.transcript ? [join(dirname(event.transcript), 'memory')] : [])];
  if (event.type === 'prompt') event.finished = finishedTask(textOf(payload.prompt) ?? '');
  const skill = nameOf(payload.command_name);
  if (event.type === 'load' && skill) event.intake = [{ kind: 'skill', name: skill }];
  return event;
}

function runBy(ranBy: string, event: HookEvent | undefined): HookEvent | undefined {
  return event && { ...event, ranBy };
}

/** A background command reports its end as a prompt. */
function finishedTask(prompt: string): string | undefined {
  return prompt.startsWith('<task-notification>') ? /<tool-use-id>([\w-]{1,200})</.exec(prompt)?.[1] : undefined;
}

export function reply(answer: HookAnswer, event: HookEvent, payload: HookPayload): object | undefined {
  if (event.ranBy === 'cursor') return cursor.reply(answer, event);
  return event.ranBy === 'copilot' ? copilot.reply(answer, event) : usualReply(answer, event, payload);
}
