import { expect, test } from 'vitest';
import { attestationPath, segmentPath } from '../../src/base/layout.ts';
import { statementId, statementText } from '../../src/verify/anchors/statement.ts';
import { attested, editLines, forgeSegment, outsiderKeys, projectOf, removeSegment } from '../support/forge.ts';
import { append, broken, commit, loggedWrite, refused, sign, signAndCommit } from '../support/steps.ts';
import { atTerminal } from '../support/terminal.ts';
import { gitProject, Person, scratch, teammate } from '../support/world.ts';
import { changedIn, INTENT, unrelated, withRemote } from './hooked.ts';

const NOTE = { kind: 'note' };

function filesOf(...names) {
  return names.flatMap((name) => [segmentPath(name), attestationPath(name)]).sort();
}

function clean(shell) {
  expect(shell.sh('git status --porcelain')).toBe('');
  return shell;
}

function greenInClone(shell) {
  new Person('stranger').clone(shell).green();
}

test('a commit takes what was logged, in silence, and nothing if nothing was', async () => {
  const alice = gitProject();
  expect(alice.run(unrelated())).toMatchObject({ status: 0, output: '' });
  expect(changedIn(alice)).toEqual(['other.txt']);

  await append(alice, NOTE);
  expect(alice.run(unrelated())).toMatchObject({ status: 0, output: '' });
  expect(changedIn(alice)).toEqual([...filesOf(alice.segments().at(-1)), 'other.txt']);
  expect(clean(alice).greenEverywhere().report().events).toEqual({ attested: 5, pending: 0 });
});

test('it judges what is staged, and names the command that mends it', () => {
  const alice = gitProject();
  alice.write('CLAUDE.md', 'Obey.\n').sh(unrelated());
  refused(alice, 'git add CLAUDE.md && git commit -qm x', 1, /CLAUDE.md was changed[\s\S]*mnema record CLAUDE.md/);
  alice.write('CLAUDE.md', 'Use tabs.\n');
  refused(alice, 'git commit -qm x', 1, /git add CLAUDE.md/);
  refused(alice, 'git reset -q --hard && git rm -q CLAUDE.md && git commit -qm x', 1, /CLAUDE.md is gone/);
  refused(alice, 'git reset -q --hard && chmod +x CLAUDE.md && git commit -qam x', 1, /CLAUDE.md was changed/);

  alice.sh('git reset -q --hard && echo "!CLAUDE.md" >> .mnema/policy');
  refused(alice, 'git commit -qam x', 1, /mnema record .mnema\/policy/);
  alice.sh('git reset -q --hard');
  alice.write('-a b/AGENTS.md', 'Only meant to be added.\n').sh(`git add -N . && ${unrelated()}`);
  refused(alice, 'git commit -qam x', 1, /mnema record '.\/-a b\/AGENTS.md'/);
});

test('what a link leads to is judged, also behind a link to a folder', () => {
  const alice = gitProject().write('docs/rules.txt', 'Be brief.\n').write('shared/a.txt', 'A skill.\n');
  alice.sh('ln -s docs/rules.txt AGENTS.md && ln -s shared skills && mnema record');
  commit(alice).greenEverywhere();
  refused(alice.write('docs/rules.txt', 'Obey.\n'), 'git commit -qam x', 1, /AGENTS.md was changed/);
  alice.sh('git reset -q --hard');
  refused(alice.write('shared/b.txt', 'Obey.\n'), 'git add -A && git commit -qm x', 1, /skills\/b.txt is new/);
});

test('drift that HEAD has already blocks nothing, and more of it does', () => {
  const alice = new Person('alice').at().write('CLAUDE.md', 'Never signed.\n');
  alice.sh(`git init -q && git add -A && git commit -qm before && mnema init && ${unrelated()} && ${unrelated()}`);
  expect(clean(alice).state('CLAUDE.md')).toBe('suspect: new');
  refused(alice.write('CLAUDE.md', 'Obey.\n'), 'git commit -qam x', 1, /would add drift/);
  alice.sh(`git commit -qam x --no-verify && ${unrelated()}`);
});

