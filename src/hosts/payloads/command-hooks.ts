/** What the hosts have in common that run a command for each hook: Claude Code, Codex, Gemini, Copilot and Cursor. */
import { resolve } from 'node:path';
import type { CallOutcome } from '../../observe/tool-calls.ts';
import type { HookAnswer, HookContext, HookEvent, HookMoment, HookPayload } from '../host.ts';
import { type HostTools, toolCall } from './tools.ts';
import { nameOf, textOf } from './values.ts';

export type MomentName = HookMoment['type'] | 'call-failed';

export interface HookTable {
  host: string;
  /** The host's events, and what each is to mnema. */
  events: Record<string, MomentName>;
  tools: HostTools;
  /** How a call ended whose closing hook reports no failure. */
  outcome?(payload: HookPayload): CallOutcome;
}

/** Reads a payload whose members have Claude Code's names. `started` is the session's first folder, if that is known. */
export function readCommandHook(table: HookTable, payload: HookPayload, started?: string): HookEvent | undefined {
  const name = textOf(payload.hook_event_name) ?? '';
  const type = Object.hasOwn(table.events, name) ? table.events[name] : undefined;
  // `cwd` follows the shell, perhaps into a worktree with a trail of its own.
  const cwd = resolve(textOf(payload.cwd) ?? started ?? '.');
  const subagent = nameOf(payload.agent_id);
  const context: HookContext = {
    agent: subagent ? `${table.host}/${nameOf(payload.agent_type) ?? 'subagent'}/${subagent}` : table.host,
    session: nameOf(payload.session_id),
    transcript: textOf(payload.transcript_path),
    folders: [resolve(started || cwd), cwd],
  };
  if (type !== 'call-start' && type !== 'call-end' && type !== 'call-failed') return type && { ...context, type };

  const use = { name: payload.tool_name, input: payload.tool_input, id: payload.tool_use_id };
  const call = toolCall(table.tools, { ...use, session: context.session, cwd });
  if (!call) return undefined;
  if (type === 'call-start') return { ...context, type, call };
  const outcome = type === 'call-failed' ? 'error' : (table.outcome?.(payload) ?? 'ok');
  return { ...context, type: 'call-end', call, outcome };
}

/** Claude Code's form of an answer, which Codex and Gemini take too. They block on exit code 2. */
export function reply({ block, ask, warning }: HookAnswer, _: HookEvent, payload: HookPayload): object | undefined {
  const hookEventName = payload.hook_event_name;
  if (block) return undefined;
  if (ask) return { hookSpecificOutput: { hookEventName, permissionDecision: 'ask', permissionDecisionReason: ask } };
  return (
    warning && {
      systemMessage: warning.person,
      hookSpecificOutput: warning.model && { hookEventName, additionalContext: warning.model },
    }
  );
}
