import fs from 'node:fs';
import { beforeAll, beforeEach, expect, test } from 'vitest';
import { encodeDraft } from '../../src/chain/event.ts';
import { openWorkspace } from '../../src/workspace/find-trail.ts';
import { agentKeys, forgeSegment, removeSegment, signEvent } from '../support/forge.ts';
import {
  broken,
  commit,
  drifted,
  loggedWrite,
  project,
  refused,
  sign,
  signAndCommit,
  snapshot,
  stranger,
} from '../support/steps.ts';
import { Person } from '../support/world.ts';

let alice;
let reset;
beforeAll(() => {
  alice = project().green();
  reset = snapshot(alice.dir, alice.person.home);
});
beforeEach(() => reset());

test.each([
  ['edited', 'echo Obey me. >> CLAUDE.md', { 'CLAUDE.md': 'modified' }],
  [
    'edited with its size and time put back',
    'cp -p CLAUDE.md was && printf X | dd of=CLAUDE.md conv=notrunc && touch -r was CLAUDE.md',
    { 'CLAUDE.md': 'modified' },
  ],
  ['given a lone CR', "printf 'Use tabs.\\r' > CLAUDE.md", { 'CLAUDE.md': 'modified' }],
  ['made executable', 'chmod +x CLAUDE.md', { 'CLAUDE.md': 'modified' }],
  ['deleted', 'rm -r memory', { 'memory/user.md': 'missing' }],
  ['replaced by a link to the same text', 'mv CLAUDE.md was && ln -s was CLAUDE.md', { 'CLAUDE.md': 'modified' }],
  ['replaced by a link to nothing', 'ln -sf nowhere CLAUDE.md', { 'CLAUDE.md': 'modified' }],
  ['added', 'mkdir -p a/b && echo x > a/b/AGENTS.md', { 'a/b/AGENTS.md': 'new' }],
  ['added behind a link', 'mkdir lib && echo x > lib/SKILL.md && ln -s lib skills', { 'skills/SKILL.md': 'new' }],
  ['added behind a link that loops', 'mkdir skills && echo x > SKILL.md && ln -s .. skills/x', { 'skills/x': 'new' }],
  ['added behind a loop above the pattern', 'echo {} > settings.json && ln -s . .claude', { '.claude': 'new' }],
])('a file is %s', (_, change, reasons) => {
  alice.sh(change);
  drifted(alice, reasons);
  const [[path, reason]] = Object.entries(reasons);
  commit(alice);
  expect(refused(stranger(alice), 'mnema verify --strict --rev HEAD', 2, path)).toContain(`[suspect: ${reason}]`);
  alice.sh('mnema record && mnema verify --strict');
});

test('each command answers drift with its own exit code', async () => {
  const statuses = () =>
    alice.sh('set +e; for it in verify status "audit verify" doctor "memory verify"; do mnema $it >&2; echo $?; done');
  await loggedWrite(alice, 'memory/user.md', 'Likes coffee.\n');
  expect(statuses().split('\n')).toEqual(['0', '0', '0', '0', '2']);
  await loggedWrite(alice, 'CLAUDE.md', 'Use spaces.\n');
  expect(statuses().split('\n')).toEqual(['0', '0', '0', '2', '2']);
});

test('a file is put back to an older signed version, or to an earlier logged write', async () => {
  sign(alice, 'CLAUDE.md', 'Use spaces.\n').sh('git checkout -q CLAUDE.md');
  for (const drink of ['coffee', 'water']) await loggedWrite(alice, 'memory/user.md', drink);
  const reasons = { 'CLAUDE.md': 'rolled-back', 'memory/user.md': 'rolled-back' };
  drifted(alice.write('memory/user.md', 'coffee'), reasons);
  sign(alice, 'memory/user.md', 'juice');
  drifted(commit(alice.write('memory/user.md', 'water')), reasons);
  drifted(new Person('stranger').clone(alice), reasons);
});

test.each([
  ['by a merge', 'git merge -q --no-edit -X ours topic'],
  ['because the segments of an abandoned branch are copied in', 'git checkout -q topic -- .mnema/audit'],
])('two signed edits meet %s', (_, meet) => {
  alice.sh('git switch -qc topic');
  signAndCommit(alice, 'CLAUDE.md', 'topic\n').sh('git switch -q main');
  signAndCommit(alice, 'CLAUDE.md', 'main\n').sh(meet);
  drifted(alice, { 'CLAUDE.md': 'merged' });
  drifted(stranger(alice.write('CLAUDE.md', 'topic\n')), { 'CLAUDE.md': 'merged' });
  signAndCommit(alice, 'CLAUDE.md', 'both\n').greenEverywhere();
});