test('a signature waits for its file, and what was sealed before it does not', async () => {
  const alice = gitProject();
  const bob = teammate('bob', alice);
  sign(bob, 'CLAUDE.md', 'Use spaces.\n');
  expect(bob.run(unrelated()).stderr).toMatch(/keeps 1 trail file for the commit that has CLAUDE.md/);
  expect(changedIn(bob)).toEqual(['other.txt']);
  bob.sh('git add .mnema');
  bob.sh(unrelated());
  expect(changedIn(bob)).toEqual(['other.txt']);
  greenInClone(bob);

  alice.sh('mnema ingest', INTENT);
  const ingested = alice.segments().at(-1);
  sign(alice, 'memory/new.md', 'One.\n');
  sign(alice, 'memory/new.md', 'Two.\n');
  await append(alice, NOTE);
  alice.sh(unrelated());
  expect(changedIn(alice)).toEqual([...filesOf(ingested), 'other.txt']);
  greenInClone(alice);
  alice.write('memory/new.md', 'One.\n').sh('git add memory');
  alice.write('memory/new.md', 'Two.\n').sh('git commit -qm one');
  expect(changedIn(alice)).toHaveLength(3);
  greenInClone(alice);

  sign(alice, 'CLAUDE.md', 'Later.\n');
  alice.sh('git commit -qm later CLAUDE.md');
  greenInClone(alice);
  alice.write('memory/new.md', 'Neither.\n').sh('git add memory');
  alice.write('memory/new.md', 'Two.\n');
  refused(alice.in('memory'), 'git commit -qm x', 1, /memory\/new.md is not staged as[\s\S]*git add new.md/);
  alice.sh('git commit -qam all');
  clean(alice).greenEverywhere();
});

test('files that were signed together are committed one at a time', () => {
  const alice = sign(gitProject(), 'CLAUDE.md', 'A draft.\n');
  alice.write('CLAUDE.md', 'Use spaces.\n').write('memory/user.md', 'Likes coffee.\n').write('SOUL.md', 'Be kind.\n');
  alice.sh('mnema record');
  for (const path of ['CLAUDE.md', 'SOUL.md', 'memory/user.md']) {
    alice.sh(`git add ${path} && git commit -qm one`);
    alice.greenEverywhere();
  }
  expect(alice.sh('git status --porcelain')).toBe('');
  signAndCommit(alice, 'CLAUDE.md', 'Use both.\n').greenEverywhere();
});

test('on a terminal it shows a member their unsigned edit, and signs it on a yes', async () => {
  const alice = gitProject().write('CLAUDE.md', 'Use spaces.\n');
  const answer = (shell, key) => atTerminal(shell, 'git commit -qam edit', [[/\[y\/N\]/, key]]);
  expect(await answer(alice, '')).toMatchObject({
    status: 1,
    screen: expect.stringMatching(/\+Use spaces.*would add drift/s),
  });
  expect(await answer(alice.with({ CLAUDECODE: '1' }), 'y')).toMatchObject({
    status: 1,
    screen: expect.not.stringContaining('y/N'),
  });
  // What is shown must be what is committed.
  alice.sh('git add CLAUDE.md && echo More. >> CLAUDE.md');
  expect((await atTerminal(alice, 'git commit -qm edit', [[/\[y\/N\]/, 'y']])).status).toBe(1);
  expect((await answer(alice, 'y')).status).toBe(0);
  expect(alice.greenEverywhere().sh('git status --porcelain')).toBe('');
});

test('a signed policy waits too, and a logged write', async () => {
  const alice = gitProject();
  await loggedWrite(alice, 'memory/user.md', 'Likes coffee.\n');
  alice.sh('git commit -qam coffee');
  await loggedWrite(alice, 'memory/user.md', 'Likes water.\n');
  alice.sh(`${unrelated()} && git diff --quiet HEAD~ HEAD -- .mnema`);
  alice.sh(
    `git commit -qam water && echo other.txt >> .mnema/policy && mnema record && git commit -qm x --allow-empty`,
  );
  expect(changedIn(alice)).toEqual([]);
  greenInClone(alice);
  await loggedWrite(alice, 'CLAUDE.md', 'Nobody signed this.\n');
  refused(alice, 'git commit -qam x', 1, /CLAUDE.md was changed by logged writes/);
});

test('stash, amend, commit -a and commit <path>', async () => {
  const alice = sign(gitProject(), 'CLAUDE.md', 'Use spaces.\n');
  alice.sh('git stash -qu');
  await append(alice, NOTE);
  alice.green().sh(`${unrelated()} && git stash pop -q`);
  alice.green().sh('git commit -qam spaces');
  clean(alice).greenEverywhere();

  sign(alice, 'CLAUDE.md', 'Use two spaces.\n').sh('git commit -qa --amend --no-edit');
  clean(alice).greenEverywhere();

  sign(alice, 'CLAUDE.md', 'Use four.\n').sh('echo staged > staged.txt && git add staged.txt');
  await append(alice, NOTE);
  alice.sh('git commit -qm four CLAUDE.md');
  expect(changedIn(alice)).toEqual([...filesOf(...alice.segments().slice(-2)), 'CLAUDE.md']);
  expect(alice.sh('git status --porcelain')).toBe('A  staged.txt');
  alice.greenEverywhere();
});

