// OpenClaw's side of mnema: it passes each hook to `mnema hook openclaw`, which decides everything.
import { execFile } from 'node:child_process';

const TOOLS = ['write', 'edit', 'apply_patch', 'exec'];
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
            const { warning, result } = JSON.parse((await run(api.pluginConfig.command, payload)) || '{}');
            if (warning) api.logger.warn(warning);
            return result;
          })
          .catch(({ message }) => {
            api.logger.error(`mnema: ${message}`);
            return failed?.(message);
          });
        return queue;
      };
    const forTools = (handler) => (event, ctx) => (TOOLS.includes(event.toolName) ? handler(event, ctx) : undefined);
    const block = (message) => ({ block: true, blockReason: `mnema could not log this call: ${message}` });

    api.on('before_agent_run', (event, ctx) => {
      remember(event, ctx);
      return { outcome: 'pass' };
    });
    api.on('before_tool_call', forTools(pass('before_tool_call', block)));
    api.on('after_tool_call', forTools(pass('after_tool_call')));
    for (const hook of ['before_prompt_build', 'agent_end', 'session_end']) api.on(hook, pass(hook));
  },
};
