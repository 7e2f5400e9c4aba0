/** The payloads are `{hook, event, ctx}`, as hooks/openclaw/index.js passes them on. */
import { join, resolve } from 'node:path';
import type { CallOutcome } from '../../observe/tool-calls.ts';
import type { HookAnswer, HookEvent, ToolCall } from '../host.ts';
import { expandHome, nameOf, patchedPaths, recordOf, textOf, userHome } from '../payload.ts';
import { trailAbove } from '../trails.ts';

const TOOLS = ['write', 'edit', 'apply_patch', 'exec'];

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
  return trailAbove(usual) ? usual : (trailAbove(resolve('.')) ?? usual);
}

export function read(payload: Record<string, unknown>, named: string[], env: NodeJS.ProcessEnv): HookEvent | undefined {
  const [event, ctx] = [recordOf(payload.event), recordOf(payload.ctx)];
  const workspace = resolve(textOf(ctx.workspaceDir) ?? named[0] ?? unnamedWorkspace(env));
  const agent = nameOf(ctx.agentId) ?? 'main';
  const context = {
    agent: agent === 'main' ? 'openclaw' : `openclaw/${agent}`,
    session: nameOf(ctx.sessionId),
    folders: [workspace],
  };
  const call = toolCall(event, ctx, (path) => resolve(workspace, expand(path.replace(/^@/, ''), env)));

  switch (payload.hook) {
    case 'before_prompt_build':
      return { ...context, type: 'verify' };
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

function toolCall(
  event: Record<string, unknown>,
  ctx: Record<string, unknown>,
  locate: (path: string) => string,
): ToolCall | undefined {
  const operation = textOf(event.toolName) ?? '';
  if (!TOOLS.includes(operation)) return undefined;
  const params = recordOf(event.params);
  const id = nameOf(event.toolCallId) ?? `${nameOf(ctx.sessionId)}/${operation}`;
  const path = operation === 'exec' ? undefined : textOf(params.path);
  const files = operation === 'apply_patch' ? patchedPaths(params.input) : path ? [path] : undefined;
  return { id, operation, paths: files?.map(locate), command: textOf(params.command) };
}

function outcomeOf(event: Record<string, unknown>): CallOutcome {
  const { status, exitCode } = recordOf(recordOf(event.result).details);
  if (status === 'blocked') return 'refused';
  if (status === 'running') return 'background';
  return event.error || status === 'error' || exitCode ? 'error' : 'ok';
}

/** The plugin logs `warning`, and returns `result` to OpenClaw. */
export function reply({ consent, warning }: HookAnswer): object | undefined {
  if (warning) return { warning: warning.person, result: { prependContext: warning.model } };
  if (consent?.about !== 'command') return undefined;
  return { result: { requireApproval: { title: 'Run mnema', description: consent.reason, severity: 'warning' } } };
}
