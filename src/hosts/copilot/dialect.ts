/** Copilot's payloads name no event, so each comes as `{hook, event}`: see `--event` of `mnema hook`. */
import { parseJson } from '../../base/json.ts';
import type { HookAnswer, HookEvent, HookPayload } from '../host.ts';
import { type HookTable, readCommandHook } from '../payloads/command-hooks.ts';
import { recordOf, textOf } from '../payloads/values.ts';

export const COPILOT: HookTable = {
  host: 'copilot',
  events: {
    sessionStart: 'session-start',
    userPromptSubmitted: 'prompt',
    preToolUse: 'call-start',
    postToolUse: 'call-end',
    postToolUseFailure: 'call-failed',
    agentStop: 'turn-end',
    sessionEnd: 'session-end',
  },
  tools: {
    named: {
      create: ['write', 'path'],
      edit: ['write', 'path'],
      apply_patch: ['patch', 'input', 'patch'],
      bash: ['shell', 'command'],
      powershell: ['shell', 'command'],
      view: ['read', 'path'],
      skill: ['skill', 'skill'],
      web_fetch: ['web', 'url'],
      web_search: ['web', 'query'],
    },
    // `<server>-<tool>`. Its own tools have no hyphen.
    mcp: '.+-',
  },
};

export function read(payload: HookPayload): HookEvent | undefined {
  const { sessionId, cwd, transcriptPath, toolName, toolArgs } = recordOf(payload.event);
  return readCommandHook(COPILOT, {
    hook_event_name: payload.hook,
    session_id: sessionId,
    transcript_path: transcriptPath,
    cwd,
    tool_name: toolName,
    // Earlier releases send the arguments as JSON text.
    tool_input: parseJson(textOf(toolArgs) ?? '') ?? toolArgs,
  });
}

/** It has no way to tell the person anything but the reason for a block. */
export function reply({ block, ask, warning }: HookAnswer, { type }: HookEvent): object | undefined {
  if (block && type !== 'call-start') return { decision: 'block', reason: block };
  if (block || ask) return { permissionDecision: block ? 'deny' : 'ask', permissionDecisionReason: block ?? ask };
  return warning?.model ? { additionalContext: warning.model } : undefined;
}
