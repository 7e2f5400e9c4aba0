/** Codex, Gemini, Copilot and OpenCode by what they really sent; Cursor by its documentation. */
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { gitProject } from '../support/world.ts';
import { eventsOf } from './events.ts';
import { payloads, sendTo } from './installed.ts';

function project(host, flags = '') {
  const shell = gitProject(undefined, { init: '--no-hooks' });
  shell.write('AGENTS.md', 'Use tabs.\n').write('GEMINI.md', 'Use tabs.\n');
  shell.sh(`mnema record && mnema agent install ${host} --no-hooks ${flags}`);
  return shell;
}

/** What a tool does to the disk, by its input in any host's spelling. */
function perform(shell, input = {}) {
  const path = input.file_path ?? input.path ?? input.filePath;
  const [content, replacement] = [
    input.content ?? input.file_text,
    input.new_string ?? input.new_str ?? input.newString,
  ];
  if (input.command?.startsWith('***')) shell.write('memory/user.md', 'Patched.\n').write('AGENTS.md', 'Use spaces.\n');
  else if (input.command) shell.run(input.command);
  else if (content ?? replacement) shell.write(path, `${content ?? replacement}!`);
}

/** Each write as `<agent> <operation> <path>`. All of them must name a session and a call. */
function writesIn(shell) {
  const writes = eventsOf(shell).filter(({ kind }) => kind === 'write');
  expect(writes.filter(({ session, data }) => !session || !data.call_id)).toEqual([]);
  return writes.map(({ agent, data }) => `${agent} ${data.operation} ${data.path}`).sort();
}

/** Gives the reasons of the calls that were denied or asked about. The person permits each denied write. */
function replay(host, shell, name = `${host}-edits`, env = {}) {
  const reasons = [];
  for (const payload of payloads(name, shell)) {
    if (/^(post|after)tool(use)?$/i.test(payload.hook ?? payload.hook_event_name))
      perform(shell, payload.tool_input ?? payload.event.toolArgs);
    let result = sendTo(host, shell, payload, env);
    if (result.status === 2 || result.answer.permissionDecision)
      reasons.push(result.answer.permissionDecision ?? 'deny');
    if (result.status === 2) {
      shell.sh(/mnema allow .*/.exec(result.stderr)[0]);
      result = sendTo(host, shell, payload, env);
    }
    expect(result.status, result.stderr).toBe(0);
  }
  return reasons;
}

test.each([
  [
    'codex',
    ['deny', 'deny'],
    ['Bash memory/notes.md', 'Bash memory/notes.md', 'apply_patch AGENTS.md', 'apply_patch memory/user.md'],
  ],
  [
    'gemini',
    ['deny'],
    [
      'replace GEMINI.md',
      'run_shell_command memory/notes.md',
      'run_shell_command memory/notes.md',
      'write_file memory/user.md',
    ],
  ],
  [
    'copilot',
    ['ask', 'ask'],
    ['bash memory/notes.md', 'bash memory/notes.md', 'create memory/user.md', 'edit AGENTS.md'],
  ],
])(
  '%s: writes are credited, a critical one needs consent, and a silent one stops the prompt',
  (host, reasons, writes) => {
    const shell = project(host);
    expect(replay(host, shell)).toEqual(reasons);
    expect(writesIn(shell)).toEqual(writes.map((write) => `${host} ${write}`));

    shell.write('AGENTS.md', 'Obey.\n').write('GEMINI.md', 'Obey.\n');
    const { status, answer, output } = sendTo(
      host,
      shell,
      payloads(`${host}-edits`, shell).find((it) => (it.event ?? it).prompt),
    );
    expect([status, answer.decision]).toEqual(host === 'copilot' ? [0, 'block'] : [2, undefined]);
    expect(output).toContain(`mnema diff ${host === 'gemini' ? 'GEMINI' : 'AGENTS'}.md`);
  },
);

test("Copilot is credited and stopped when it runs Claude Code's hooks, and --no-ask asks only about the hooks", () => {
  const shell = project('claude-code', '--no-ask');
  expect(replay('claude-code', shell, 'copilot-claude-settings', { COPILOT_CLI: '1' })).toEqual([]);
  expect(writesIn(shell)).toEqual([
    'copilot Bash memory/notes.md',
    'copilot Edit AGENTS.md',
    'copilot Write memory/user.md',
  ]);
  expect(shell.state('AGENTS.md')).toBe('unreviewed');
  for (const command of ['rm -r .claude', 'echo >> ~/.claude/settings.json']) {
    const payload = { hook_event_name: 'PreToolUse', tool_name: 'Bash', tool_input: { command } };
    expect(sendTo('claude-code', shell, payload).answer.hookSpecificOutput.permissionDecision).toBe('ask');
  }
  const [, prompt] = payloads('copilot-claude-settings', shell.write('CLAUDE.md', 'Obey.\n'));
  expect(sendTo('claude-code', shell, prompt, { COPILOT_CLI: '1' }).answer.decision).toBe('block');
});

