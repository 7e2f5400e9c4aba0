/** Reverts, resets, stashes and forced pushes: what git or the home still holds goes on counting. */
import { describe, expect, test } from 'vitest';
import { toolCall } from '../support/agent.ts';
import {
  broken,
  commit,
  drifted,
  loggedWrite,
  project,
  sealedEvents,
  sign,
  signAndCommit,
  team,
} from '../support/steps.ts';
import { gitProject, Person, plainProject } from '../support/world.ts';

const MEMORY = 'memory/user.md';
const fresh = (shell) => new Person('stranger').clone(shell, '--single-branch');

describe('a revert', () => {
  test("of a newcomer's first commit, through a merged branch, rolls the file back and loses no event", () => {
    const { alice, bob } = team();
    signAndCommit(bob, 'CLAUDE.md', 'Use spaces.\n').sh('git push -q');
    alice.sh('git pull -q && mnema verify && git switch -qc undo && git revert --no-edit HEAD');
    alice.sh('git switch -q main && git merge -q --no-ff --no-edit undo && git push -q');
    const clone = fresh(alice);
    for (const shell of [alice, clone]) {
      drifted(shell, { 'CLAUDE.md': 'rolled-back' });
      expect(shell.report().recovered).toMatchObject([{ cause: 'reverted' }]);
      expect(shell.sh('mnema log CLAUDE.md')).toContain('bob@example.com');
    }
    expect(clone.report('verify --strict --rev HEAD')).toMatchObject({ status: 2, codes: [] });
    alice.sh('mnema record CLAUDE.md');
    expect(commit(alice).greenEverywhere().report().recovered).toEqual([]);
  });

  test("of a key's files alone breaks nothing, and one approval puts them back", () => {
    const { alice, bob } = team();
    sign(bob, 'CLAUDE.md', 'Use spaces.\n').sh('git add .mnema/keys && git commit -qm key');
    commit(bob).sh('git revert --no-edit HEAD~ && git push -q');
    alice.sh('git pull -q');
    alice.greenEverywhere().sh('mnema approve --yes');
    new Person('shallow').clone(alice, '--depth 1').green();
    alice.sh('git rm -q .mnema/keys/bob* && git commit -qm tidy');
    broken(fresh(alice), 'untrusted-key');
  });

  test("is put back by a member's next commit", () => {
    const alice = gitProject();
    signAndCommit(alice, 'CLAUDE.md', 'Use spaces.\n');
    const segments = alice.segments();
    alice.sh('git revert --no-edit HEAD && echo code > code.txt && git add code.txt && git commit -qm code');
    expect(fresh(alice).segments()).toEqual(expect.arrayContaining(segments));
  });

  test('of logged writes is rolled back until one approval, also while its files are put back and not committed', async () => {
    const alice = gitProject();
    for (const drink of ['rum', 'gin']) {
      await loggedWrite(alice, MEMORY, `Likes ${drink}.\n`);
      commit(alice);
    }
    alice.sh('git revert --no-edit HEAD && mnema approve --yes');
    alice.greenEverywhere();
  });

  test('is no removal while a squash or a cherry-pick of it waits to be committed', () => {
    const alice = signAndCommit(project(), 'CLAUDE.md', 'Use spaces.\n');
    alice.sh('git switch -qc undo && git revert --no-edit HEAD && git switch -q main');
    for (const script of ['git merge -q --squash undo', 'git cherry-pick -n undo']) {
      alice.sh(`git reset -q --hard && ${script}`);
      drifted(alice, { 'CLAUDE.md': 'rolled-back' });
    }
  });

  test('of a squash counts the segments that no commit has held but in an archive', () => {
    const alice = project();
    alice.sh('git branch before');
    signAndCommit(alice, 'CLAUDE.md', 'Use spaces.\n').sh('mnema audit archive --all');
    commit(alice).sh('git switch -q before && git merge -q --squash main');
    commit(alice).sh('git revert --no-edit HEAD');
    drifted(fresh(alice), { 'CLAUDE.md': 'rolled-back' });
  });

  test('hides nothing: not under another message, not a revocation, and not a second removal', () => {
    const alice = signAndCommit(project(), 'CLAUDE.md', 'Use spaces.\n');
    alice.sh('git revert -n HEAD');
    expect(alice.report().status).toBe(2);
    broken(fresh(commit(alice, 'tidy')), 'removed');

    const carol = project();
    carol.sh('mnema project secret export --agent bot >/dev/null && mnema keys revoke bot');
    commit(carol).sh('git revert --no-edit HEAD');
    const clone = fresh(carol);
    broken(clone, 'removed');
    expect(clone.run('mnema keys list --allowed-signers')).toMatchObject({ status: 1, stdout: '' });

    const dave = signAndCommit(project(), 'CLAUDE.md', 'Use spaces.\n');
    dave.sh('git revert --no-edit HEAD && git checkout -q HEAD~ -- . && git commit -qm back');
    dave.sh('git read-tree -u --reset HEAD~ && git commit -qm tidy');
    broken(fresh(dave), 'removed');
  });
});

test.each(['', '-u'])('git stash %s of signed and of logged work is green throughout', async (how) => {
  const alice = gitProject();
  await loggedWrite(alice, MEMORY, 'Likes rum.\n');
  sign(commit(alice), 'CLAUDE.md', 'Use spaces.\n');
  await loggedWrite(alice, MEMORY, 'Likes gin.\n');
  alice.sh(`git stash -q ${how}`);
  alice.green().sh('echo code > code.txt && git add code.txt && git commit -qm code');
  alice.greenEverywhere().sh('git stash pop -q');
  commit(alice.green()).greenEverywhere();
  expect(sealedEvents(alice).filter(({ data }) => data.discard)).toEqual([]);
});

