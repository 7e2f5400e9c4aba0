import { dirname, join, resolve } from 'node:path';
import type { HookAnswer, HookEvent, ToolCall } from '../host.ts';
import { nameOf, recordOf, textOf } from '../payload.ts';

/** Each with the member of its input that names the file. */
const FILE_TOOLS = new Map([
  ['Write', 'file_path'],
  ['Edit', 'file_path'],
  ['MultiEdit', 'file_path'],
  ['NotebookEdit', 'notebook_path'],
]);
const SHELL_TOOLS = ['Bash', 'PowerShell'];

export const TOOLS: readonly string[] = [...FILE_TOOLS.keys(), ...SHELL_TOOLS];

export function read(payload: Record<string, unknown>, named: string[], env: NodeJS.ProcessEnv): HookEvent | undefined {
  // `cwd` follows the shell, perhaps into a worktree with a trail of its own.
  const cwd = resolve(textOf(payload.cwd) ?? '.');
  const transcript = textOf(payload.transcript_path);
  const autoMemory = transcript ? [join(dirname(transcript), 'memory')] : [];
  const subagent = nameOf(payload.agent_id);
  const context = {
    agent: subagent ? `claude-code/${nameOf(payload.agent_type) ?? 'subagent'}/${subagent}` : 'claude-code',
    session: nameOf(payload.session_id),
    folders: [resolve(env.CLAUDE_PROJECT_DIR || cwd), cwd, ...named, ...autoMemory],
  };
  const call = toolCall(payload, cwd);

  switch (payload.hook_event_name) {
    // What a session is told at its start does not reach its subagents.
    case 'SessionStart':
    case 'SubagentStart':
      return { ...context, type: 'verify' };
    case 'PreToolUse':
      return call && { ...context, type: 'call-start', call };
    case 'PostToolUse': {
      const outcome = recordOf(payload.tool_response).backgroundTaskId ? 'background' : 'ok';
      return call && { ...context, type: 'call-end', call, outcome };
    }
    case 'PostToolUseFailure':
      return call && { ...context, type: 'call-end', call, outcome: 'error' };
    case 'UserPromptSubmit': {
      // A background command reports its end as a prompt. Any other may follow an interrupted turn, which has no `Stop`.
      const id = finishedTask(textOf(payload.prompt) ?? '');
      return id ? { ...context, type: 'call-end', call: { id }, outcome: 'ok' } : { ...context, type: 'turn-end' };
    }
    case 'Stop':
    case 'SubagentStop':
      return { ...context, type: 'turn-end' };
    case 'SessionEnd':
      return { ...context, type: 'session-end' };
    default:
      return undefined;
  }
}

function toolCall(payload: Record<string, unknown>, cwd: string): ToolCall | undefined {
  const operation = textOf(payload.tool_name) ?? '';
  if (!TOOLS.includes(operation)) return undefined;
  const input = recordOf(payload.tool_input);
  const id = nameOf(payload.tool_use_id) ?? `${nameOf(payload.session_id)}/${operation}`;
  const path = textOf(input[FILE_TOOLS.get(operation) ?? '']);
  return { id, operation, paths: path ? [resolve(cwd, path)] : undefined, command: textOf(input.command), cwd };
}

function finishedTask(prompt: string): string | undefined {
  return prompt.startsWith('<task-notification>') ? /<tool-use-id>([\w-]{1,200})</.exec(prompt)?.[1] : undefined;
}

export function reply(
  { consent, warning }: HookAnswer,
  { hook_event_name: event }: Record<string, unknown>,
): object | undefined {
  if (warning) {
    return {
      systemMessage: event === 'SessionStart' ? warning.person : undefined,
      hookSpecificOutput: { hookEventName: event, additionalContext: warning.model },
    };
  }
  return (
    consent && {
      hookSpecificOutput: {
        hookEventName: event,
        permissionDecision: 'ask',
        permissionDecisionReason: consent.reason,
      },
    }
  );
}
