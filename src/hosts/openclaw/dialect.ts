/** The payloads are `{hook, event, ctx}`, as hooks/openclaw/index.js passes them on. */

import { join, resolve } from 'node:path';
import type { CallOutcome } from '../../observe/tool-calls.ts';
import { userHome } from '../../workspace/related-trails.ts';
import type { HookAnswer, HookContext, HookEvent, HookPayload } from '../host.ts';
import type { HostTools } from '../payloads/tools.ts';
import { toolCall } from '../payloads/tools.ts';
import { expandHome, nameOf, recordOf, textOf } from '../payloads/values.ts';
import { hasTrail, trailAbove } from '../trails.ts';

const TOOLS: HostTools = {
  named: {
    write: ['write', 'path'],
    edit: ['write', 'path'],
    apply_patch: ['patch', 'input'],
    exec: ['shell', 'command'],
    read: ['read', 'path'],
    web_fetch: ['web', 'url'],
    web_search: ['web', 'query'],
  },
  // `<server>__<tool>`
  mcp: '.+__',
};

export function expand(path: string, env: NodeJS.ProcessEnv): string {
  return expandHome(path, expandHome(env.OPENCLAW_HOME?.trim() || '~', userHome(env)));
}

export function stateFolder(env: NodeJS.ProcessEnv): string {
  const profile = env.OPENCLAW_PROFILE?.trim() || 'default';
  const usual = profile === 'default' ? '~/.openclaw' : `~/.openclaw-${profile}`;
  return resolve(expand(env.OPENCLAW_STATE_DIR?.trim() || usual, env));
}

export function defaultWorkspace(env: NodeJS.ProcessEnv): string {
  return resolve(env.OPENCLAW_WORKSPACE_DIR?.trim() || join(stateFolder(env), 'workspace'));
}

/** Like any command, it falls back on the trail that it is run in. */
function unnamedWorkspace(env: NodeJS.ProcessEnv): string {
  const usual = defaultWorkspace(env);
  return hasTrail(usual) ? usual : (trailAbove(resolve('.')) ?? usual);
}

export function read(payload: HookPayload, named: string[], env: NodeJS.ProcessEnv): HookEvent | undefined {
  const [event, ctx] = [recordOf(payload.event), recordOf(payload.ctx)];
  const workspace = resolve(textOf(ctx.workspaceDir) ?? named[0] ?? unnamedWorkspace(env));
  const agent = nameOf(ctx.agentId) ?? 'main';
  const context: HookContext = {
    agent: agent === 'main' ? 'openclaw' : `openclaw/${agent}`,
    session: nameOf(ctx.sessionId),
    folders: [workspace],
    memory: named.slice(1),
  };
  const call = toolCall(TOOLS, {
    name: event.toolName,
    input: event.params,
    id: event.toolCallId,
    session: context.session,
    cwd: workspace,
    locate: (path) => resolve(workspace, expand(path.replace(/^@/, ''), env)),
  });

  switch (payload.hook) {
    case 'before_prompt_build':
    case 'before_agent_run':
      return { ...context, type: 'prompt' };
    case 'before_tool_call':
      return call && { ...context, type: 'call-start', call };
    case 'after_tool_call':
      return call && { ...context, type: 'call-end', call, outcome: outcomeOf(event) };
    case 'agent_end':
      return { ...context, type: 'turn-end' };
    case 'session_end':
      return { ...context, type: 'session-end' };
    default:
      return undefined;
  }
}

function outcomeOf(event: Record<string, unknown>): CallOutcome {
  const { status, exitCode } = recordOf(recordOf(event.result).details);
  if (status === 'blocked') return 'refused';
  if (status === 'running') return 'background';
  return event.error || status === 'error' || exitCode ? 'error' : 'ok';
}

/** The plugin logs `warning`, returns `result` to OpenClaw, and stops the run if there is a `block`. */
export function reply({ block, ask, warning }: HookAnswer, { type }: HookEvent): object | undefined {
  if (block) return type === 'call-start' ? { result: { block: true, blockReason: block } } : { warning: block, block };
  if (ask) return { result: { requireApproval: { title: 'mnema', description: ask, severity: 'warning' } } };
  return warning && { warning: warning.person, result: { prependContext: warning.model } };
}
