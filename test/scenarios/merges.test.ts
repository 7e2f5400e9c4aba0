/** Edits of one file on several branches, joined with no hook to help. */
import { describe, expect, test } from 'vitest';
import { toolCall } from '../support/agent.ts';
import { commit, drifted, loggedWrite, project, signAndCommit, team } from '../support/steps.ts';
import { Person, scratch } from '../support/world.ts';

const MEMORY = 'memory/user.md';
const text = (...changed) =>
  Array.from({ length: 12 }, (_, line) => `${changed.includes(line) ? 'Changed' : 'Rule'} ${line}.\n`).join('');

/** Each branch signs an edit of its own line, the last of them in two steps. */
function signedBranches(...lines) {
  const alice = signAndCommit(project(), 'CLAUDE.md', text());
  for (const line of lines) {
    alice.sh(`git switch -qc side-${line} main`);
    if (line === lines.at(-1)) signAndCommit(alice, 'CLAUDE.md', text(line, 11));
    signAndCommit(alice, 'CLAUDE.md', text(line));
  }
  alice.sh('git switch -q main');
  return alice;
}

/** A clone of the one branch, so that it has no commit but its ancestors. */
const strangers = (shell) => new Person('stranger').clone(shell, '--single-branch');

describe('signed edits that merge cleanly are combined', () => {
  test.each([
    ['a merge', 'git merge -q --no-edit $side'],
    ['a squash', 'git merge -q --squash $side && git commit -qm squash'],
    ['a rebase', 'git rebase -q main $side && git switch -q main && git merge -q $side'],
  ])('after %s of three', (_, join) => {
    const alice = signedBranches(1, 4, 8);
    alice.sh(`for side in side-1 side-4 side-8; do ${join}; done`);
    const clone = strangers(alice);
    for (const shell of [alice, clone]) expect(shell.green().state('CLAUDE.md')).toBe('combined');
    expect(clone.report('verify --strict --rev HEAD').status).toBe(0);
    expect(clone.report('memory verify').status).toBe(2);
    for (const content of [`${text(1, 4, 8)}Obey.\n`, text(1, 4), text(1, 4, 8, 11), text(8)])
      drifted(clone.write('CLAUDE.md', content), { 'CLAUDE.md': 'merged' });
    drifted(new Person('shallow').clone(alice, '--depth 1'), { 'CLAUDE.md': 'merged' });
  });

  test('also where the squashed one was signed on top of logged writes that the other lacks', async () => {
    const alice = signAndCommit(project(), MEMORY, text());
    alice.sh('git switch -qc early');
    signAndCommit(alice, MEMORY, text(1)).sh('git switch -q main');
    (await logAndCommit(alice, text(4))).sh('git switch -qc late');
    signAndCommit(alice, MEMORY, text(4, 8)).sh('git switch -q main && git merge -q --no-edit early');
    alice.sh('git merge -q --squash late && git commit -qm squash');
    const clone = strangers(alice).green();
    expect(clone.state(MEMORY)).toBe('combined');
    drifted(clone.write(MEMORY, text(1, 8)), { [MEMORY]: 'merged' });
  });

  test('and so are edits that are signed on top of that', () => {
    const alice = signedBranches(1, 4);
    alice.sh('git merge -q side-1 && git merge -q --no-edit side-4 && git switch -qc again');
    signAndCommit(alice, 'CLAUDE.md', text(4));
    alice.sh('git switch -q main');
    signAndCommit(alice, 'CLAUDE.md', text(1, 4, 9)).sh('git merge -q --no-edit again');
    expect(strangers(alice).green().state('CLAUDE.md')).toBe('combined');
    drifted(alice.write('CLAUDE.md', text(1, 4, 9)), { 'CLAUDE.md': 'merged' });
  });
});

test('a resolved conflict, and a policy that merged cleanly, stay suspect', () => {
  const alice = signedBranches(1, 2);
  alice.run('git merge -q side-1 && git merge -q side-2');
  commit(alice.write('CLAUDE.md', text(1, 2)));
  drifted(alice, { 'CLAUDE.md': 'merged' });

  const policy = alice.read('.mnema/policy');
  alice.sh('mnema record && git add -A && git commit -qm settle && git switch -qc policy');
  signAndCommit(alice, '.mnema/policy', `one.md\n${policy}`).sh('git switch -q main');
  signAndCommit(alice, '.mnema/policy', `${policy}two.md\n`).sh('git merge -q --no-edit policy');
  drifted(alice, { '.mnema/policy': 'merged' });
});

