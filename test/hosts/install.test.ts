import fs from 'node:fs';
import { evaluate, parse as parseJson5 } from '@humanwhocodes/momoa';
import { expect, test } from 'vitest';
import { parse as parseYaml } from 'yaml';
import { gitProject, Person, plainProject } from '../support/world.ts';
import { autoMemoryOf } from './events.ts';
import { sendTo } from './installed.ts';

const json5 = (text) => evaluate(parseJson5(text.replace('\ufeff', ''), { mode: 'json5' }));
const advice = (shell) => shell.report('doctor').advice.filter(({ code }) => code === 'host-hooks');

function owner() {
  const person = new Person('owner');
  return person.at(person.base);
}

test('claude-code: one step from a subfolder of a repository with no trail, twice, and undone', () => {
  const shell = new Person('owner').at().write('CLAUDE.md', 'Use tabs.\n').write('src/a.js', '');
  shell.sh('git init -q');
  expect(shell.in('src').sh('mnema agent install claude-code')).toMatch(
    /installed the git hooks.*CLAUDE\.md.*mnema record/s,
  );
  expect([shell.state('CLAUDE.md'), shell.state('.claude/skills/mnema/SKILL.md')]).toEqual([
    'suspect: new',
    'verified',
  ]);
  autoMemoryOf(shell).green();
  shell.sh('mnema record && git add -A && git commit -qm start');
  expect(shell.sh('git ls-files .claude')).toBe('.claude/skills/mnema/SKILL.md');

  const settings = shell.read('.claude/settings.local.json');
  shell.sh('mnema agent install claude-code');
  expect([shell.read('.claude/settings.local.json'), shell.sh('git status --short')]).toEqual([settings, '']);
  expect(advice(shell)).toEqual([]);
  autoMemoryOf(shell).sh('rm -r .mnema');
  expect(advice(shell)[0].message).toContain('which has no trail');
  shell.write('.claude/settings.local.json', '{}');
  expect(advice(shell)[0].message).toContain('no longer in');
  shell.write('.claude/settings.local.json', settings).sh('mnema agent uninstall claude-code && test ! -e .claude');
  expect(advice(shell.green())).toEqual([]);
  expect(shell.read('.git/info/exclude')).not.toContain('mnema');
  expect(shell.sh('mnema agent uninstall claude-code')).toContain('nothing to do');
});

const CLAUDE = `\ufeff{\r
\t// mine\r
\t"permissions": { "allow": ["Bash(ls)"] }, /* too */\r
\t"hooks": {\r
\t\t"Stop": [{ "hooks": [{ "type": "command", "command": "say done" }] }] // last\r
\t}\r
}`;
const HERMES = `# mine
model:
  default: some/model # too
mode: 0755
verbose: off
toolsets:
- web
hooks:
  pre_tool_call:
  - command: ~/guard.sh
`;
const OPENCLAW = `// mine
{
  agents: { defaults: { workspace: '~/claw' } }, // too
  plugins: {
    allow: ['other'],
    entries: { other: { enabled: true }, },
  },
}
`;

test.each([
  [
    'claude-code',
    '.claude/settings.local.json',
    CLAUDE,
    json5,
    ({ hooks }) => hooks.Stop.length === 2 && hooks.PreToolUse,
  ],
  ['hermes', '.hermes/config.yaml', HERMES, parseYaml, ({ hooks }) => hooks.pre_tool_call.length === 2],
  [
    'openclaw',
    '.openclaw/openclaw.json',
    OPENCLAW,
    json5,
    ({ plugins }) => plugins.allow[1] === 'mnema' && plugins.entries.mnema,
  ],
])('%s: the settings keep all else, and are left as they were', (host, path, original, parse, installed) => {
  const shell = host === 'claude-code' ? new Person('owner').at() : owner();
  fs.chmodSync(shell.write(path, original).path(path), 0o640);
  shell.sh(`mnema agent install ${host}`);
  const once = shell.read(path);
  shell.sh(`mnema agent install ${host}`);
  expect(shell.read(path)).toBe(once);
  expect(installed(parse(shell.read(path)))).toBeTruthy();
  expect(shell.read(path)).toMatch(/mine.*too/s);
  expect(fs.statSync(shell.path(path)).mode & 0o777).toBe(0o640);
  shell.sh(`mnema agent uninstall ${host}`);
  expect(shell.read(path)).toBe(original);

  // Once the user has edited the file, there is no earlier text to go back to.
  shell.sh(`mnema agent install ${host}`);
  shell.write(path, shell.read(path).replace('mine', 'edited')).sh(`mnema agent uninstall ${host}`);
  const squeezed = (text) => text.replace(/[\s,]/g, '');
  expect(squeezed(shell.read(path))).toBe(squeezed(original.replace('mine', 'edited')));
  expect(parse(shell.read(path))).toEqual(parse(original));
});

