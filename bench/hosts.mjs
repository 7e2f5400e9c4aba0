// Each host's hooks, on a small trail, and the guard over three trails.
import { randomUUID } from 'node:crypto';
import fs from 'node:fs';
import { join } from 'node:path';
import { mnema, run, runtime, time } from './measure.mjs';
import { attempt, row } from './results.mjs';
import { project, smallTrail, write } from './samples.mjs';

const NOTE = 'memory/0/note-1.md';

/** Each host's names for a prompt and for the start and the end of a call, and its payload for a write to `path`. */
function dialects(cwd, path) {
  const usual = (tool_name, tool_input) => (hook_event_name) => ({
    hook_event_name,
    session_id: 's',
    conversation_id: 's',
    cwd,
    workspace_roots: [cwd],
    tool_name,
    tool_input,
    tool_use_id: 'call',
  });
  const patch = `*** Begin Patch\n*** Update File: ${path}\n*** End Patch\n`;
  return {
    'claude-code': [['UserPromptSubmit', 'PreToolUse', 'PostToolUse'], usual('Write', { file_path: path })],
    codex: [['UserPromptSubmit', 'PreToolUse', 'PostToolUse'], usual('apply_patch', { command: patch })],
    gemini: [['BeforeAgent', 'BeforeTool', 'AfterTool'], usual('write_file', { file_path: path })],
    cursor: [['beforeSubmitPrompt', 'preToolUse', 'postToolUse'], usual('Write', { file_path: path })],
    hermes: [['pre_llm_call', 'pre_tool_call', 'post_tool_call'], usual('write_file', { path })],
    copilot: [
      ['userPromptSubmitted', 'preToolUse', 'postToolUse'],
      (hook) => ({ hook, event: { sessionId: 's', cwd, toolName: 'edit', toolArgs: { path } } }),
    ],
    opencode: [
      ['chat.message', 'tool.execute.before', 'tool.execute.after'],
      (hook) => ({
        hook,
        directory: cwd,
        input: { sessionID: 's', tool: 'write', callID: 'call', args: { filePath: path } },
      }),
    ],
    openclaw: [
      ['before_agent_run', 'before_tool_call', 'after_tool_call'],
      (hook) => ({
        hook,
        event: { toolName: 'write', params: { path }, toolCallId: 'call' },
        ctx: { sessionId: 's', workspaceDir: cwd },
      }),
    ],
  };
}

async function hosts() {
  const where = smallTrail('hosts');
  for (const [host, [events, payloadOf]] of Object.entries(dialects(where.cwd, join(where.cwd, NOTE)))) {
    await attempt(`the hooks of ${host}`, () => {
      const argv = ['mnema', 'hook', host, ...(['hermes', 'openclaw'].includes(host) ? [where.cwd] : [])];
      const [prompt, start, end] = events.map((event) => JSON.stringify(payloadOf(event)));
      const before = () => {
        run(where, argv, { input: start });
        write(where, NOTE, `Note ${randomUUID()}\n`);
      };
      row('a small trail', `\`hook ${host}\`, a guarded prompt`, time(where, argv, { input: prompt }));
      row('a small trail', `\`hook ${host}\`, after a file tool`, time(where, argv, { input: end, before }));
      const [{ agent, data }] = mnema(where, 'log', '--kind', 'write', '--limit', '1', '--json')
        .split('\n')
        .map((line) => JSON.parse(line));
      if (!agent?.startsWith(host) || data.unattributed) throw new Error(`the hook of ${host} did not log the write`);
    });
  }
}

/** The installed hook itself, with 200 tracked files in the project, its auto memory and the user's folder. */
function guard({ node }) {
  const where = project(`guard-${runtime.major}`, { files: 100 });
  const { hooks } = JSON.parse(fs.readFileSync(join(where.cwd, '.claude/settings.local.json'), 'utf8'));
  const [memory] = fs
    .readdirSync(join(where.base, '.claude/projects'))
    .map((name) => join(where.base, '.claude/projects', name, 'memory'));
  for (let n = 0; n < 50; n++) {
    write({ cwd: memory }, `topic-${n}.md`, `Topic ${n}\n${'The owner likes tea.\n'.repeat(40)}`);
    write({ cwd: where.base }, `.claude/commands/command-${n}.md`, `Command ${n}\n${'Run the tests.\n'.repeat(40)}`);
  }
  mnema(where, '-C', memory, 'record');
  mnema(where, '--user', 'record');
  const payloadOf = dialects(where.cwd)['claude-code'][1];
  const argv = ['sh', '-c', hooks.UserPromptSubmit[0].hooks[0].command];
  run(where, argv, { input: JSON.stringify(payloadOf('SessionStart')) });
  const input = JSON.stringify(payloadOf('UserPromptSubmit'));
  const taken = time(where, argv, { input, baseline: node, closely: true });
  // Without the guard a prompt's hook would only log, as the one at the end of a turn does.
  const small = smallTrail('hosts');
  const stop = JSON.stringify(dialects(small.cwd)['claude-code'][1]('Stop'));
  const unguarded = time(small, ['mnema', 'hook', 'claude-code'], { input: stop, closely: true });
  const sample = '200 files in three trails';
  row(sample, '`hook`, a guarded prompt', taken);
  row(sample, 'what the guard adds to a prompt', { ...taken, ms: taken.ms - unguarded.ms }, { most: 4 });
}

export const HOST_SET_UPS = { hosts, guard };
