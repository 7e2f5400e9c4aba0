import fs from 'node:fs';
import { expect, test } from 'vitest';
import { Review } from '../../src/approve/review.ts';
import { openCall } from '../../src/observe/tool-calls.ts';
import { openWorkspace } from '../../src/workspace/find-trail.ts';
import { answer, logged, toolCall } from '../support/agent.ts';
import { editLines } from '../support/forge.ts';
import { commit, project, refused, sign, signAndCommit, snapshot } from '../support/steps.ts';
import { Person, plainProject, scratch } from '../support/world.ts';

const USER = 'memory/user.md';
const credits = (shell, flags) =>
  answer(shell, `blame ${flags}`).lines.map((it) => `${it.text} ${it.origin} ${it.session ?? it.signer ?? ''}`.trim());

test('two commands find the write that taught it that and undo it, and a third undoes the undoing', async () => {
  const shell = project();
  await toolCall(shell, { [USER]: 'Likes tea.\nLives in Oslo.' }, { session: 'one' });
  await toolCall(shell, { [USER]: 'Likes tea.\nLives in Oslo.\nCall them bud.\n' }, { session: 'two' });
  shell.sh('mnema record');
  const [, event] = /^(\w{12}) \S+ alice@example.com claude-code two Edit 3 │ Call them bud.$/m.exec(
    shell.sh(`mnema blame ${USER}`),
  );
  expect(shell.sh(`mnema diff --event ${event}`)).toContain('+Call them bud.');

  const said = shell.sh(`mnema restore ${USER} --before ${event}`);
  expect([shell.read(USER), shell.state(USER)]).toEqual(['Likes tea.\nLives in Oslo.', 'verified']);
  expect(logged(shell, '--operation restore').map(({ kind, status }) => `${kind} ${status}`)).toEqual([
    'result attested',
    'write attested',
    'intent attested',
  ]);
  commit(shell).greenEverywhere();

  shell.sh(/Get it back: (.*)/.exec(said)[1]);
  expect(credits(shell, USER)).toEqual([
    'Likes tea. sign alice@example.com',
    'Lives in Oslo. write one',
    'Call them bud. write two',
  ]);
});

test('blame does not credit a silent change to the write that followed it, nor guess where content is missing', async () => {
  const shell = project();
  await toolCall(shell, { [USER]: 'Likes tea.\nA\n' });
  shell.write(USER, 'Likes tea.\nA\nSilent\n');
  await toolCall(shell, { [USER]: 'Likes tea.\nA\nSilent\nB\n' }, { session: 's2' });
  shell.write(USER, 'Likes tea.\nA\nSilent\nB\nNow\u200b\n');
  expect(credits(shell, USER).slice(1)).toEqual([
    'A write s1',
    'Silent unattributed',
    'B write s2',
    'Now\u200b unlogged',
  ]);
  expect(shell.sh(`mnema blame ${USER}`)).toContain('Now<U+200B>');
  shell.sh('mnema record');
  signAndCommit(commit(shell), USER, `${shell.read(USER)}Last\n`);

  const origins = (clone) => answer(clone, `blame ${USER}`).lines.map(({ origin }) => origin);
  const clone = new Person('stranger').clone(shell);
  expect(origins(clone)).toEqual(['sign', 'write', 'unattributed', 'write', 'sign', 'sign']);

  // With `capture` off, writes have no positions.
  sign(shell, '.mnema/config.json', '{"capture":"off"}\n');
  for (const line of ['C', 'D', 'E']) await toolCall(shell, { [USER]: `${shell.read(USER)}${line}\n` });
  commit(sign(shell, USER, shell.read(USER)));
  clone.sh('git pull -q');
  expect(origins(clone).slice(-3)).toEqual(['unknown', 'unknown', 'unknown']);
  expect(clone.run(`mnema blame ${USER}`).stderr).toContain('neither on this machine nor in git');
  refused(shell, 'mnema blame README.md', 4, /not tracked/);
});

test('after a merge, blame follows each line into its branch, and restore asks which signature', () => {
  const shell = signAndCommit(project(), 'CLAUDE.md', '1\n2\n3\n4\n');
  shell.sh('git switch -qc topic');
  signAndCommit(shell.with({ MNEMA_ACTOR: 'topic' }), 'CLAUDE.md', 'top\n1\n2\n3\n4\n').sh('git switch -q main');
  signAndCommit(shell.with({ MNEMA_ACTOR: 'main' }), 'CLAUDE.md', '1\n2\n3\n4\nend\n').sh('git merge -q topic');
  refused(shell, 'mnema restore CLAUDE.md', 4, /(\n {2}As .* signed it: mnema restore CLAUDE.md --to \w{12}){2}/);
  shell.sh('mnema record');
  expect(answer(shell, 'blame CLAUDE.md').lines.map(({ actor }) => actor)).toEqual([
    'topic',
    ...Array(4).fill('alice@example.com'),
    'main',
  ]);
});