test('hermes: doctor says so until the user has approved each hook', () => {
  const shell = owner();
  expect(shell.sh('mnema agent install hermes')).toContain('until you approve them');
  const hermes = shell.in('.hermes');
  const approvals = Object.entries(parseYaml(hermes.read('config.yaml')).hooks).map(([event, [{ command }]]) => ({
    event,
    command,
  }));
  hermes.write('shell-hooks-allowlist.json', JSON.stringify({ approvals: approvals.slice(1) }));
  expect(advice(hermes)[0].message).toMatch(/: pre_llm_call$/);
  expect(advice(hermes.write('shell-hooks-allowlist.json', JSON.stringify({ approvals })))).toEqual([]);
});

test('what cannot be set up is refused before anything changes', () => {
  const refused = (shell, host, words) => {
    const { status, stderr } = shell.run(`mnema agent install ${host}`);
    expect([status, stderr]).toEqual([4, expect.stringContaining(words)]);
  };
  const shell = owner().write('.hermes/config.yaml', 'hooks: [a]\n').write('.openclaw/openclaw.json', '{ a: ');
  refused(shell, 'vim', 'claude-code, codex, gemini');
  refused(shell, 'hermes', 'hooks is not a mapping');
  refused(shell, 'openclaw', 'openclaw.json: ');
  shell.sh('test ! -e .hermes/.mnema && test ! -e .openclaw/workspace');

  const clone = shell.person.clone(gitProject());
  clone.sh('mkdir "$HOME/elsewhere" && ln -s "$HOME/elsewhere" .claude');
  refused(clone, 'claude-code', 'through a link');
});

test('doctor checks that each hook would run, and the hooks outlive a Node that has moved', () => {
  const shell = gitProject(undefined, { init: '--no-hooks' });
  const home = shell.in(shell.person.base).write('dotfiles/claude.json', '{}\n');
  shell.sh('mkdir .claude && ln -s ~/dotfiles/claude.json .claude/settings.local.json && mnema record');
  shell.sh('mnema agent install claude-code --no-hooks && test -L .claude/settings.local.json');
  const good = home.read('dotfiles/claude.json');
  expect(advice(shell.green())).toEqual([]);
  const { hooks } = JSON.parse(good);
  hooks.PreToolUse[0].matcher = 'Nothing';
  home.write('dotfiles/claude.json', JSON.stringify({ hooks: { ...hooks, Stop: undefined } }));
  expect(advice(shell)[0].message).toMatch(/: PreToolUse, Stop$/);
  home.write('dotfiles/claude.json', good).write('.claude/settings.json', '{"disableAllHooks": true}');
  expect(advice(shell)[0].message).toContain(`${home.path('.claude/settings.json')} sets disableAllHooks`);
  home.write('.claude/settings.json', '{}');
  shell.write('sub/.claude/settings.json', '{"disableAllHooks": true}');
  expect(advice(shell)[0].message).toContain('sub/.claude/settings.json sets disableAllHooks');
  shell.sh('rm -r sub');

  const launcher = `${shell.person.home}/hosts/mnema.sh`;
  shell.write(launcher, shell.read(launcher).replace(process.execPath, '/gone/node'));
  const write = { hook_event_name: 'PreToolUse', tool_name: 'Write', tool_input: { file_path: 'CLAUDE.md' } };
  expect(sendTo('claude-code', shell, write, { NODE_OPTIONS: '--require /no/such' }).stdout).toContain('"ask"');
  shell.write(launcher, shell.read(launcher).replace('/gone/node', '/gone/node PATH=/gone'));
  expect(sendTo('claude-code', shell, write)).toMatchObject({
    status: 2,
    stderr: expect.stringContaining('Node.js is gone'),
  });
});