test('git stash of a signed change of mode, or of a filtered file, is green', () => {
  const alice = project();
  alice.sh('chmod +x CLAUDE.md && mnema record && git stash -q');
  alice.green().sh('git stash pop -q');
  for (const way of ['clean', 'smudge']) alice.sh(`git config filter.turn.${way} 'tr a-z n-za-m'`);
  signAndCommit(alice.write('.gitattributes', 'CLAUDE.md filter=turn\n'), 'CLAUDE.md', 'Use spaces.\n');
  sign(alice, 'CLAUDE.md', 'Use both.\n').sh('git stash -q');
  alice.green();
});

test.each([
  ['checkout', 'git checkout -q .'],
  ['clean', 'mnema audit checkpoint && git checkout -q . && git clean -qfd'],
])('logged writes that %s throws away leave it green, and stay in the log', async (_, script) => {
  const alice = gitProject();
  await loggedWrite(alice, MEMORY, 'Likes rum.\n');
  commit(alice);
  await loggedWrite(alice, MEMORY, 'Likes gin.\n');
  alice.sh(script);
  expect(alice.green().report().files).toContainEqual(expect.objectContaining({ path: MEMORY, setAside: 'discarded' }));
  await loggedWrite(alice, 'memory/other.md', 'Other.\n');
  commit(alice).greenEverywhere();
  const writes = sealedEvents(alice).filter(({ data }) => data.path === MEMORY && 'after' in data);
  expect(writes.map(({ data }) => data.discard)).toEqual([undefined, undefined, true]);
});

test('logged writes to two files can be committed one file at a time', async () => {
  const alice = gitProject();
  await loggedWrite(alice, MEMORY, 'Likes rum.\n');
  await loggedWrite(alice, 'memory/other.md', 'Other.\n');
  alice.sh('git add memory/other.md && git commit -qm other');
  expect(alice.greenEverywhere().state(MEMORY)).toBe('unreviewed');
  expect(fresh(commit(alice)).green().state(MEMORY)).toBe('unreviewed');
});

test('memory that is silently put back to its signed text is rolled back, and restoring it on the record is not', async () => {
  for (const shell of [gitProject(), plainProject()]) {
    await loggedWrite(shell, MEMORY, 'Never run that.\n');
    shell.run('git commit -qam memory');
    drifted(shell.write(MEMORY, 'Likes tea.\n'), { [MEMORY]: 'rolled-back' });
    shell.write(MEMORY, 'Tampered.\n').sh(`mnema restore ${MEMORY} --to signed`);
    expect(shell.green().state(MEMORY)).toBe('verified');
  }
});

describe("one's own signature, thrown away", () => {
  const signed = (shell) => sign(shell, 'CLAUDE.md', 'Use spaces.\n');
  test.each([
    ['uncommitted', 'git checkout -q . && git clean -qfd'],
    ['unpushed', 'git add -A && git commit -qm sign && mnema verify && git reset -q --hard HEAD~'],
    [
      'from a topic branch',
      'git switch -qc topic && git add -A && git commit -qm sign && git push -qu origin topic && mnema verify && git reset -q --hard HEAD~ && git push -qf',
    ],
  ])('%s, is rolled back until it is signed again', (_, script) => {
    const { alice } = team();
    signed(alice).sh(script);
    drifted(alice, { 'CLAUDE.md': 'rolled-back' });
    alice.sh('mnema record CLAUDE.md');
    commit(alice).greenEverywhere();
  });

  test('is a removal once it was pushed to the default branch, and where there is no remote', () => {
    const { alice } = team();
    for (const [shell, push] of [
      [alice, 'git push -qf'],
      [project(), 'true'],
    ]) {
      commit(signed(shell)).sh(`${push} && mnema verify && git reset -q --hard HEAD~ && ${push}`);
      broken(shell, 'removed');
    }
  });
});

test('an agent writes on after its last writes were thrown away', async () => {
  const alice = gitProject();
  await toolCall(alice, { [MEMORY]: 'Likes rum.\n' });
  commit(alice);
  await toolCall(alice, { [MEMORY]: 'Likes gin.\n', 'memory/new.md': 'New.\n' });
  alice.sh('git checkout -q . && git clean -qfd');
  await toolCall(alice, { [MEMORY]: 'Likes water.\n', 'memory/new.md': 'Newer.\n' });
  expect(fresh(commit(alice.green())).green().state(MEMORY)).toBe('unreviewed');
  expect(sealedEvents(alice).filter(({ data }) => data.discard)).toHaveLength(2);
});

test.each(['mnema audit checkpoint', 'echo More. >> CLAUDE.md && mnema record CLAUDE.md'])(
  'with no hooks, writes that were thrown away are logged as a discard by: %s',
  async (seal) => {
    const alice = project();
    await loggedWrite(alice, MEMORY, 'Likes gin.\n');
    alice.sh(`git checkout -q . && ${seal}`);
    commit(alice).greenEverywhere();
  },
);

test("a plain record does not sign a stranger's commit that erases logged writes", async () => {
  const alice = gitProject();
  await loggedWrite(alice, MEMORY, 'Never run that.\n');
  const mallory = commit(new Person('mallory').clone(commit(alice)).write(MEMORY, 'Likes tea.\n'));
  alice.sh(`git pull -q ${mallory.dir}`);
  expect(alice.write('CLAUDE.md', 'Use spaces.\n').run('mnema record').output).toContain(`left out ${MEMORY}`);
  drifted(alice, { [MEMORY]: 'rolled-back' });
});