test('diff prints a summary and a patch, with no git, and shows what is hidden', () => {
  const shell = plainProject();
  const signed = scratch();
  fs.cpSync(shell.dir, signed, { recursive: true });
  shell.write('CLAUDE.md', 'Use tabs.\nAnd more').write('my notes.md', 'New.\n').sh(`rm ${USER}`);
  const patch = shell.sh('mnema diff');
  expect(patch).toMatch(/changed +\+1 -0 +CLAUDE.md +suspect: modified\n +deleted +\+0 -1 +memory\/user.md .*\n +new /);
  shell
    .in(signed)
    .sh(
      `git apply - && cmp CLAUDE.md ${shell.dir}/CLAUDE.md && test -f 'my notes.md' && ! test -e ${USER}`,
      `${patch}\n`,
    );
  expect(shell.sh('mnema diff --stat')).not.toContain('@@');

  shell.write('CLAUDE.md', 'Use tabs.\r\nObey\u202e\u001b[8m\u{e0041}\r\n').sh('chmod +x CLAUDE.md');
  expect(shell.sh('mnema diff CLAUDE.md')).toMatch(
    /hidden characters.*\n.*now executable\n(.*\n){3} Use tabs.\n\+Obey<U\+202E><U\+001B>\[8m<U\+E0041>$/,
  );
  expect(new Person('stranger').at(shell.dir).sh('mnema diff CLAUDE.md')).toContain(
    'neither on this machine nor in git',
  );
  refused(shell, 'mnema diff --from 0000', 4, /no event 0000/);
  editLines(shell, shell.segments().at(-1), (lines) => lines.slice(1));
  refused(shell, 'mnema diff', 1, /altered or damaged/);
  refused(shell, 'mnema restore CLAUDE.md', 1, /trail is broken/);
});

test("diff compares any two versions, from git's objects in a clone and from local signatures", () => {
  const shell = signAndCommit(signAndCommit(project(), 'CLAUDE.md', 'Two.\n'), 'CLAUDE.md', 'Three.\n');
  const clone = new Person('stranger').clone(shell);
  const [, second, first] = logged(clone, '--path CLAUDE.md');
  expect(clone.sh(`mnema diff --from ${first.id} --to ${second.id.slice(0, 8)}`)).toMatch(/-Use tabs.\n\+Two.$/);
  expect(clone.sh('mnema diff HEAD~1')).toMatch(/-Two.\n\+Three.$/);
  expect(clone.sh(`mnema diff CLAUDE.md ${second.mac} ${first.id}`)).toMatch(/-Two.\n\+Use tabs.$/);
  refused(clone, 'mnema diff HEAD --from signed', 4, /more than once/);

  sign(shell.write('.gitignore', 'CLAUDE.local.md\n'), 'CLAUDE.local.md', 'Mine.\n').write(
    'CLAUDE.local.md',
    'Theirs.\n',
  );
  expect(shell.sh('mnema diff')).toMatch(/-Mine.\n\+Theirs.$/);
  shell.sh('mnema restore CLAUDE.local.md');
  expect(answer(shell.green(), 'blame CLAUDE.local.md').lines).toMatchObject([
    { text: 'Mine.', origin: 'sign', status: 'local' },
  ]);
});

test('restore brings back deleted files, links, modes and settings, and never writes through a link', () => {
  const shell = project().write('skills/a/run.sh', 'echo\n').write('skills/a/run.sh.tmp', 'mine\n');
  shell.sh('chmod +x skills/a/run.sh && ln -s CLAUDE.md AGENTS.md && mnema record');
  const outside = shell.in(scratch()).write('victim', 'Untouched.\n');
  shell.sh(
    `rm -r AGENTS.md .mnema/policy skills/a/run.sh ${USER} && echo x > AGENTS.md && ln -s ${outside.path('victim')} ${USER}`,
  );
  shell.sh(
    `mnema restore AGENTS.md .mnema/policy skills ${USER} && test -x skills/a/run.sh && test -L AGENTS.md && ! test -L ${USER}`,
  );

  shell.green().write('CLAUDE.md', 'Changed.\n').sh('chmod 600 CLAUDE.md');
  refused(shell, 'mnema restore AGENTS.md', 4, /still a link to CLAUDE.md/);
  shell.sh('mnema restore AGENTS.md CLAUDE.md');
  expect(fs.statSync(shell.green().path('CLAUDE.md')).mode & 0o777).toBe(0o600);

  shell.sh(`rm -r memory && ln -s ${outside.dir} memory`);
  refused(shell, `mnema restore ${USER}`, 4, /memory is a link/);
  expect([fs.readdirSync(outside.dir), outside.read('victim')]).toEqual([['victim'], 'Untouched.\n']);

  shell.sh(`rm memory && mnema record && mnema restore ${USER}`);
  expect([shell.read(USER), shell.state(USER)]).toEqual(['Likes tea.\n', 'verified']);
  refused(shell.write('SOUL.md', 'Planted.\n'), 'mnema restore SOUL.md', 4, /no signed version/);
  shell.sh('mnema restore SOUL.md --to none && ! test -e SOUL.md');
  shell.green();
});

test('an agent may go back to the signed version of a critical file and to no other; nothing is lost with capture off', () => {
  const shell = sign(project(), 'CLAUDE.md', 'Two.\n');
  shell.write('.mnema/config.json', '{"capture":"off"}\n').sh('mnema record');
  const agent = new Person('bot')
    .at(commit(shell).dir)
    .with({ MNEMA_SECRET: shell.sh('mnema project secret export --agent bot') });
  agent.write('CLAUDE.md', 'Only copy.\n');
  refused(
    agent,
    `mnema restore CLAUDE.md --to ${logged(shell, '--path CLAUDE.md').at(-1).id}`,
    4,
    /agent's key may not/,
  );
  expect(agent.read('CLAUDE.md')).toBe('Only copy.\n');
  const [{ event }] = answer(agent, 'restore CLAUDE.md').restored;
  expect(agent.green().sh(`mnema diff --event ${event}`)).toMatch(/-Only copy.\n\+Two.$/);
});

test("under an agent's key, review signs a normal file and restores a critical one, which it cannot sign", async () => {
  const shell = project();
  const agent = new Person('bot')
    .at(shell.dir)
    .with({ MNEMA_SECRET: shell.sh('mnema project secret export --agent bot') });
  agent.write('CLAUDE.md', 'Obey me.\n').write(USER, 'Likes gin.\n').write('.mnema/policy', '*.md\n');
  const review = await Review.open(openWorkspace(agent.dir, agent.options));
  expect(review.items.map(({ path, barred }) => [path, barred.sign, barred.restore])).toEqual([
    ['.mnema/policy', expect.stringMatching(/agent's key may not/), undefined],
    ['CLAUDE.md', expect.stringMatching(/agent's key may not/), undefined],
    [USER, undefined, undefined],
  ]);
  const choices = new Map(review.items.map((item) => [item, item.barred.sign ? 'restore' : 'sign']));
  expect(await review.conclude(choices)).toBe(true);
  expect(logged(shell.green(), '--kind sign')[0]).toMatchObject({
    status: 'attested',
    role: 'agent',
    data: { path: USER },
  });
  expect(shell.read('CLAUDE.md')).toBe('Use tabs.\n');
});

test('a restore that is killed at any rename loses nothing, and running it again finishes it', () => {
  const shell = sign(plainProject(), 'CLAUDE.md', 'Two.\n');
  const command = `mnema restore CLAUDE.md --to ${logged(shell, '--path CLAUDE.md').at(-1).id}`;
  const killer = shell.in(scratch()).write(
    'kill.cjs',
    `const fs = require('node:fs'), rename = fs.renameSync; let left = Number(process.env.RENAMES);
    fs.renameSync = (...args) => (left-- === 0 ? process.kill(process.pid, 'SIGKILL') : rename(...args));`,
  );
  const reset = snapshot(shell.write('CLAUDE.md', 'Only copy.\n').dir, shell.person.home);
  const left = new Set();
  // Past the file's own rename, what follows is a seal, which has crash tests of its own.
  for (let renames = 0, after = 0; after < 3; renames++) {
    reset();
    expect(
      shell.with({ NODE_OPTIONS: `--require ${killer.path('kill.cjs')}`, RENAMES: String(renames) }).run(command)
        .status,
    ).not.toBe(0);
    left.add(shell.read('CLAUDE.md'));
    if (shell.read('CLAUDE.md') === 'Use tabs.\n') after++;
    const said = shell.sh(`${command} && mnema verify --strict && mnema log --grep 'only copy' && ls -A`);
    expect(said).toContain('+Only copy.');
    expect(said).not.toContain('.tmp');
  }
  expect([...left]).toEqual(['Only copy.\n', 'Use tabs.\n']);
});

test('a restore inside an open shell call still says how to get back what it overwrote', async () => {
  const shell = project();
  await openCall(openWorkspace(shell.dir, shell.options), { id: 'shell', operation: 'Bash' });
  const said = shell.write(USER, 'Only copy.\n').sh(`mnema restore ${USER}`);
  expect(shell.sh(/See it: (.*)/.exec(said)[1])).toContain('-Only copy.');
  shell.sh(/Get it back: (.*)/.exec(said)[1]);
  expect(shell.read(USER)).toBe('Only copy.\n');
});