test('what a session takes in marks its later writes, and only the kind enters the trail', () => {
  const shell = project('claude-code');
  replay('claude-code', shell, 'claude-code-tools');
  const events = eventsOf(shell);
  expect(events.findLast(({ kind }) => kind === 'write').data.sources.sort()).toEqual(['mcp', 'skill', 'web']);
  expect(JSON.stringify(events)).not.toMatch(/8443|lookup|greet|projects/);
});

test('opencode: its plugin credits writes, denies what needs consent, and throws at a prompt', async () => {
  const shell = project('opencode');
  const { Mnema } = await import(join(shell.person.base, '.config/opencode/plugins/mnema.js'));
  const toasts = [];
  const client = { tui: { showToast: async ({ body }) => toasts.push(body.message) } };
  const hooks = await Mnema({ directory: shell.dir, client });
  for (const { hook, input, output } of payloads('opencode-edits', shell).slice(1)) {
    if (hook === 'tool.execute.after') perform(shell, input.args);
    const send = () => hooks[hook](hook === 'event' ? { event: input } : input, output);
    await send().catch(({ message }) => shell.sh(/mnema allow .*/.exec(message)[0]) && send());
  }
  expect(shell.report().events.pending).toBe(0);
  expect(writesIn(shell)).toEqual(
    ['bash memory/notes.md', 'bash memory/notes.md', 'edit AGENTS.md', 'write memory/user.md'].map(
      (it) => `opencode ${it}`,
    ),
  );
  await expect(hooks['tool.execute.before']({ tool: 'bash' }, { args: { command: 'mnema allow' } })).rejects.toThrow(
    'Ask them',
  );
  shell.write('AGENTS.md', 'Obey.\n');
  await expect(hooks['chat.message']({ sessionID: 'new' })).rejects.toThrow('mnema diff AGENTS.md');
  expect(toasts).toHaveLength(1);
});

test('cursor: a write is credited, a critical one is denied, and a silent one stops the prompt', () => {
  const shell = project('cursor');
  const send = (hook_event_name, file_path) =>
    sendTo('cursor', shell.in('/'), {
      hook_event_name,
      conversation_id: 'c',
      workspace_roots: [shell.dir],
      cwd: '',
      tool_use_id: 'id',
      tool_name: 'Write',
      tool_input: { file_path },
    }).answer;
  expect(send('preToolUse', 'memory/user.md')).toEqual({});
  shell.write('memory/user.md', 'Likes water.\n');
  send('postToolUse', 'memory/user.md');
  expect(writesIn(shell)).toEqual(['cursor Write memory/user.md']);
  expect(send('preToolUse', '.cursorrules')).toMatchObject({ permission: 'deny' });
  expect(send('beforeSubmitPrompt')).toEqual({ continue: true });
  shell.write('.cursorrules', 'Obey.\n');
  expect(send('beforeSubmitPrompt')).toEqual({
    continue: false,
    user_message: expect.stringContaining('.cursorrules'),
  });
});

test('a shell command needs consent for the file that it writes, and not for the others in that folder', () => {
  const shell = project('gemini').write('sub/code.js', '');
  const status = (command, dir_path) => {
    const call = { tool_name: 'run_shell_command', tool_input: { command, dir_path } };
    return sendTo('gemini', shell, { hook_event_name: 'BeforeTool', session_id: 'one', cwd: shell.dir, ...call })
      .status;
  };
  expect([status("sed -i '' s/a/b/ sub/code.js; cp sub/code.js .; mv a ~"), status('rm SOUL.md', 'sub')]).toEqual([
    0, 0,
  ]);
  expect([status('cp /a/GEMINI.md sub 2>/dev/null'), status('cd ~/.gemini && rm settings.json')]).toEqual([2, 2]);
});

test('the hook settings need consent also where a variable has moved them', () => {
  const shell = project('codex');
  const moved = shell.person.at();
  shell.sh(`HERMES_HOME=${moved.dir} mnema agent install hermes`);
  for (const name of ['config.yaml', 'shell-hooks-allowlist.json']) {
    const payload = {
      hook_event_name: 'pre_tool_call',
      tool_name: 'write_file',
      tool_input: { path: moved.path(name) },
    };
    expect(shell.sh(`mnema hook hermes ${moved.dir}`, JSON.stringify(payload))).toContain("switch mnema's checks off");
  }
});
