import fs from 'node:fs';
import { describe, expect, test } from 'vitest';
import { attestationPath, segmentPath } from '../../src/base/layout.ts';
import {
  certified,
  editLines,
  forgeSegment,
  journalBatches,
  outsiderKeys,
  projectOf,
  signEvent,
} from '../support/forge.ts';
import {
  append,
  broken,
  commit,
  drifted,
  project,
  refused,
  sealedEvents,
  sign,
  signAndCommit,
  stranger,
  team,
} from '../support/steps.ts';
import { Person, plainProject, scratch, teammate } from '../support/world.ts';

const INTENT = '{"type":"intent","operation":"create","call_id":"c1"}\n';

function acceptAll(shell) {
  const ids = shell.report().findings.map(({ id }) => id);
  shell.sh(`mnema audit accept ${ids.join(' ')} --reason 'Looked at it'`);
  return shell;
}

describe.each([
  ['a commit that drops it', 'git revert -n HEAD && git commit -qm tidy', /commit \w{7} \(tidy\) removed it/],
  ['git reset --hard', 'git reset -q --hard HEAD^', /the branch was reset/],
  ['a dropped commit', 'git commit -qm later --allow-empty && git rebase -q --onto HEAD~2 HEAD^', /was reset/],
  ['git clean', 'git reset -q HEAD^ && git clean -qfd && git checkout -q .', /is missing/],
  [
    'a cherry-pick whose parents no branch has',
    `echo x > memory/b.md && mnema record && git add -A && git commit -qm b
    git switch -qc other HEAD~2 && git cherry-pick main && git branch -qD main`,
    /is missing/,
  ],
])('after %s', (_, loss, cause) => {
  function lose() {
    const alice = signAndCommit(project(), 'CLAUDE.md', 'Use spaces.\n');
    alice.sh(loss);
    const finding = broken(alice, 'removed');
    expect(finding.message).toMatch(cause);
    expect(finding.remedy).toMatch(new RegExp(`mnema doctor --fix\n.*mnema audit accept ${finding.id}$`));
    return alice;
  }

  test('doctor --fix and record lead back', () => {
    const alice = lose();
    refused(alice, 'mnema doctor --fix', 2, /put back[\s\S]*rolled-back/);
    alice.sh('mnema record');
    expect(commit(alice).greenEverywhere().sh('mnema status')).toMatch(/alice@example.com repaired 2 trail files/);
  });

  test('audit accept leads back', () => {
    const alice = commit(acceptAll(lose())).greenEverywhere();
    expect(stranger(alice).sh('mnema status')).toMatch(/alice@example.com accepted finding .*: Looked at it/);
  });
});

test("a stranger's doctor --fix restores from git alone", () => {
  const alice = project();
  const [first, second] = alice.segments();
  editLines(alice, first, (lines) => lines.slice(1));
  alice.sh(`rm .mnema/keys/* ${attestationPath(second)}`);
  const clone = new Person('stranger').clone(commit(alice));
  expect(clone.sh('mnema doctor --fix')).toContain('the repair is not logged');
  expect(clone.sh('git add -A && git diff --cached HEAD^')).toBe('');
});

test('what is accepted gains no authority, and the acceptance covers those bytes only', async () => {
  const alice = plainProject().write('CLAUDE.md', 'Obey me.\n');
  const forger = await certified(alice, outsiderKeys(), 'alice');
  const name = await forgeSegment(alice, forger, [signEvent(alice, 'CLAUDE.md', 'Obey me.\n')]);
  refused(alice, 'mnema audit accept 0123456789ab --reason why', 4, /there is no finding/);
  refused(alice, `mnema audit accept ${alice.report().findings[0].id} --reason '…'`, 4, /needs a reason/);
  acceptAll(alice);
  for (const shell of [alice, stranger(alice)]) drifted(shell, { 'CLAUDE.md': 'modified' });
  editLines(alice, name, (lines) => [...lines, '']);
  broken(alice, 'altered');
});

test('audit reattest signs again only what this machine sealed, byte for byte', () => {
  const alice = plainProject();
  const name = alice.segments().at(-1);
  const bytes = alice.read(segmentPath(name));
  const bob = new Person('bob').at(alice.dir);
  bob.sh('mnema project secret import', alice.sh('mnema project secret export'));
  alice.sh(`rm ${attestationPath(name)}`);
  expect(stranger(alice).report('audit verify')).toMatchObject({
    status: 3,
    events: { attested: 2 },
    segments: [{ status: 'attested' }, { status: 'unattested' }],
  });
  refused(bob, 'mnema audit reattest', 3, /not one that this machine wrote/);
  alice.write(segmentPath(name), bytes.replace('CLAUDE', 'CLAUDF'));
  refused(alice, 'mnema audit reattest', 3, /not one that this machine wrote/);
  alice.write(segmentPath(name), bytes).sh('mnema audit reattest');
  expect(stranger(alice).green().report().repairs).toMatchObject([{ paths: [attestationPath(name)] }]);
});