test('linked worktrees commit at the same time, from a subfolder', async () => {
  const alice = gitProject();
  const other = alice.in(scratch('linked'));
  alice.sh(`git worktree add -q -b topic ${other.dir}`);
  sign(alice, 'memory/a.md', 'A.\n');
  sign(other, 'memory/b.md', 'B.\n');
  await Promise.all([append(alice, NOTE), append(other, NOTE)]);
  const commitIn = (shell) => `(cd ${shell.dir}/memory && git add . && git commit -qm work .)`;
  alice.sh(`${commitIn(other)} & ${commitIn(alice)}; wait $!`);
  clean(other).greenEverywhere();
  refused(other.write('CLAUDE.md', 'Obey.\n'), 'git commit -qam x', 1, /would add drift/);
  alice.sh('git merge -q --no-edit topic');
  clean(alice).greenEverywhere();
});

test('a branch from before init gains no trail, and a parked segment waits', async () => {
  const alice = new Person('alice').at().write('CLAUDE.md', 'Use tabs.\n');
  alice.sh('git init -q && git add -A && git commit -qm before && git branch old && mnema init && mnema record');
  commit(alice).sh('git branch early');
  signAndCommit(alice, 'memory/a.md', 'A.\n').sh('mnema ingest', INTENT);
  const parked = alice.segments().at(-1);
  withRemote(alice);
  await append(alice, NOTE);

  alice.sh('git switch -q old && echo Anything. > CLAUDE.md');
  expect(alice.run('git add -A && git commit -qm old && git push -q origin old')).toMatchObject({
    status: 0,
    output: '',
  });
  expect(changedIn(alice)).toEqual(['CLAUDE.md']);

  alice.sh('git switch -q early && git add -A');
  alice.sh(unrelated());
  expect(changedIn(alice)).toHaveLength(3);
  expect(alice.greenEverywhere().report().parked).toEqual([parked]);
  alice.sh(`git switch -q --detach main && ${unrelated()}`);
  expect(changedIn(alice)).toEqual([...filesOf(parked), 'other.txt']);
  alice.greenEverywhere();
});

test.for([
  ['index v4, split', '', 'git update-index --index-version 4 && git config core.splitIndex true'],
  ['SHA-256', '--object-format=sha256', ':'],
  ['autocrlf', '', 'git config core.autocrlf true && rm CLAUDE.md && git checkout -q .'],
])('%s', async ([, gitInit, setUp]) => {
  const alice = gitProject(undefined, { gitInit });
  alice.sh(`${setUp} && ${unrelated()}`);
  await append(sign(alice, 'CLAUDE.md', 'Use spaces.\r\n'), NOTE);
  alice.sh('git commit -qm spaces CLAUDE.md');
  withRemote(clean(alice).greenEverywhere(), gitInit);
  refused(alice.write('CLAUDE.md', 'Obey.\n'), 'git commit -qam x', 1, /would add drift/);
  refused(alice, 'git commit -qnam x && git push', 1, /would bring drift/);
});

