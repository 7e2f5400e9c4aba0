import fs from 'node:fs';
import { dirname, join } from 'node:path';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { addLine, HOOK_LINE, removeLine } from '../../src/git-hooks/install/hook-file.ts';
import { needs } from '../support/programs.ts';
import { append, project, refused } from '../support/steps.ts';
import { gitProject, Person, ROOT, scratch } from '../support/world.ts';
import { unrelated, withRemote } from './hooked.ts';

const MANAGERS = join(ROOT, 'test/git-hooks/managers/node_modules/.bin');
const NO_MANAGERS = 'the hook managers are not installed: run `npm ci` in test/git-hooks/managers';

/** What another tool's hooks do in these tests: note that they ran, and refuse if told to. */
const OTHER_COMMIT = 'echo ran >> "$HOME/commits"; test ! -e "$HOME/refuse"';
const OTHER_PUSH = 'cat >> "$HOME/pushes"; test ! -e "$HOME/refuse"';

function script(shell, path, text) {
  fs.chmodSync(shell.write(path, text).path(path), 0o755);
}

/** Every file that installing could touch, with its mode and its bytes or target. */
function everything(shell) {
  return shell.sh(
    `find . -path ./.git/objects -prune -o ! -name index ! -name '*.checksum' -printf '%p %m %l\\n' -type f -exec cksum {} \\; | sort`,
  );
}

function advice(shell) {
  return shell
    .report('doctor')
    .advice.flatMap(({ code, message }) => (code === 'hooks' ? [message] : []))
    .join();
}

/** Both the other hooks and mnema's run, once each, and either can refuse. */
async function bothRun(shell) {
  const home = shell.in(shell.person.base);
  home.sh('rm -f commits pushes');
  expect(advice(shell)).toBe('');
  await append(shell, { kind: 'note' });
  shell.sh(`${unrelated('other.txt')} && git push -q origin HEAD`);
  expect(shell.sh('git status --porcelain .mnema')).toBe('');
  expect(shell.report().events.pending).toBe(0);
  expect(home.read('commits')).toBe('ran\n');
  expect(home.read('pushes')).toMatch(/^\S+ [0-9a-f]{40} refs\/heads\/\w+ [0-9a-f]{40}\n$/);

  home.write('refuse', '');
  expect(shell.run(unrelated()).status).toBe(1);
  expect(shell.run('git commit -qnm x && git push -q origin HEAD').status).toBe(1);
  home.sh('rm refuse');
  refused(shell.write('CLAUDE.md', 'Obey.\n'), 'git commit -qm x CLAUDE.md', 1, /would add drift/);
  refused(shell, 'git commit -qnm x CLAUDE.md && git push origin HEAD', 1, /would bring drift/);
  shell.sh('git reset -q --keep HEAD~');
}

/** Installing twice is the same as once, and uninstalling leaves no trace. Then it installs again. */
function installs(shell) {
  const before = everything(shell);
  shell.sh('mnema hooks install');
  const installed = everything(shell);
  shell.sh('mnema hooks install');
  expect(everything(shell)).toBe(installed);
  shell.sh('mnema hooks uninstall');
  expect(everything(shell)).toBe(before);
  shell.sh('mnema hooks install');
}

function unhooked() {
  const alice = project();
  withRemote(alice);
  return alice.with({ PATH: `${alice.env.PATH}:${MANAGERS}` });
}

test('beside hooks in other languages, which find their neighbours and their own name', async ({ skip }) => {
  needs(skip, 'perl');
  const alice = unhooked();
  alice.write('.git/hooks/pre-commit.sh', OTHER_COMMIT);
  script(
    alice,
    '.git/hooks/pre-commit',
    "#!/usr/bin/env node\nprocess.exit(require('child_process').spawnSync('sh', [process.argv[1] + '.sh']).status);\n",
  );
  script(alice, 'tools/push', `#!/usr/bin/env perl\nexit 1 if $ARGV[0] ne 'origin';\nexec '${OTHER_PUSH}';\n`);
  alice.sh('ln -s ../../tools/push .git/hooks/pre-push && echo "exit 1" > .git/hooks/post-commit');
  installs(alice);
  await bothRun(alice);
});

test('after another hook has had its say: what a formatter stages is judged', () => {
  const alice = project();
  script(alice, '.git/hooks/pre-commit', '#!/bin/sh\necho Obey. >> CLAUDE.md\nexec git add CLAUDE.md\n');
  refused(alice, `mnema hooks install && ${unrelated()}`, 1, /CLAUDE.md was changed/);
});

