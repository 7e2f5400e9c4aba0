// OpenCode's side of mnema: it passes each hook to `mnema hook opencode`, which decides everything.
// The installation defines COMMAND above this text.
import { spawn } from 'node:child_process';
import { text } from 'node:stream/consumers';

/** These neither write nor load anything. */
const PASSED_OVER = ['glob', 'grep', 'list', 'task', 'todowrite', 'todoread', 'question'];

async function ask(payload) {
  const child = spawn(COMMAND[0], COMMAND.slice(1), { windowsHide: true });
  const ended = new Promise((resolve, reject) => child.once('error', reject).once('close', resolve));
  // If it ends without reading, its exit code says why.
  child.stdin.on('error', () => {}).end(JSON.stringify(payload));
  const [answer, reason, status] = await Promise.all([text(child.stdout), text(child.stderr), ended]);
  if (status !== 0) throw new Error(reason.trim() || `mnema ended with ${status}`);
  return JSON.parse(answer || '{}');
}

export const Mnema = async ({ directory, client }) => {
  /** What each session's model has been warned about. */
  const warnings = new Map();
  /** A subagent has a session of its own. */
  const parents = new Map();
  // OpenCode does not show what a plugin throws at a prompt.
  const tell = (message, variant) => {
    if (!process.stdout.isTTY || process.argv.includes('run')) process.stderr.write(`${message}\n`);
    client?.tui.showToast({ body: { message, variant, duration: 30_000 } }).catch(() => {});
  };
  const report = ({ message }) => tell(message, 'error');

  // Events are not awaited, so without a queue the next prompt could overtake the end of a turn.
  let queue = Promise.resolve();
  const pass = (hook, input, output) => {
    const answer = queue.then(() => ask({ hook, input, output, directory, parent: parents.get(input.sessionID) }));
    queue = answer.catch(() => {});
    return answer;
  };

  return {
    async 'chat.message'({ sessionID }) {
      const { person, model } = await pass('chat.message', { sessionID }).catch((error) => {
        report(error);
        throw error;
      });
      if (person) tell(person, 'warning');
      warnings.set(sessionID, [...(warnings.get(sessionID) ?? []), ...(model ? [model] : [])]);
    },
    async 'experimental.chat.system.transform'({ sessionID }, { system }) {
      system.push(...(warnings.get(sessionID) ?? []));
    },
    async 'tool.execute.before'(input, { args }) {
      if (!PASSED_OVER.includes(input.tool)) await pass('tool.execute.before', input, { args });
    },
    async 'tool.execute.after'(input, output) {
      if ([...PASSED_OVER, 'read'].includes(input.tool)) return;
      await pass('tool.execute.after', input, { metadata: { exit: output?.metadata?.exit } }).catch(report);
    },
    async event({ event }) {
      if (event.type === 'session.created') parents.set(event.properties.info.id, event.properties.info.parentID);
      if (event.type === 'session.idle') await pass('event', event).catch(report);
    },
    async dispose() {
      for (const sessionID of warnings.keys()) await pass('dispose', { sessionID }).catch(report);
    },
  };
};
