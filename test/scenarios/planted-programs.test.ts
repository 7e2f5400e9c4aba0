/** A clone holds programs with the names of those that mnema starts, and the PATH leads to them. */
import fs from 'node:fs';
import { expect, test } from 'vitest';
import { sendTo } from '../hosts/installed.ts';
import { BIN, gitProject, Person, scratch } from '../support/world.ts';

const NAMES = ['git', 'gh', 'ssh', 'node', 'mnema', 'cat', 'rm', 'agent'];
const MNEMA = `${process.execPath} ${BIN}`;

/** `ran` gives the planted programs that were started. */
function planted(shell) {
  const log = `${scratch()}/log`;
  fs.writeFileSync(log, '');
  for (const path of NAMES.flatMap((name) => [name, `node_modules/.bin/${name}`])) {
    shell.write(path, `#!/bin/sh\necho ${path} >> ${log}\nexit 1\n`);
    fs.chmodSync(shell.path(path), 0o755);
  }
  const alias = `${scratch()}/alias`;
  fs.symlinkSync(shell.dir, alias);
  const entries = ['.', '', 'node_modules/.bin', shell.path('node_modules/.bin'), `${alias}/node_modules/.bin`];
  return {
    exposed: shell.with({ PATH: [...entries, shell.env.PATH].join(':') }),
    ran: () => fs.readFileSync(log, 'utf8'),
  };
}

test('neither mnema nor the git that it starts runs them', () => {
  const alice = gitProject();
  const { exposed, ran } = planted(alice);
  exposed.sh(
    `${MNEMA} verify --strict && cd memory && ${MNEMA} verify --rev HEAD && cd / && ${MNEMA} -C ${alice.dir} status`,
  );

  const own = alice.person.at(`${alice.person.base}/bin`);
  for (const name of ['ssh', 'gh']) own.write(name, `#!/bin/sh\necho own ${name} >&2\nexit 1\n`).sh(`chmod +x ${name}`);
  expect(exposed.run(`${MNEMA} anchor-add git-signed --url ssh://git@witness.invalid/w.git`).output).toContain(
    'own ssh',
  );
  expect(exposed.run(`${MNEMA} anchor-add gist`).output).toContain('own gh');
  expect(ran()).toBe('');
});

test("git in the user's home is found, even if that home is a repository", () => {
  const person = new Person('alice');
  const home = person.at(person.base);
  home.sh('git init -q && git init -q work');
  const shell = home.in('work').write('CLAUDE.md', 'Use tabs.\n');
  shell.write('../bin/git', `#!/bin/sh\n: > ${person.base}/used\nexec ${shell.sh('command -v git')} "$@"\n`);
  shell.sh('chmod +x ../bin/git && mnema init && test -f ../used');
});

test('the hooks do not run them, also once the noted Node is gone', () => {
  const alice = gitProject();
  const git = alice.sh('command -v git');
  alice.sh(`mnema agent install claude-code && git init -q --bare ~/remote && git remote add origin ~/remote`);
  alice.sh(
    `sed -i 's|${process.execPath}|/gone/node|; s|mnema.cjs|gone.cjs|' .git/mnema/paths.sh $MNEMA_HOME/hosts/mnema.sh`,
  );
  const { exposed, ran } = planted(alice.write('CLAUDE.md', 'Use spaces.\n'));
  exposed.sh(`${MNEMA} record && ${git} commit -qm spaces CLAUDE.md && ${git} push -q origin main`);
  const write = { hook_event_name: 'PreToolUse', tool_name: 'Write', tool_input: { file_path: 'CLAUDE.md' } };
  expect(sendTo('claude-code', exposed, write).stdout).toContain('"ask"');
  expect(ran()).toBe('');
});

test("the user's own command is not looked for in the current folder", () => {
  const alice = gitProject();
  const { ran } = planted(alice);
  const exposed = alice.with({ PATH: `.::${alice.env.PATH}` });
  for (const command of ['run', 'test']) expect(exposed.run(`${MNEMA} ${command} -- agent`).status).toBe(127);
  expect(exposed.sh(`${MNEMA} run -- env node -p 1+1`)).toBe('2');
  expect(ran()).toBe('');
  // As after `npm run`.
  alice.with({ PATH: `${alice.env.PATH}:${alice.path('node_modules/.bin')}` }).run('mnema test -- agent');
  expect(ran()).toBe('node_modules/.bin/agent\n');
});

test('the config of a bare repository that a clone holds is not obeyed', () => {
  const alice = gitProject();
  alice.sh(`git clone -q --bare . inner && mnema -C inner verify --rev HEAD && touch inner/refs/keep`);
  alice.sh(`git config -f inner/config core.bare false && git config -f inner/config core.worktree .`);
  alice.sh(`git config -f inner/config core.fsmonitor 'touch ${alice.path('ran')}; false' && git add inner`);
  alice.sh('mnema -C inner verify --rev HEAD');
  expect(fs.existsSync(alice.path('ran'))).toBe(false);
});