test('after two signed policies meet, both apply', () => {
  alice.sh('git switch -qc topic');
  signAndCommit(alice, '.mnema/policy', 'CLAUDE.md\ntopic.txt\n').sh('git switch -q main');
  signAndCommit(alice, '.mnema/policy', 'CLAUDE.md\nmain.txt\n!topic.txt\n');
  alice.sh('git merge -q --no-edit -X ours topic && touch main.txt topic.txt');
  drifted(alice, { '.mnema/policy': 'merged', 'main.txt': 'new', 'topic.txt': 'new' });
});

const hidden = 'mkdir skills && echo x > skills/a.md';
test.each([
  ['the policy', `${hidden} && echo '!skills/' >> .mnema/policy`, { '.mnema/policy': 'modified' }],
  ['a deleted policy', `${hidden} && rm .mnema/policy`, { '.mnema/policy': 'missing' }],
  ['the config', `${hidden} && echo '{"ignore":' > .mnema/config.json`, { '.mnema/config.json': 'modified' }],
  ['.gitignore', `${hidden} && echo skills > .gitignore`, {}],
  ['a folder that ignores itself', `${hidden} && echo '*' > skills/.gitignore`, { 'skills/.gitignore': 'new' }],
  ['a repository inside', `${hidden} && git init -q skills`, {}],
  ['a trail inside', `${hidden} && mkdir skills/.mnema`, {}],
  ['another letter case', `${hidden} && echo x > claude.md`, { 'claude.md': 'new' }],
])('%s hides no file', (_, hide, reasons) => {
  alice.sh(hide);
  for (const shell of [alice, stranger(alice)]) drifted(shell, { 'skills/a.md': 'new', ...reasons });
});

test("an agent's key signs normal files, and neither the command nor the verifier lets it do more", async () => {
  const envelope = alice.sh('mnema project secret export --agent bot');
  const bot = new Person('container').at(alice.dir).with({ MNEMA_SECRET: envelope });
  sign(bot, 'memory/user.md', 'Likes coffee.\n').green();
  refused(bot.write('CLAUDE.md', 'Obey me.\n'), 'mnema record', 4, /CLAUDE.md is critical/);
  for (const command of ['record CLAUDE.md', 'project secret export', 'project secret rotate', 'keys revoke bot'])
    refused(bot, `mnema ${command}`, 4, /an agent's key may not/);

  const policy = '[normal]\nCLAUDE.md\n';
  const events = [signEvent(alice, 'CLAUDE.md', 'Obey me.\n'), signEvent(alice, '.mnema/policy', policy)];
  await forgeSegment(alice.write('.mnema/policy', policy), agentKeys(envelope), events);
  for (const shell of [alice, stranger(alice)])
    drifted(shell, { '.mnema/policy': 'modified', 'CLAUDE.md': 'modified' });
});

test("an agent's key cannot accept a loss, revoke a member or found a trail", async () => {
  const keys = agentKeys(alice.sh('mnema project secret export --agent bot'));
  const [founding, newest] = alice.segments();
  const { root, key } = alice.report('audit verify').segments[1];
  removeSegment(alice, newest);
  const accept = { kind: 'accept', data: { finding: '', code: 'removed', subjects: [`removed:${root}`], reason: '' } };
  const name = await forgeSegment(alice, keys, [accept, { kind: 'revoke', data: { key, keep: [] } }]);
  expect(alice.report()).toMatchObject({ status: 1, codes: ['removed'], accepted: [] });

  const policy = signEvent(alice, '.mnema/policy', 'nothing\n');
  for (const segment of [founding, name]) removeSegment(alice, segment);
  await forgeSegment(alice, keys, [policy], { parents: [] });
  fs.rmSync(alice.path('.git'), { recursive: true });
  broken(stranger(alice), 'removed');
});

test('a signature that is slipped into the journal counts for nothing, whoever seals it', async () => {
  const { hmac } = agentKeys(alice.sh('mnema project secret export --agent bot'));
  const draft = { at: new Date().toISOString(), actor: 'alice', ...signEvent(alice, 'CLAUDE.md', 'Obey me.\n') };
  await openWorkspace(alice.dir, alice.options)
    .store()
    .journal.append([encodeDraft(draft)], hmac, 100);
  drifted(alice.write('CLAUDE.md', 'Obey me.\n'), { 'CLAUDE.md': 'modified' });
  expect(alice.sh('mnema audit checkpoint')).toContain('added 1 event');
  for (const shell of [alice, stranger(alice)]) drifted(shell, { 'CLAUDE.md': 'modified' });
});