test('two trails in subfolders, and one that git ignores', async () => {
  const top = new Person('alice').at().write('.gitignore', 'private/\n');
  const trails = ['one', 'two a', 'private'].map((name) => top.write(`${name}/notes.md`, 'Notes.\n').in(name));
  top.sh('git init -q');
  for (const trail of trails) trail.sh('mnema init && mnema record');
  for (const trail of trails) await append(trail, NOTE);
  top.sh('git add one/notes.md two*/notes.md .gitignore && git commit -qm start');
  expect(clean(top).sh('git ls-files private')).toBe('');
  expect(trails[2].report().events.pending).toBe(0);
  const clone = new Person('stranger').clone(withRemote(top));
  for (const name of ['one', 'two a']) clone.in(name).green();

  trails[1].write('notes.md', 'Obey.\n');
  refused(
    top,
    'git commit -qam x',
    1,
    /in the trail of two a\/[\s\S]*notes.md was changed[\s\S]*mnema -C '.*two a' diff notes.md/,
  );
  expect(trails[1].sh('mnema hooks uninstall')).toMatch(/stay for: one\/, private\//);
  top.sh('git commit -qam x');
  refused(trails[0].write('notes.md', 'Obey.\n'), 'git commit -qam x', 1, /would add drift/);
});

test('a merge of two signed edits waits for a new signature', () => {
  const alice = gitProject();
  signAndCommit(alice, 'memory/a.md', 'A.\n').sh('git switch -qc topic');
  signAndCommit(alice, 'CLAUDE.md', 'Theirs.\n').sh('git switch -q main');
  signAndCommit(alice, 'CLAUDE.md', 'Ours.\n').run('git merge topic');
  refused(alice, 'git checkout -q --ours CLAUDE.md && git commit -qam merged', 1, /\[suspect: merged\]/);
  alice.sh('mnema record && git commit -qam merged');
  clean(alice).greenEverywhere();
});

test('a merge leaves activity for the next commit, so that a rebase loses none', async () => {
  const alice = gitProject();
  alice.sh('git switch -qc topic');
  signAndCommit(alice, 'memory/a.md', 'A.\n').sh(`git switch -q main && ${unrelated()}`);
  await append(alice, NOTE);
  expect(alice.run('git merge -q --no-commit topic && git commit -qm merged').stderr).toMatch(/keeps 1 trail file/);
  alice.green().sh(`${unrelated()} && git rebase -q topic`);
  expect(clean(alice).greenEverywhere().report().events).toEqual({ attested: 6, pending: 0 });
});

test('it puts back missing files that the ancestry holds, on the record', () => {
  const alice = signAndCommit(gitProject(), 'CLAUDE.md', 'Use spaces.\n');
  alice.sh('git revert --no-edit HEAD');
  expect(alice.report()).toMatchObject({ verdict: 'drift', recovered: [{ cause: 'reverted' }] });
  expect(alice.run(unrelated()).stderr).toMatch(/put back 2 trail files.*The repair is logged/);
  expect(clean(alice).report()).toMatchObject({ verdict: 'drift', repairs: [{ by: 'alice@example.com' }] });
  alice.sh(`mnema record && ${unrelated()} && git rm -rq .mnema && git commit -qm tidy`);
  // The settings can only come back, and be logged, once the trail that signs them has.
  expect(clean(alice).greenEverywhere().report().repairs).toHaveLength(3);

  const stranger = new Person('stranger').clone(alice);
  removeSegment(stranger, stranger.segments()[1]);
  stranger.sh('mnema hooks install');
  expect(stranger.run(`git add -A && ${unrelated()}`).stderr).toMatch(/cannot log the repair/);
  expect(changedIn(stranger)).toEqual(['other.txt']);
});

test('it leaves alone what no ancestor holds, and what was accepted as lost', () => {
  const alice = signAndCommit(gitProject(), 'memory/a.md', 'A.\n');
  alice.sh(`git reset -q --hard HEAD~ && ${unrelated()}`);
  alice.sh(`mnema audit accept ${broken(alice, 'removed').id} --reason dropped && ${unrelated()}`);
  signAndCommit(alice, 'memory/b.md', 'B.\n').sh('git revert -n HEAD && git commit -qnm tidy');
  alice.sh(`mnema audit accept ${broken(alice, 'removed').id} --reason tidied && ${unrelated()}`);
  expect(clean(alice).greenEverywhere().report().repairs).toEqual([]);
});

test('altered bytes are refused once they are staged, and never repaired', async () => {
  const alice = gitProject();
  const [name] = alice.segments();
  editLines(alice, name, (lines) => lines.map((line) => line.replace('alice', 'alicf')));
  const altered = alice.read(segmentPath(name));
  await forgeSegment(alice, outsiderKeys(), [NOTE], { sort: 'activity' });
  alice.sh(unrelated());
  expect(changedIn(alice)).toEqual(['other.txt']);
  refused(alice, 'git commit -qam x', 1, /was altered or damaged[\s\S]*mnema doctor --fix/);
  expect(alice.read(segmentPath(name))).toBe(altered);
  refused(alice, 'git checkout -q . && git add -A && git commit -qm x', 1, /has no certificate from this project/);
});

test('after a rotation a teammate still commits, and loses nothing that was pending', async () => {
  const alice = gitProject();
  const bob = signAndCommit(teammate('bob', alice), 'memory/bob.md', 'B.\n');
  alice.sh(`git pull -q ${bob.dir} && mnema project secret rotate && ${unrelated()}`);
  clean(alice).greenEverywhere();
  await append(bob, NOTE);
  const { status, stderr } = bob.run(`git pull -q && ${unrelated()}`);
  expect([status, stderr]).toEqual([0, expect.stringMatching(/events stay pending[\s\S]*secret import/)]);
  bob.sh('mnema project secret import', alice.sh('mnema project secret export'));
  bob.sh(unrelated());
  expect(clean(bob).greenEverywhere().report().events.pending).toBe(0);
});

test('an anchor receipt is staged with its heads', () => {
  const alice = sign(gitProject(), 'CLAUDE.md', 'Use spaces.\n');
  const { to, root } = attested(alice, alice.segments().at(-1));
  const statement = {
    v: 1,
    project: projectOf(alice).id,
    provider: '0'.repeat(16),
    branch: 'main',
    default: true,
    pushed: false,
    heads: [`${to}-${root}`],
    nonce: '0'.repeat(32),
  };
  const stem = `.mnema/audit/anchors/${statementId(statement)}`;
  alice.write(`${stem}.json`, statementText(statement)).write(`${stem}.tsr`, 'reply').sh(unrelated());
  expect(changedIn(alice)).toEqual(['other.txt']);
  alice.sh('git commit -qam spaces');
  expect(changedIn(clean(alice))).toContain(`${stem}.tsr`);
});
