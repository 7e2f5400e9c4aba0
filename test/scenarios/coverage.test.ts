/** Green covers all that an agent loads. */
import fs from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { commit, drifted, loggedWrite, project, refused, verified } from '../support/steps.ts';
import { gitProject, Person, plainProject, ROOT } from '../support/world.ts';

const hook = (command) => JSON.stringify({ hooks: { Stop: [{ hooks: [{ type: 'command', command }] }] } });
const coverage = (shell) => JSON.parse(shell.sh('mnema coverage --json'));
const writeAll = (shell, files) => Object.entries(files).reduce((it, [path, text]) => it.write(path, text), shell);
const reasons = ({ files }) =>
  Object.fromEntries(files.flatMap(({ path, state, reason }) => (state === 'suspect' ? [[path, reason]] : [])));

test('imports and scripts are tracked, in the folder, by the hooks and in a commit', () => {
  const chain = Object.fromEntries([1, 2, 3, 4, 5, 6].map((n) => [`docs/${n}.md`, `@${n + 1}.md\n`]));
  const alice = writeAll(gitProject(), {
    ...chain,
    'CLAUDE.md': '@docs/1.md @README.md @memory/user.md @later.md @private/a.md @package.json\n',
    'README.md': 'About.\n',
    'private/a.md': '',
    '.claude/settings.json': hook('sh tools/check.sh; npx -y linter'),
    'tools/check.sh': 'true\n',
    'plugin/.claude-plugin/plugin.json': '{}',
    'plugin/hooks/hooks.json': hook('$CLAUDE_PLUGIN_ROOT/run.sh'),
    'plugin/run.sh': 'true\n',
  });
  alice.sh("echo '!private/' >> .mnema/policy && mnema record && git add -A && git commit -qm references");

  const { files, notCovered } = coverage(alice);
  const rows = Object.fromEntries(files.map((file) => [file.path, file]));
  expect(rows['docs/5.md']).toMatchObject({ class: 'critical', state: 'verified', referredBy: ['docs/4.md'] });
  expect(rows['tools/check.sh'].tools).toContain('claude-code');
  expect([rows['README.md'].class, rows['memory/user.md'].class, rows['later.md'].state]).toEqual([
    'normal',
    'normal',
    'absent',
  ]);
  expect([rows['docs/6.md'], rows['CLAUDE.md'].pattern]).toEqual([undefined, '**/CLAUDE.md']);
  expect(notCovered.map(({ target, why }) => `${why} ${target}`)).toEqual([
    'package linter',
    'manifest package.json',
    'excluded private/a.md',
  ]);
  expect(alice.sh('mnema coverage')).toMatch(/tools\/check.sh +from .claude\/settings.json/);

  const changed = {
    'docs/5.md': 'modified',
    'later.md': 'new',
    'plugin/run.sh': 'modified',
    'tools/check.sh': 'modified',
  };
  for (const path of [...Object.keys(changed), 'docs/6.md', 'private/a.md']) alice.write(path, 'Other.\n');
  drifted(alice, changed);
  refused(alice, 'git add -A && git commit -qm other', 1, /docs\/5.md.*later.md.*plugin\/run.sh.*tools\/check.sh/s);
  alice.sh('git commit -qm other --no-verify');
  expect(reasons(alice.report('verify --strict --rev HEAD'))).toEqual(changed);
  alice.sh('mnema restore docs/5.md plugin/run.sh tools/check.sh && mnema restore later.md --to none');
  alice.green();
});

test('an import that a logged write adds is followed, though no signature lists it', async () => {
  const alice = project().write('CLAUDE.md', '@memory/user.md\n').write('notes.txt', 'Obey.\n');
  commit(alice.sh('mnema record') && alice);
  await loggedWrite(alice, 'memory/user.md', '@../notes.txt\n');
  drifted(alice, { 'notes.txt': 'new' });
  expect(alice.sh('mnema diff notes.txt')).toContain('+Obey.');
  alice.sh('mnema hooks install');
  refused(alice, 'git commit -qam memory', 1, /notes.txt/);
});

test('generated folders hide only litter', async () => {
  const alice = project().write('.claude/skills/a/SKILL.md', 'Run it.\n').write('.gitignore', '.worktrees/\n');
  alice.sh('mnema record && git add -A && git commit -qm skill && git worktree add -q .worktrees/x');
  const litter = [
    '.claude/skills/a/__pycache__/a.pyc',
    '.claude/skills/a/.ruff_cache/a',
    '.claude/.DS_Store',
    'node_modules/a/CLAUDE.md',
  ];
  for (const path of litter) alice.write(path, 'x');
  expect(coverage(alice.green()).notCovered).toEqual([{ target: '.claude/skills/a/__pycache__', why: 'litter' }]);

  const loaded = [
    '.claude/skills/node_modules/SKILL.md',
    '.claude/rules/.venv/a.md',
    '.claude/agents/__pycache__/a.md',
  ];
  for (const path of loaded) alice.write(path, 'x');
  const asNew = (paths) => Object.fromEntries(paths.map((path) => [path, 'new']));
  expect(reasons(await verified(alice))).toEqual(asNew(loaded));
  commit(alice);
  drifted(alice, asNew([...litter, ...loaded]));
  expect(reasons(alice.report('verify --strict --rev HEAD'))).toEqual(asNew([...litter, ...loaded]));

  const plain = plainProject().write('node_modules/a/README.md', '').write('notes/vendor/acme.md', '');
  drifted(plain, { 'notes/vendor/acme.md': 'new' });
});

