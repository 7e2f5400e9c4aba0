import fs from 'node:fs';
import { expect, test } from 'vitest';
import { closeCall, duringCall, observe, openCall } from '../../src/observe/tool-calls.ts';
import { openWorkspace } from '../../src/workspace/find-trail.ts';
import { eventsOf } from '../support/audited.ts';
import { gitProject, plainProject, teammate } from '../support/world.ts';

const NOTE = 'memory/user.md';
const open = (shell) => openWorkspace(shell.dir, shell.options);
let calls = 0;

/** Runs a script as an agent's call: a file tool if it names paths, else a shell command. Gives its steps' paths. */
async function agent(shell, script, paths) {
  const id = `call-${++calls}`;
  await openCall(open(shell), { id, operation: 'tool', paths });
  shell.sh(script);
  const steps = await closeCall(open(shell), id, 'ok');
  return steps.map(({ path, call }) => (call ? path : `nobody: ${path}`));
}

test('a silent change stays suspect through logged writes, until it is signed', async () => {
  const shell = plainProject();
  await agent(shell, 'true');
  const { atime, mtime } = fs.statSync(shell.path(NOTE));
  shell.write(NOTE, 'Likes rum.\n');
  fs.utimesSync(shell.path(NOTE), atime, mtime);
  expect(await agent(shell, `echo a >> ${NOTE}`)).toEqual([NOTE]);
  expect(await agent(shell, `echo b >> ${NOTE}`, [NOTE])).toEqual([NOTE]);
  expect(shell.state(NOTE)).toBe('suspect: modified');
  shell.sh('mnema record');
  await duringCall(open(shell), { id: 'next', operation: 'tool', paths: [NOTE] }, () => shell.write(NOTE, 'c\n'));
  expect(shell.state(NOTE)).toBe('unreviewed');
});

test('a call that was refused is credited with nothing, and overlapping calls chain', async () => {
  const shell = plainProject();
  await openCall(open(shell), { id: 'slow', operation: 'shell' });
  shell.write('memory/new.md', 'one\n');
  expect((await observe(open(shell))).waiting).toEqual(['memory/new.md']);
  await agent(shell, 'echo two >> memory/new.md');
  await closeCall(open(shell), 'slow', 'ok');
  expect(shell.state('memory/new.md')).toBe('unreviewed');

  await openCall(open(shell), { id: 'refused', operation: 'shell' });
  shell.write(NOTE, 'Silent.\n');
  await agent(shell, `echo logged >> ${NOTE}`, [NOTE]);
  const { steps } = await observe(open(shell), () => true);
  expect(steps.map(({ call }) => call?.operation)).toEqual([undefined, 'tool']);
  expect(shell.state(NOTE)).toBe('suspect: modified');
  expect(shell.report('audit verify').events.orphans).toBe(0);
});

test('what git brings is not credited to the agent, and does not spoil its next write', async () => {
  const origin = gitProject(undefined, { init: '--no-hooks' });
  const shell = teammate('bob', origin);
  origin.sh(`echo signed >> ${NOTE} && mnema record && git add -A && git commit -qm signed`);
  expect(await agent(shell, 'git pull -q')).toEqual([]);
  expect(await agent(shell, `echo mine >> ${NOTE}`, [NOTE])).toEqual([NOTE]);
  expect(await agent(shell, 'git stash -q')).toEqual([]);
  expect(await agent(shell, 'git stash pop -q')).toEqual([]);
  expect(shell.state(NOTE)).toBe('unreviewed');

  shell.sh('mnema audit checkpoint && git switch -qc topic && git add -A && git commit -qm mine && git switch -q main');
  origin.sh(`echo again >> ${NOTE} && mnema record && git add -A && git commit -qm again`);
  expect(await agent(shell, `git pull -q && echo more >> ${NOTE}`)).toEqual([NOTE]);
  expect(shell.state(NOTE)).toBe('unreviewed');

  origin.sh('echo unsigned >> CLAUDE.md && git commit -qam unsigned');
  expect(await agent(shell, 'git pull -q && echo more >> CLAUDE.md')).toEqual(['nobody: CLAUDE.md', 'CLAUDE.md']);
  expect(shell.state('CLAUDE.md')).toBe('suspect: modified');

  shell.sh('echo unseen > memory/stashed.md && git stash -qu -- memory/stashed.md');
  expect(await agent(shell, 'git stash pop -q')).toEqual(['nobody: memory/stashed.md']);
});

test('links, ignored files, deletions and a signature in the middle of a command', async () => {
  const shell = gitProject().write('.gitignore', 'CLAUDE.local.md\n').write('docs/rules/a.txt', 'a\n');
  shell.sh('ln -s CLAUDE.md AGENTS.md && ln -s docs/rules skills && mnema record');
  expect((await agent(shell, 'echo a >> CLAUDE.md', ['CLAUDE.md'])).sort()).toEqual(['AGENTS.md', 'CLAUDE.md']);
  expect(await agent(shell, 'echo b > docs/rules/b.txt', ['docs/rules/b.txt'])).toEqual(['skills/b.txt']);
  await agent(shell, 'echo private > CLAUDE.local.md');
  await agent(shell, `echo a >> ${NOTE} && mnema record ${NOTE} && rm ${NOTE}`);
  const files = shell.report().files.filter(({ state }) => state !== 'verified');
  expect(files.map(({ path, state, local }) => [path, state, local])).toEqual([
    ['AGENTS.md', 'unreviewed', undefined],
    ['CLAUDE.local.md', 'unreviewed', true],
    ['CLAUDE.md', 'unreviewed', undefined],
    [NOTE, 'unreviewed', undefined],
    ['skills/b.txt', 'unreviewed', undefined],
  ]);
});

test('a file that git begins to ignore in the middle of a session has no digest from then on', async () => {
  const shell = gitProject().write('.gitignore', `${NOTE}\n`);
  shell.sh('git config core.excludesFile "~/mine"');
  const ways = [
    ['memory/a.md', 'echo a.md > memory/.gitignore'],
    ['memory/b.md', 'echo b.md > ~/mine'],
    [NOTE, `git rm -qf --cached ${NOTE}`],
  ];
  for (const [path, ignore] of ways) {
    for (const script of [`echo shared > ${path}`, `${ignore} && echo private > ${path}`]) {
      const call = { id: `call-${++calls}`, operation: 'tool', paths: [path], session: 'one' };
      // An answer is remembered only once the file system's clock has moved on.
      await duringCall(open(shell), call, () => shell.sh(`${script} && sleep 0.03`));
    }
  }
  expect(eventsOf(shell, 'write').map(({ data }) => 'after' in data)).toEqual(ways.flatMap(() => [true, false]));
});

test('a call about one folder leaves what is known of the others as it was', async () => {
  const shell = plainProject();
  shell.sh('mkdir -p memory/A/deep memory/b && echo 1 | tee memory/A/one.md memory/A/deep/two.md memory/b/three.md');
  shell.sh('mnema record');
  await observe(open(shell));
  shell.write('memory/b/three.md', 'Silent.\n');
  expect(await agent(shell, 'rm memory/A/deep/two.md', ['memory/a'])).toEqual(['memory/A/deep/two.md']);
  expect(await agent(shell, 'echo 2 > memory/A/new.md', ['memory/A/new.md'])).toEqual(['memory/A/new.md']);
  const { steps, state } = await observe(open(shell));
  expect(steps.map(({ path, before, call }) => [path, before !== null, call])).toEqual([
    ['memory/b/three.md', true, undefined],
  ]);
  expect(await observe(open(shell))).toMatchObject({ steps: [], state });
});
