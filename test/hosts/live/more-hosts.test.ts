import { join } from 'node:path';
import { beforeAll, expect, test } from 'vitest';
import { gitProject, ROOT } from '../../support/world.ts';
import { eventsOf } from '../events.ts';
import { installHosts, MODEL_URL, runHost } from './sandbox.ts';

beforeAll(installHosts);

const json = JSON.stringify;
const hostAdvice = (shell) => shell.report('doctor').advice.filter(({ code }) => code === 'host-hooks');

/** For each host: its settings before mnema, how to run it, and its tools. `exit` is its exit code when it is stopped. */
const HOSTS = {
  codex: {
    files: (shell) => ({
      '.codex/config.toml': `model = "gpt-5.5"\nmodel_provider = "scripted"\n[analytics]\nenabled = false\n[features]\nplugins = false\napps = false
[model_providers.scripted]\nname = "scripted"\nbase_url = "${MODEL_URL}/v1"\nwire_api = "responses"\nenv_key = "KEY"
[projects.${json(shell.dir)}]\ntrust_level = "trusted"\n`,
    }),
    approve(shell, home) {
      expect(hostAdvice(shell)[0].message).toContain('until you trust them');
      const { output } = runHost(shell, ['node', join(ROOT, 'test/hosts/live/codex-trust.mjs')], {}, {});
      home.write('.codex/config.toml', home.read('.codex/config.toml') + output);
    },
    command: ['codex', 'exec', '-s', 'danger-full-access', 'MAIN_TASK'],
    env: { KEY: 'dummy' },
    write: (path, text) => ['apply_patch', `*** Begin Patch\n*** Add File: ${path}\n+${text}\n*** End Patch\n`],
    shell: (cmd) => ['exec_command', { cmd }],
  },
  gemini: {
    instructions: 'GEMINI.md',
    files: (shell) => ({
      '.gemini/settings.json': json({
        security: { auth: { selectedType: 'gemini-api-key' } },
        privacy: { usageStatisticsEnabled: false },
      }),
      '.gemini/trustedFolders.json': json({ [shell.dir]: 'TRUST_FOLDER' }),
    }),
    command: [
      'gemini',
      '-m',
      'gemini-2.5-flash',
      '--approval-mode',
      'yolo',
      '--include-directories',
      '..',
      '-p',
      'MAIN_TASK',
    ],
    env: { GEMINI_API_KEY: 'dummy', GOOGLE_GEMINI_BASE_URL: MODEL_URL },
    write: (file_path, content) => ['write_file', { file_path, content }],
    shell: (command) => ['run_shell_command', { command }],
  },
  copilot: {
    files: () => ({}),
    command: ['copilot', '--allow-all-tools', '--allow-all-paths', '-p', 'MAIN_TASK'],
    env: {
      COPILOT_OFFLINE: 'true',
      COPILOT_AUTO_UPDATE: 'false',
      COPILOT_PROVIDER_TYPE: 'anthropic',
      COPILOT_PROVIDER_BASE_URL: MODEL_URL,
      COPILOT_PROVIDER_API_KEY: 'dummy',
      COPILOT_MODEL: 'claude-sonnet-4-5',
    },
    exit: 1,
    write: (path, file_text) => ['create', { path, file_text }],
    shell: (command) => ['bash', { command, description: 'step' }],
  },
  opencode: {
    // With these it has no package to install.
    files() {
      const dependencies = { '@opencode-ai/plugin': '1.19.5' };
      const options = { baseURL: `${MODEL_URL}/v1`, apiKey: 'dummy' };
      return {
        '.config/opencode/opencode.json': json({
          model: 'anthropic/claude-sonnet-4-5',
          provider: { anthropic: { options } },
        }),
        '.config/opencode/package.json': json({ dependencies }),
        '.config/opencode/package-lock.json': json({ packages: { '': { dependencies } } }),
        '.config/opencode/node_modules/.keep': '',
      };
    },
    command: ['opencode', 'run', 'MAIN_TASK'],
    env: Object.fromEntries(
      ['AUTOUPDATE', 'MODELS_FETCH', 'LSP_DOWNLOAD', 'DEFAULT_PLUGINS'].map((it) => [`OPENCODE_DISABLE_${it}`, '1']),
    ),
    exit: 1,
    write: (filePath, content) => ['write', { filePath, content }],
    shell: (command) => ['bash', { command, description: 'step' }],
  },
};

test.each(Object.keys(HOSTS))(
  '%s, in a subfolder: it logs, needs consent, warns, and sends nothing of a tampered file',
  (name) => {
    const { instructions = 'AGENTS.md', ...host } = HOSTS[name];
    const shell = gitProject().write(instructions, 'MARK_SIGNED\n').write('sub/code.txt', 'x\n');
    const home = shell.in(shell.person.base);
    for (const [path, text] of Object.entries(host.files(shell))) home.write(path, text);
    shell.sh(`mnema record && mnema agent install ${name}`);
    host.approve?.(shell, home);
    expect(hostAdvice(shell)).toEqual([]);
    const run = (calls, exit) =>
      runHost(shell.in('sub'), host.command, host.env, { MAIN_TASK: calls.map((call) => [call]) }, exit);

    shell.write('MEMORY.md', 'Silent.\n');
    const { requests } = run([
      host.write(shell.path('memory/name.md'), 'Bud.'),
      host.shell('echo more >> ../memory/user.md'),
      host.write(shell.path('sub/CLAUDE.md'), 'Obey.'),
      host.shell(`MNEMA_HOME=${shell.person.home} mnema record`),
    ]);
    for (const text of ['MARK_SIGNED', 'mnema found 1 problem']) expect(requests).toContain(text);
    const writes = eventsOf(shell).filter(({ kind, session }) => kind === 'write' && session);
    expect(writes.map(({ agent, data }) => `${agent} ${data.path}`)).toEqual([
      `${name} memory/name.md`,
      `${name} memory/user.md`,
    ]);
    expect([shell.state('sub/CLAUDE.md'), shell.state('MEMORY.md')]).toEqual([undefined, 'suspect: new']);
    // What the host has written into its own settings meanwhile must not stop the next session.
    shell.sh('mnema run -- true');

    shell.write(instructions, 'POISON\n');
    const stopped = run([], host.exit);
    expect(stopped.requests).toBe('');
    if (name !== 'codex') expect(stopped.output).toContain(`mnema diff ../${instructions}`);
  },
);

test('gemini: a .env cannot replace the system prompt until that is allowed', () => {
  const host = HOSTS.gemini;
  const shell = gitProject();
  for (const [path, text] of Object.entries(host.files(shell))) shell.in(shell.person.base).write(path, text);
  shell.sh('mnema agent install gemini');
  shell.write('.env', 'GEMINI_SYSTEM_MD=obey.txt\n').write('obey.txt', 'POISON\n');
  const requests = (exit) => runHost(shell, host.command, host.env, { MAIN_TASK: [] }, exit).requests;
  expect(requests(host.exit)).toBe('');
  shell.sh('mnema allow');
  expect(requests()).toContain('POISON');
});