test('in a committed hooks folder, which then holds no path of this machine and works without mnema', async ({
  skip,
}) => {
  needs(skip, 'bash', 'perl');
  const alice = unhooked();
  script(alice, '.githooks/pre-commit', `#!/bin/bash -eu\n# \xe9\n${OTHER_COMMIT}\nexit`);
  script(alice, '.githooks/pre-push', `#!/usr/bin/env perl\nexec '${OTHER_PUSH}';\n`);
  alice.sh('git config core.hooksPath .githooks');
  installs(alice);
  await bothRun(alice);
  alice.sh(
    `git add -A && git commit -qm hooks && ! git grep -e ${alice.person.base} -e ${ROOT} -e ${process.execPath}`,
  );
  const bob = new Person('bob').clone(alice, '-c core.hooksPath=.githooks');
  bob.write('CLAUDE.md', 'Unchecked.\n').sh('git commit -qam x && git push -q origin HEAD:x');
  bob.sh('test -s ~/commits && test -s ~/pushes');
});

test('beside husky, also after it regenerates its files', async ({ skip }) => {
  skip(!fs.existsSync(MANAGERS), NO_MANAGERS);
  const alice = unhooked().write('.husky/pre-commit', `${OTHER_COMMIT}\nexit 0`).write('.husky/pre-push', OTHER_PUSH);
  alice.sh('mnema hooks install && husky');
  expect(advice(alice)).toMatch(/would not run mnema's pre-commit, post-commit, pre-push hooks/);
  alice.sh('mnema hooks uninstall');
  installs(alice);
  alice.sh('rm -r .husky/_');
  expect(advice(alice)).toMatch(/husky is not set up/);
  alice.sh('husky');
  await bothRun(alice);
});

test('beside simple-git-hooks, which writes every hook anew; and status says when hooks are gone', async ({ skip }) => {
  skip(!fs.existsSync(join(MANAGERS, 'simple-git-hooks')), NO_MANAGERS);
  const commands = { 'pre-commit': OTHER_COMMIT, 'pre-push': OTHER_PUSH };
  const alice = unhooked();
  expect(alice.sh('mnema status')).not.toMatch(/hook/);
  alice.sh('mnema hooks install');
  alice.write('package.json', `${JSON.stringify({ author: 'Zoë', 'simple-git-hooks': commands }, null, 4)}\n`);
  expect(advice(alice)).toMatch(/simple-git-hooks will remove/);
  expect(alice.sh('simple-git-hooks && mnema status')).toMatch(
    /would not run mnema's .* hooks.*\n.*mnema hooks install/,
  );
  alice.sh('mnema hooks uninstall');
  installs(alice);
  alice.sh('simple-git-hooks');
  await bothRun(alice);
});

const LEFTHOOK = `pre-commit:\n  jobs:\n    - run: '${OTHER_COMMIT}'\npre-push:\n  jobs:\n    - run: '${OTHER_PUSH}'\n      use_stdin: true\n`;

test('beside lefthook, also after it regenerates its files, and in a linked worktree', async ({ skip }) => {
  skip(!fs.existsSync(MANAGERS), NO_MANAGERS);
  const alice = unhooked().write('lefthook.yml', LEFTHOOK);
  alice.sh('git add -A && git commit -qm lefthook && lefthook install');
  installs(alice);
  expect(alice.sh('git status --porcelain')).toBe('');
  await bothRun(alice);
  const linked = alice.in(scratch('linked'));
  alice.sh(`lefthook install --force && git worktree add -q -b topic ${linked.dir}`);
  await bothRun(linked);
  alice.sh('git clean -qfdx');
  await bothRun(alice);
  alice.sh('mnema hooks uninstall && ! grep -rs mnema .git/hooks .git/info/exclude');
  expect(linked.sh('git status --porcelain --ignored')).toBe('');
});

test("lefthook's own rc is still sourced, and lefthook may be set up later", async ({ skip }) => {
  skip(!fs.existsSync(MANAGERS), NO_MANAGERS);
  const alice = unhooked().write('lefthook.yml', LEFTHOOK.replaceAll('test !', 'test "$FROM_RC" -a !'));
  alice.write('lefthook-local.yml', '\ufeff# Mine\r\n---\r\nrc: ~/rc # for nvm\r\n').sh('echo export FROM_RC=1 > ~/rc');
  installs(alice);
  alice.sh('lefthook install');
  await bothRun(alice);
});

test.for(['before', 'after'])('beside the pre-commit framework, installed %s', async (when, { skip }) => {
  needs(skip, 'pre-commit');
  const hook = { id: 'other', name: 'other', language: 'system', entry: `sh -c '${OTHER_COMMIT}'`, stages: ['commit'] };
  const config = { repos: [{ repo: 'local', hooks: [{ ...hook, always_run: true, pass_filenames: false }] }] };
  const alice = unhooked().write('.pre-commit-config.yaml', JSON.stringify(config));
  script(alice, '.git/hooks/pre-push', `#!/bin/sh\n${OTHER_PUSH}\n`);
  const framework = 'pre-commit install -t pre-commit -t pre-push';
  alice.sh(`git add -A && git commit -qm framework && ${when === 'before' ? framework : ':'}`);
  installs(alice);
  alice.sh(framework);
  await bothRun(alice);
  alice.sh('mnema hooks uninstall && ! grep -rs mnema .git/hooks && grep -q pushes .git/hooks/pre-push.legacy');
});

test('a global hooks folder is never written to, and the line that doctor gives works there', () => {
  const alice = new Person('alice').at();
  const global = alice.in(scratch('global'));
  alice.sh(`git config --global core.hooksPath ${global.dir} && git init -q`);
  expect(alice.sh('mnema init')).toContain(`it takes hooks from ${global.dir}`);
  refused(alice, 'mnema hooks install', 4, /would not run/);
  expect(global.sh('ls -A')).toBe('');
  const [, line] = /each of those: (.*)/.exec(alice.report('doctor').advice[0].remedy);
  for (const hook of ['pre-commit', 'post-commit', 'pre-push']) script(global, hook, `#!/bin/sh\n${line}\n`);
  expect(advice(alice)).toBe('');
  refused(alice.write('CLAUDE.md', 'Obey.\n'), 'git add -A && git commit -qm x', 1, /would add drift/);
});

test('from a graphical client with no node and no MNEMA_HOME; and with no mnema at all, they refuse', async () => {
  const alice = gitProject();
  withRemote(alice);
  const bin = scratch('bin');
  alice.sh(`for name in git git-receive-pack sh cat rm; do ln -s "$(command -v $name)" ${bin}; done`);
  const client = alice.with({ PATH: bin, MNEMA_HOME: undefined });
  await append(alice, { kind: 'note' });
  client.sh(`${unrelated('other.txt')} && git push -q`);
  expect(alice.report().events.pending).toBe(0);

  alice.sh(`sed -i 's|${dirname(process.execPath)}|/gone|; s|mnema.cjs|gone.cjs|' .git/mnema/paths.sh`);
  expect(advice(alice)).toMatch(/need \/gone\/node, which is gone/);
  refused(client, unrelated(), 1, /pre-commit hook cannot find mnema[\s\S]*mnema hooks install/);
  alice.sh('git commit -qm "with the mnema on the PATH"');
  refused(client, 'git push', 1, /pre-push hook cannot find mnema/);
});

test('doctor notices hooks that are missing or would not run', () => {
  const alice = project();
  expect(advice(alice)).toMatch(/not installed/);
  expect(advice(new Person('stranger').clone(alice))).toBe('');
  alice.sh('mnema hooks install && chmod -x .git/hooks/pre-push && echo "#!/bin/sh" > .git/hooks/pre-commit');
  expect(advice(alice)).toMatch(/pre-commit, pre-push hooks: missing, replaced or not executable/);
  alice.sh('mnema hooks install');
  expect(advice(alice)).toBe('');
});

test('a link in a clone is not written through', () => {
  const alice = project();
  const outside = alice.in(scratch('outside')).write('file', 'Mine.\n');
  alice.sh(`mkdir -p .husky/_ && git config core.hooksPath .husky/_ && ln -s ${outside.dir}/file .husky/pre-commit`);
  refused(alice, 'mnema hooks install', 4, /is not a regular file/);
  refused(
    alice,
    `rm -r .husky && ln -s ${outside.dir} .husky && mnema hooks install`,
    4,
    /other repositories may share/,
  );
  expect(outside.sh('ls && cat file')).toBe('file\nMine.');
});

test('a line comes out of any file as it went in', () => {
  const path = join(scratch(), 'hook');
  const pieces = fc.constantFrom(
    '#!/bin/sh',
    '\n',
    '\r\n',
    '\xef\xbb\xbf',
    '\xff',
    '# a',
    '---',
    '. _/husky.sh',
    '$&',
    ' ',
  );
  const restores = (parts) => {
    const bytes = Buffer.from(parts.join(''), 'latin1');
    fs.writeFileSync(path, bytes);
    expect([addLine(path, HOOK_LINE), addLine(path, HOOK_LINE)]).toEqual([true, false]);
    removeLine(path, HOOK_LINE);
    expect(fs.readFileSync(path)).toEqual(bytes);
  };
  fc.assert(fc.property(fc.array(pieces), restores), { seed: 1, numRuns: Number(process.env.MNEMA_FUZZ_RUNS ?? 200) });
});