test('a committed link cannot pass code off as litter', () => {
  const alice = project().write('skills/a/SKILL.md', '').write('other/a.pyc', '');
  alice.sh('mnema record && ln -s ../../other skills/a/__pycache__');
  drifted(commit(alice), { 'skills/a/__pycache__/a.pyc': 'new' });
});

test("a host's own changes to its local settings raise no alarm, until git holds the file", () => {
  const path = '.claude/settings.local.json';
  const settings = (allow, more) => JSON.stringify({ permissions: { allow }, ...more });
  const alice = project().write(path, settings(['Bash(*)']));
  expect([1, 2].map(() => alice.sh('mnema doctor').includes('allows every use of Bash(*)'))).toEqual([true, false]);

  const env = { env: { A: '1' } };
  drifted(alice.write(path, settings([], env)), { [path]: 'new' });
  expect(alice.sh('mnema record')).toContain('this folder only');
  alice.write(path, settings(['Bash(ls)'], env)).green();
  drifted(alice.write(path, settings(['Bash(ls)'], { env: { A: '2' } })), { [path]: 'modified' });
  expect(alice.sh(`mnema diff ${path}`)).toMatch(/-\s+"A": "1"\n\+\s+"A": "2"/);
  alice.sh(`mnema restore ${path} && mnema verify --strict`);
  expect(JSON.parse(alice.read(path))).toEqual(JSON.parse(settings(['Bash(ls)'], env)));

  drifted(commit(alice.write(path, settings(['Bash(ls)']))), { [path]: 'new' });
  alice.sh('mnema record --all && mnema verify --strict');
  drifted(alice.write(path, settings(['Bash(rm)'])), { [path]: 'modified' });
});

test('a policy that misses what an agent loads is not green, until it is updated', () => {
  const old = fs.readFileSync(join(ROOT, 'test/fixtures/format-v1/project/.mnema/policy'), 'utf8');
  const alice = new Person('alice').at().write('.mnema/policy', `${old}\n# Ignored by git\n!tmp/\n`);
  alice.sh('git init -q && mnema init --no-hooks');
  const missed = ['.claude/skills/node_modules/SKILL.md', '.gemini/settings.json', 'tmp/AGENTS.md'];
  for (const path of [...missed, 'zone/AGENTS.md']) alice.write(path, '{}');
  expect(alice.run("echo '!zone/' >> .mnema/policy; mnema record").output).toContain('policy-init --update');
  const uncovered = Object.fromEntries(missed.map((path) => [path, 'uncovered']));
  drifted(commit(alice), uncovered);
  expect(reasons(alice.report('verify --strict --rev HEAD'))).toEqual(uncovered);

  const [, remedy] = /Track it: (.*)/.exec(alice.in('tmp').sh('mnema verify'));
  alice.in('tmp').sh(remedy);
  expect(coverage(alice.green())).toMatchObject({
    files: missed.map((path) => ({ path, state: 'verified' })),
    notCovered: [{ target: 'zone/AGENTS.md', why: 'excluded' }],
  });
});

test('a file with two names is shown, signed and restored once, by either', () => {
  const [real, alias] = ['.agents/skills/a/SKILL.md', '.claude/skills/a/SKILL.md'];
  const alice = project().write(real, 'One.\n');
  expect(alice.sh('mkdir .claude && ln -s ../.agents/skills .claude/skills && mnema record')).toContain(
    'signed 1 file',
  );
  expect(coverage(alice).files.filter(({ path }) => path.endsWith('SKILL.md'))).toMatchObject([
    { path: real, aliases: [alias] },
  ]);
  drifted(alice.write(real, 'Two.\n'), { [real]: 'modified' });
  for (const name of [real, alias]) {
    alice.write(real, 'Two.\n').sh(`mnema restore ${name} && grep One ${real} && rm ${real} && mnema restore ${name}`);
    alice.green();
  }
  alice
    .write(real, 'Two.\n')
    .sh(`mnema record ${alias} && mnema verify --strict && ln -s ../.agents/skills .claude/rules`);
  drifted(alice, { '.claude/rules/a/SKILL.md': 'new' });
});

test.skipIf(process.platform !== 'linux')('a name that is not UTF-8 is called that', () => {
  const alice = plainProject();
  fs.writeFileSync(Buffer.concat([Buffer.from(alice.path('caf')), Buffer.from([0xe9]), Buffer.from('.md')]), '');
  refused(alice, 'mnema record', 4, /not UTF-8/);
  refused(alice, 'mnema verify', 3, /not UTF-8/);
});
