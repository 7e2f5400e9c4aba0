import fs from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { gitProject, plainProject } from '../support/world.ts';
import { anchors, bareRepository, change, receipts, serve } from './support.ts';

const patiently = { timeout: 90_000, interval: 200 };

async function stamping(shell, settings = {}) {
  const server = await serve();
  shell.write('.mnema/config.json', JSON.stringify(settings));
  shell.sh(
    `mnema record && mnema anchor-add rfc3161 --offline --url ${server.base}/tsa --ca ${server.shell.path('root.pem')}`,
  );
  return server;
}

function sign(shell, text) {
  shell.write('memory/user.md', text).sh('mnema record');
}

function stateFile(shell, name) {
  return shell.sh(`find ${shell.person.home} -name ${name}`);
}

test('a stamp follows a number of events, and a number of hours', async () => {
  const shell = plainProject();
  const server = await stamping(shell, { anchorEveryEvents: 2, anchorEveryHours: 1 });
  sign(shell, 'one');
  expect(server.requests()).toEqual([]);
  sign(shell, 'two');
  await expect.poll(() => shell.report('doctor').advice, patiently).toEqual([]);
  anchors(shell, 'match');

  fs.writeFileSync(stateFile(shell, 'anchor-tally.json'), JSON.stringify({ events: 0, since: Date.now() - 3_600_000 }));
  sign(shell, 'three');
  await expect.poll(() => receipts(shell), patiently).toHaveLength(4);
  anchors(shell, 'match');
});

test('a provider that hangs holds up no write or commit, and its stamp is tried again', async () => {
  // If anything waited for the provider, or shared a pipe with what does, it would outlast the test.
  const shell = gitProject().with({ MNEMA_NETWORK_SECONDS: '3600' });
  const server = await stamping(shell, { anchorEveryEvents: 1 });
  server.mode('hang');
  change(shell, 'one');
  await expect.poll(server.requests, patiently).toHaveLength(1);
  change(shell, 'two');
  expect(shell.report('doctor').advice.map(({ code }) => code)).toEqual(['unanchored', 'anchor-queued']);
  expect(server.requests()).toHaveLength(1);

  server.mode('up');
  await fetch(`${server.base}/hang-up`);
  await expect.poll(() => shell.report('doctor').advice, patiently).toEqual([]);
  anchors(shell, 'match');
});

test('a stamp that failed is tried again at the next seal', async () => {
  const shell = plainProject();
  const server = await stamping(shell);
  server.mode('down');
  expect(shell.run('mnema anchor').status).toBe(3);
  server.mode('up');
  sign(shell, 'later');
  await expect.poll(() => shell.report('doctor').advice, patiently).toEqual([]);
  anchors(shell, 'match');
});

test('a push is stamped once it has gone through, and one that is refused is not', async () => {
  const [origin, witness] = [bareRepository(), bareRepository()];
  const alice = gitProject();
  alice.sh(`mnema anchor-add git-signed --url ${witness.dir} && git add -A && git commit -qm witness`);
  origin.write('hooks/update', '#!/bin/sh\nsleep 1; test $1 = refs/heads/main\n').sh('chmod +x hooks/update');
  alice.sh(`git remote add origin ${origin.dir} && git switch -q -c refused`);
  change(alice, 'Never arrives.');
  expect(alice.run('git push -q origin refused').status).toBe(1);
  alice.sh('git push -q -u origin main');
  await expect.poll(() => witness.sh('git rev-list --all --count'), patiently).toBe('1');
  const stamped = JSON.parse(witness.sh('git show $(git rev-list --all):anchor.json'));
  expect(stamped).toMatchObject({ branch: 'main', pushed: true, default: true });
  anchors(alice, 'ahead');
});

test('commands that anchor nothing load neither pkijs nor isomorphic-git, nor reach a provider', async () => {
  const shell = gitProject();
  const server = await stamping(shell);
  server.shell.sh('git init -q --bare witness.git');
  shell.sh(`mnema anchor-add git-signed --url ${server.base}/witness.git && mnema anchor`);
  const loads = (script) => {
    const { status, stderr } = shell.with({ NODE_DEBUG: 'module,esm' }).run(script);
    expect(status).toBe(0);
    return ['pkijs', 'isomorphic-git'].filter((name) => stderr.includes(join('node_modules', name)));
  };
  expect(loads('mnema anchor-verify')).toEqual(['pkijs', 'isomorphic-git']);
  const asked = server.requests().length;
  shell.write('CLAUDE.md', 'Use spaces.\n');
  expect(loads('mnema record; mnema verify; mnema doctor; mnema log; git add -A; git commit -qm x')).toEqual([]);
  expect(server.requests()).toHaveLength(asked);
});