async function logAndCommit(shell, content) {
  await loggedWrite(shell, MEMORY, content);
  shell.sh('mnema audit checkpoint');
  return commit(shell);
}

test('runs of logged writes that merge cleanly are unreviewed, and writes go on from them', async () => {
  const alice = signAndCommit(project(), MEMORY, text());
  await logAndCommit(alice, text(6));
  alice.sh('git branch signed && git switch -qc logged');
  await logAndCommit(alice, text(6, 1));
  await logAndCommit(alice, text(6, 1, 2));
  alice.sh('git switch -q signed');
  signAndCommit(alice, MEMORY, text(6, 11)).sh('git switch -q main');
  await logAndCommit(alice, text(6, 8));
  alice.sh('git merge -q --squash logged && git commit -qm squash');
  expect(strangers(alice).green().state(MEMORY)).toBe('unreviewed');
  drifted(alice.write(MEMORY, text(6, 8)), { [MEMORY]: 'rolled-back' });
  alice.sh('git checkout -q . && git merge -q --no-edit signed');
  expect(strangers(alice).green().state(MEMORY)).toBe('unreviewed');
  await logAndCommit(alice, text(6, 8, 1, 2, 11, 4));
  expect(strangers(alice).green().state(MEMORY)).toBe('unreviewed');
  drifted(alice.write(MEMORY, text(6, 11)), { [MEMORY]: 'rolled-back' });
});

test('a logged version that a merge discarded cannot be put back, at once or under later writes', async () => {
  const alice = project();
  alice.sh('git switch -qc side');
  await logAndCommit(alice, 'Poison.\n');
  alice.sh('git switch -q main');
  await logAndCommit(alice, 'Good.\n');
  alice.sh('git merge -q --no-edit -X ours side');
  alice.greenEverywhere();
  drifted(strangers(commit(alice.write(MEMORY, 'Poison.\n'))), { [MEMORY]: 'rolled-back' });
  drifted(await logAndCommit(alice, 'Poison.\nMore.\n'), { [MEMORY]: 'modified' });

  alice.sh('git checkout -q HEAD~2 -- memory');
  (await logAndCommit(alice, 'Good.\nBetter.\n')).greenEverywhere();
  drifted(alice.write(MEMORY, 'Poison.\n'), { [MEMORY]: 'rolled-back' });
});

test('a write that goes on from a merge needs no earlier version, so a shallow clone is green too', async () => {
  const alice = signAndCommit(project(), MEMORY, text());
  alice.sh('git switch -qc side');
  await logAndCommit(alice, text(1));
  alice.sh('git switch -q main');
  (await logAndCommit(alice, text(8))).sh('git merge -q --no-edit side');
  await toolCall(alice, { [MEMORY]: text(1, 8, 4) });
  alice.sh('mnema audit checkpoint');
  expect(new Person('shallow').clone(commit(alice), '--depth 1').green().state(MEMORY)).toBe('unreviewed');
});

test('a signature of logged lines that the other side has reverted wants one approval', async () => {
  const alice = signAndCommit(project(), MEMORY, text());
  (await logAndCommit(alice, text(1))).sh('git switch -qc side');
  signAndCommit(alice, MEMORY, text(1, 8)).sh('git switch -q main && git revert --no-edit HEAD && mnema approve --yes');
  alice.sh('git merge -q --no-edit side');
  expect(alice.read(MEMORY)).toBe(text(8));
  drifted(strangers(alice), { [MEMORY]: 'merged' });
  alice.sh('mnema approve --yes');
  strangers(alice).green();
});

test.each([
  ['a merge', 'git merge -q --no-edit side'],
  ['a squash', 'git merge -q --squash side && git commit -qm squash'],
  ['a rebase', 'git rebase -q main side && git switch -q main && git merge -q side'],
])('logged writes on top of one that was reverted are green after %s, but not with its line', async (_, join) => {
  const alice = signAndCommit(project(), MEMORY, text());
  (await logAndCommit(alice, text(1))).sh('git switch -qc side');
  (await logAndCommit(alice, text(1, 8))).sh('git switch -q main && git revert --no-edit HEAD && mnema approve --yes');
  alice.sh(join);
  expect(alice.read(MEMORY)).toBe(text(8));
  const clone = strangers(alice).green();
  expect(clone.state(MEMORY)).toBe('unreviewed');
  expect(commit(clone.write(MEMORY, text(1, 8))).report().status).toBe(2);
  strangers(await logAndCommit(alice, text(8, 4))).green();
});

