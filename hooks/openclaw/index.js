// OpenClaw's side of mnema: it passes each hook to `mnema hook openclaw`, which decides everything.
import { execFile } from 'node:child_process';

/** The tools that mnema must see before they run, and after. An MCP server's are named `<server>__<tool>`. */
const BEFORE = /^(write|edit|apply_patch|exec|read)$/;
const AFTER = /^(write|edit|apply_patch|exec|web_fetch|web_search|.+__.+)$/;
/** OpenClaw gives up on a hook after 15 seconds. */
const TIMEOUT_MS = 14_000;

function run([program, ...args], payload) {
  return new Promise((resolve, reject) => {
    const child = execFile(program, args, { timeout: TIMEOUT_MS, windowsHide: true }, (error, stdout, stderr) => {
      if (error) reject(new Error(stderr.trim() || error.message));
      else resolve(stdout);
    });
    // If it ends without reading, its exit code says why.
    child.stdin.on('error', () => {}).end(JSON.stringify(payload));
  });
}

/** Prompts, messages and a tool's output are of no use to mnema, and can be large. */
function essentials({ toolName, toolCallId, params, error, result }) {
  const { status, exitCode } = result?.details ?? {};
  return { toolName, toolCallId, params, error: Boolean(error), result: { details: { status, exitCode } } };
}

function stopped(message) {
  return { outcome: 'block', reason: 'mnema', message };
}

export default {
  id: 'mnema',
  name: 'mnema',
  register(api) {
    // Tool hooks do not say which workspace their relative paths start from.
    const workspaces = new Map();
    const remember = (_, { agentId, workspaceDir } = {}) => {
      if (workspaceDir) workspaces.set(agentId, workspaceDir);
    };

    // `after_tool_call` is not awaited, so without a queue the end of a turn could overtake it.
    let queue = Promise.resolve();
    const pass =
      (hook, failed) =>
      (event, ctx = {}) => {
        remember(event, ctx);
        const { agentId, sessionId } = ctx;
        const payload = {
          hook,
          event: essentials(event),
          ctx: { agentId, sessionId, workspaceDir: workspaces.get(agentId) },
        };
        queue = queue
          .then(async () => {
            const { warning, block, result } = JSON.parse((await run(api.pluginConfig.command, payload)) || '{}');
            if (warning) api.logger.warn(warning);
            return block ? stopped(block) : result;
          })
          .catch(({ message }) => {
            api.logger.error(`mnema: ${message}`);
            return failed?.(message);
          });
        return queue;
      };
    const forTools = (tools, handler) => (event, ctx) => (tools.test(event.toolName) ? handler(event, ctx) : undefined);
    const refused = (message) => ({ block: true, blockReason: `mnema could not log this call: ${message}` });

    // The prompt is built before the run can be stopped, so one check answers both hooks.
    const checks = new Map();
    const check = pass('before_prompt_build', (message) => stopped(`mnema could not check the files: ${message}`));
    api.on('before_prompt_build', async (event, ctx = {}) => {
      checks.set(ctx.sessionId, check(event, ctx));
      const answer = await checks.get(ctx.sessionId);
      return answer?.outcome ? undefined : answer;
    });
    api.on('before_agent_run', async (event, ctx = {}) => {
      const known = workspaces.get(ctx.agentId);
      const earlier = (ctx.workspaceDir ?? known) === known && checks.get(ctx.sessionId);
      checks.delete(ctx.sessionId);
      const answer = await (earlier || check(event, ctx));
      return answer?.outcome ? answer : { outcome: 'pass' };
    });
    api.on('before_tool_call', forTools(BEFORE, pass('before_tool_call', refused)));
    api.on('after_tool_call', forTools(AFTER, pass('after_tool_call')));
    for (const hook of ['agent_end', 'session_end']) api.on(hook, pass(hook));
  },
};