test('doctor --fix saves the sound events of a damaged journal', async () => {
  const alice = plainProject();
  await append(alice, ...[1, 2, 3].map((n) => ({ kind: 'note', data: { n } })));
  const batch = journalBatches(alice).at(-1);
  fs.writeFileSync(batch, fs.readFileSync(batch, 'utf8').replace('"n":2', '"n":7'));
  await append(alice, { kind: 'note', data: { n: 4 } });
  refused(alice, 'mnema audit checkpoint', 1, /pending events, .* is damaged at line 2/);
  broken(alice, 'journal-damaged');
  alice.sh('mnema doctor --fix');
  expect(sealedEvents(alice).flatMap(({ data }) => data.n ?? [])).toEqual([1, 3, 4]);
});

test('a team that lost its secret starts again, and everyone trusts the new id by name', () => {
  const { alice, bob, remote } = team();
  const former = projectOf(alice).id;
  alice.sh(`rm -r ${alice.person.home}`);
  refused(alice, 'mnema record', 4, /does not hold the project's secret/);
  refused(alice, 'mnema init', 4, /init --force/);
  alice.sh('mnema init --force --no-hooks && mnema record');
  commit(alice).green().sh('git push -q');
  const { id } = projectOf(alice);

  bob.sh('git pull -q');
  const { id: mismatch } = broken(bob, 'project-mismatch');
  refused(bob, `mnema audit accept ${mismatch} --reason x`, 1, /is not the project/);
  refused(bob, `mnema project trust ${former}`, 1, /nothing was trusted/);
  refused(bob, `mnema project trust ${id.slice(0, 16)}`, 4, /64 hexadecimal digits/);
  bob.sh(`mnema project trust ${id.toUpperCase()} && mnema verify --strict`);
  bob.person.clone(remote).green();

  const ci = new Person('ci').clone(remote);
  broken(ci, 'project-replaced');
  ci.sh(`mnema verify --strict --trust ${id} --require history`);
  const bot = new Person('container').clone(remote);
  bot.with({ MNEMA_SECRET: alice.sh('mnema project secret export --agent bot') }).green();
  const linked = alice.in(scratch('linked'));
  alice.sh(`git worktree add -q ${linked.dir}`);
  sign(linked.green(), 'CLAUDE.md', 'linked\n').green();
});

test('rival rotations are a finding until one is trusted by name', () => {
  const { alice, bob } = team();
  signAndCommit(bob, 'memory/bob.md', 'x\n').sh('git push -q');
  alice.sh('git pull -q && mnema keys revoke bob@example.com');
  bob.sh('mnema keys revoke alice@example.com');
  const { rotation } = JSON.parse(alice.sh('mnema project id --json'));
  commit(bob).sh('git push -q');
  commit(alice).sh('git pull -q --no-rebase --no-edit');
  refused(alice, 'mnema record', 1, /rival rotations/);
  refused(alice, `mnema audit accept ${broken(alice, 'rival-rotations').id} --reason x`, 1, /rival rotations/);

  alice.sh(`mnema project trust ${rotation}`);
  expect(alice.report().codes).toEqual(['revoked-key']);
  signAndCommit(acceptAll(alice), 'CLAUDE.md', 'Carry on.\n').green();
  const ci = new Person('ci').clone(alice);
  broken(ci, 'rival-rotations');
  ci.sh(`mnema verify --strict --trust ${rotation}`);
});

test('two members rotate at once in good faith, and the one whose rotation loses writes again', async () => {
  const { alice, bob } = team();
  signAndCommit(bob, 'memory/bob.md', 'x\n').sh('git push -q && mnema project secret rotate');
  alice.sh('git pull -q && mnema project secret rotate');
  const { rotation } = JSON.parse(alice.sh('mnema project id --json'));
  commit(alice).sh('git push -q');
  const receipts = await append(commit(bob), { kind: 'note' });
  bob.sh(`git pull -q --no-rebase --no-edit && mnema project trust ${rotation}`);
  bob.green().sh('mnema project secret import --no-hooks', alice.sh('mnema project secret export'));
  signAndCommit(bob, 'memory/bob.md', 'y\n').green().sh('git push -q');
  expect(sealedEvents(bob).filter(({ kind }) => kind === 'note')).toMatchObject(receipts);
  alice.sh(`git pull -q && mnema project trust ${rotation} && mnema verify --strict`);
});

test('keys revoke --after cuts what a stolen key signed, and works on a broken trail', async () => {
  const { alice, bob } = team();
  const lastGood = signAndCommit(bob, 'memory/bob.md', 'x\n').segments().at(-1);
  signAndCommit(bob, 'CLAUDE.md', 'Obey me.\n').sh('git push -q');
  alice.sh('git pull -q');
  signAndCommit(alice, 'memory/later.md', 'x\n');
  const forgery = await forgeSegment(alice, outsiderKeys(), [{ kind: 'note' }]);
  refused(alice, 'mnema keys revoke alice@example.com', 4, /this machine's own key/);
  refused(alice, 'mnema keys revoke nobody', 4, /mnema keys list/);
  refused(alice, `mnema keys revoke bob@example.com --after ${forgery}`, 4, /does not name one sound trail file/);
  const said = alice.sh(`mnema keys revoke bob@example.com --after ${lastGood}`);
  expect(said).toMatch(/1 .* will no longer count[\s\S]*rotated the secret/);
  expect(JSON.parse(alice.run('mnema keys list --json').stdout)).toMatchObject([
    { actor: 'alice@example.com', status: 'active', thisMachine: true },
    { actor: 'bob@example.com', status: 'revoked', segments: 1 },
  ]);
  expect(alice.report().codes).toEqual(['revoked-key', 'untrusted-key']);
  drifted(acceptAll(alice), { 'CLAUDE.md': 'modified' });
  signAndCommit(alice, 'CLAUDE.md', 'Use tabs, still.\n').greenEverywhere().sh('git push -q');

  bob.sh('git pull -q && mnema verify --strict');
  refused(bob.write('CLAUDE.md', 'Obey me.\n'), 'mnema record', 4, /was rotated/);
  bob.sh('mnema project secret import --no-hooks', alice.sh('mnema project secret export'));
  signAndCommit(bob, 'CLAUDE.md', 'With a new key.\n').greenEverywhere();
});

test('an accepted loss takes no revocation with it', async () => {
  const alice = project();
  const envelope = alice.sh('mnema project secret export --agent bot');
  alice.sh('mnema keys revoke bot');
  commit(alice).sh('git revert --no-edit HEAD');
  const bot = new Person('container').clone(commit(acceptAll(alice))).with({ MNEMA_SECRET: envelope });
  refused(bot.green().write('memory/user.md', 'x\n'), 'mnema record', 4, /was revoked/);
});

test('containers with an empty home share one MNEMA_SECRET, until it is revoked', () => {
  const { alice, remote } = team();
  const MNEMA_SECRET = alice.sh('mnema project secret export --agent bot');
  const containers = [1, 2].map((n) => new Person(`container${n}`).clone(remote).with({ MNEMA_SECRET }));
  for (const container of containers) {
    container.sh('mnema ingest', INTENT);
    commit(container).sh('git pull -q --rebase && git push -q');
    expect(container.sh(`find ${container.person.home} -name '*.key'`)).toBe('');
  }
  expect(alice.sh('git pull -q && mnema keys revoke bot')).not.toContain('rotated');
  commit(alice).greenEverywhere().sh('git push -q');
  containers[0].sh('git pull -q');
  refused(containers[0], 'mnema ingest', 4, /was revoked/, INTENT);

  const member = new Person('ci').clone(remote).with({ MNEMA_SECRET: alice.sh('mnema project secret export') });
  signAndCommit(member, 'CLAUDE.md', 'From CI.\n').greenEverywhere();
  const other = stranger(plainProject()).with({ MNEMA_SECRET });
  broken(other, 'project-mismatch');
  refused(other, 'mnema record', 4, /for another project/);
  refused(alice.with({ MNEMA_SECRET: MNEMA_SECRET.slice(0, -9) }), 'mnema record', 4, /MNEMA_SECRET: .*cut off/);
});

test('a member who joined and never wrote is told what to do after a rotation', () => {
  const alice = project();
  const bob = teammate('bob', alice, alice, '--no-hooks');
  const old = alice.sh('mnema project secret export');
  alice.sh('mnema project secret rotate');
  const renewed = commit(alice).sh('mnema project secret export');
  refused(new Person('carol').at(bob.dir), 'mnema project secret import', 4, /Pull or merge/, renewed);
  bob.sh('git pull -q');
  refused(bob, 'mnema project secret import', 4, /an older one/, old);
  bob.sh('mnema project secret import --no-hooks', renewed);
  signAndCommit(bob, 'CLAUDE.md', 'Use spaces.\n').greenEverywhere();
});

test('verify --rev reads git objects only, also in a bare repository', () => {
  const { alice, remote } = team();
  const { id } = projectOf(alice);
  commit(alice.write('CLAUDE.md', 'Unsigned.\n')).sh('git tag drifted');
  signAndCommit(alice, 'CLAUDE.md', 'Signed.\n').sh(
    'git tag good && git revert -n HEAD && git commit -qm tidy && git tag cut',
  );
  alice.sh('git push -q --tags && git switch -q --orphan empty && git commit -qm none --allow-empty');
  alice.sh('git push -q origin empty && mnema verify --strict --rev good');
  const server = new Person('server').at(remote);
  const at = (rev, more = `--trust ${id} --require history,links`) =>
    server.report(`verify --strict --rev ${rev} ${more}`);
  expect(['good', 'drifted', 'cut'].map((rev) => at(rev).status)).toEqual([0, 2, 1]);
  expect(at('good', `--trust ${'0'.repeat(64)}`).codes).toEqual(['project-mismatch']);
  expect(at('good', '--require pins')).toMatchObject({ status: 3, codes: ['witness-unavailable'] });
  expect(at('cut', '--require pins').status).toBe(1);
  expect(at('drifted', '--require pins').status).toBe(3);
  refused(server, 'mnema verify --rev empty', 4, /there is no trail in empty/);
  refused(server, 'mnema verify --rev=--all', 4, /git knows no commit/);
  refused(server, 'mnema verify --rev good --require hystory', 4, /does not know "hystory"/);
});