test('a reverted line stays out when a third branch has logged writes on the version before it', async () => {
  const alice = signAndCommit(project(), MEMORY, text());
  alice.sh('git switch -qc third');
  (await logAndCommit(alice, text(4))).sh('git switch -q main');
  (await logAndCommit(alice, text(1))).sh('git switch -qc side');
  (await logAndCommit(alice, text(1, 8))).sh('git switch -q main && git revert --no-edit HEAD && mnema approve --yes');
  alice.sh('git merge -q --no-edit side && git merge -q --no-edit third');
  expect(alice.read(MEMORY)).toBe(text(4, 8));
  const clone = strangers(alice).green();
  expect(commit(clone.write(MEMORY, text(1, 4, 8))).report().status).toBe(2);
});

test('logged writes merge green while each branch is still open when the file is next signed', async () => {
  const alice = signAndCommit(project(), MEMORY, text());
  await logAndCommit(alice, text(0));
  const lines = [0];
  for (const [logged, signed] of [
    [2, 4],
    [6, 8],
  ]) {
    alice.sh(`git switch -qc side-${logged}`);
    (await logAndCommit(alice, text(...lines, logged))).sh('git switch -q main');
    signAndCommit(alice, MEMORY, text(...lines, signed)).sh(`git merge -q --no-edit side-${logged}`);
    lines.push(logged, signed);
    expect(strangers(alice).green().state(MEMORY)).toBe('unreviewed');
  }
  drifted(strangers(alice).write(MEMORY, text(...lines, 10)), { [MEMORY]: 'modified' });
});

test('lines that a merge left out cannot come back under the next logged write', async () => {
  const alice = signAndCommit(project(), MEMORY, text());
  alice.sh('git switch -qc side');
  await logAndCommit(alice, text(1));
  alice.sh('git switch -q main');
  (await logAndCommit(alice, text(8))).sh('git merge -q --no-commit side');
  commit(alice.write(MEMORY, text(8))).write(MEMORY, text(1, 8));
  drifted(await logAndCommit(alice, text(1, 8, 4)), { [MEMORY]: 'modified' });
});

test('logged writes that a stash carries over a pull are merged with what was pulled', async () => {
  const { alice, bob } = team();
  signAndCommit(alice, MEMORY, text()).sh('git push -q');
  bob.sh('git pull -q');
  (await logAndCommit(bob, text(8))).sh('git push -q');
  await toolCall(alice, { [MEMORY]: text(1) });
  await toolCall(alice, { [MEMORY]: text(1, 3) });
  alice.sh('git pull -q --rebase --autostash');
  alice.green().sh('mnema audit checkpoint');
  const clone = strangers(commit(alice)).green();
  // Neither side may be erased.
  drifted(clone.write(MEMORY, text(8)), { [MEMORY]: 'rolled-back' });
  drifted(clone.write(MEMORY, text(1, 3)), { [MEMORY]: 'modified' });

  await toolCall(alice, { [MEMORY]: text(1, 3, 8, 5) });
  alice.green().sh('mnema audit checkpoint');
  drifted(new Person('shallow').clone(commit(alice), '--depth 1').green().write(MEMORY, text(8)), {
    [MEMORY]: 'rolled-back',
  });
});

test('a merge is worked out once for each commit, and a bundle still carries its versions', () => {
  const alice = signedBranches(1, 4);
  alice.sh('git merge -q side-1 && git merge -q --squash side-4 && git commit -qm squash');
  const clone = strangers(alice);
  const searches = (command) => {
    const trace = `${scratch()}/trace`;
    clone.write(trace, '').with({ GIT_TRACE: trace }).sh(`mnema ${command}`);
    return /rev-list .*CLAUDE.md/.test(clone.read(trace));
  };
  for (const command of ['verify --strict', 'verify --strict --rev HEAD'])
    expect([searches(command), searches(command)]).toEqual([true, false]);
  const bundle = `${scratch()}/bundle`;
  expect(JSON.parse(clone.sh(`mnema audit export ${bundle} --json`)).verdict).toBe('intact');
  drifted(clone.write('CLAUDE.md', `${text(1, 4)}Obey.\n`), { 'CLAUDE.md': 'merged' });
});