test("with no host named it sets up those that it finds, and this machine's paths stay out of git", () => {
  const shell = gitProject(undefined, { init: '--no-hooks' }).write('.claude/settings.local.json', '{}\n');
  shell.sh('git add -A && mnema record && git add -A && git commit -qm settings && mkdir ~/.claude ~/.codex');
  const bare = shell.with({ PATH: `${shell.person.base}/bin` });
  shell.sh('for it in sh node git; do ln -s "$(command -v $it)" ~/bin/; done');
  const said = bare.sh('mnema agent install --no-hooks');
  expect(said.match(/\S+(?=: the hooks are in)/g)).toEqual(['claude-code', 'codex']);
  expect(said).toContain('until you trust them');
  expect(shell.run('git add -A && git grep -l mnema.sh').stdout).toBe('');

  const other = shell.person.at();
  other.sh('git init -q && mnema agent install codex --no-hooks');
  expect(other.sh('mnema agent uninstall codex')).toContain(`also serve: ${shell.dir}`);
  shell.sh(
    'mnema agent uninstall codex && test ! -e ~/.codex/hooks.json && test ! -e .agents && mnema --user verify --strict',
  );
});

test('installing leaves a trail green whose policy tracks only Markdown files', () => {
  const shell = plainProject();
  shell.sh('mnema agent install claude-code');
  expect(['.claude/settings.local.json', 'CLAUDE.md'].map((path) => shell.green().state(path))).toEqual([
    'verified',
    'verified',
  ]);
  expect(shell.write('notes.md', 'New.\n').state('notes.md')).toBe('suspect: new');
});

test('installing again moves no hook, since Codex trusts each by its position', () => {
  const shell = owner();
  shell.sh('mnema agent install codex');
  const settings = JSON.parse(shell.read('.codex/hooks.json'));
  settings.hooks.PreToolUse.push({ hooks: [{ type: 'command', command: 'mine' }] });
  shell.write('.codex/hooks.json', JSON.stringify(settings)).sh('mnema agent install codex');
  expect(JSON.parse(shell.read('.codex/hooks.json'))).toEqual(settings);
});

test("uninstalling in one worktree keeps another's settings out of git", () => {
  const shell = gitProject(undefined, { init: '--no-hooks' });
  shell.sh('git worktree add -q ~/other && mnema agent install claude-code --no-hooks');
  shell.sh('cd ~/other && mnema agent install claude-code --no-hooks && mnema agent uninstall claude-code');
  expect(shell.run('git check-ignore .claude/settings.local.json').status).toBe(0);
  shell.sh('mnema agent uninstall claude-code');
  expect(shell.read('.git/info/exclude')).not.toContain('mnema');
});

test('a link into a dotfiles folder is not overwritten, and what it leads to is not deleted', () => {
  const shell = owner();
  shell.sh('mkdir .gemini dot && ln -s ~/dot/gemini.json .gemini/settings.json');
  expect(shell.run('mnema agent install gemini').stderr).toContain('is a link to nothing');
  const plugin = '.config/opencode/plugins/mnema.js';
  shell.sh(`mnema agent install opencode && mv ${plugin} dot/ && ln -s ~/dot/mnema.js ${plugin}`);
  shell.sh('mnema --user record --all && mnema agent uninstall opencode');
  shell.sh(
    `test -L .gemini/settings.json && test -f dot/mnema.js && test ! -L ${plugin} && mnema --user verify --strict`,
  );
});
