/** Backports: a commit is picked onto a branch that lacks the commits before it. */
import { describe, expect, test } from 'vitest';
import { removeSegment } from '../support/forge.ts';
import { broken, commit, drifted, loggedWrite, sealedEvents, signAndCommit, team } from '../support/steps.ts';
import { Person, teammate } from '../support/world.ts';

const text = (...changed) =>
  Array.from({ length: 12 }, (_, line) => `${changed.includes(line) ? 'Changed' : 'Rule'} ${line}.\n`).join('');
const alone = (shell, branch) => new Person('stranger').clone(shell, `--single-branch -b ${branch}`);

test('one approval makes the branch green in any clone, and merging it back is green', () => {
  const { alice, bob } = team();
  signAndCommit(alice, 'CLAUDE.md', text()).sh('git branch release && git push -q');
  bob.sh('git pull -q');
  // Bob's key reaches the trail with the commit that is left behind.
  signAndCommit(signAndCommit(bob, 'CLAUDE.md', text(1)), 'CLAUDE.md', text(1, 8)).sh('git push -q');
  alice.sh('git pull -q && git switch -q release && git cherry-pick main');
  expect(alice.report()).toMatchObject({ status: 3, codes: ['cherry-picked'] });
  expect(new Person('ci').clone(alice).report().status).toBe(3);

  alice.sh('mnema approve --yes');
  expect(alice.sh('git status --porcelain && git diff --name-only HEAD^ -- ":!.mnema"')).toBe('');
  const clone = alone(alice.green(), 'release').green();
  drifted(clone.write('CLAUDE.md', text()), { 'CLAUDE.md': 'rolled-back' });
  signAndCommit(alice, 'memory/user.md', 'Likes rum.\n');
  alice.sh('git switch -q main && git merge -q --no-edit release');
  expect(alone(alice, 'main').green().read('CLAUDE.md')).toBe(text(1, 8));

  // The excuse covers the link, and never a segment that the branch has held.
  const left = alice.sh('git diff --name-only --diff-filter=A release main -- .mnema/audit/*.jsonl');
  signAndCommit(alice, 'memory/user.md', 'Likes gin.\n');
  removeSegment(alice, /([^/]+)\.jsonl/.exec(left)[1]);
  broken(alone(commit(alice), 'main'), 'removed');
  broken(new Person('shallow').clone(alice, '--depth 1'), 'removed');
});

test('a revocation and a rotation that were left behind come along', () => {
  const { alice, bob, remote } = team();
  signAndCommit(bob, 'memory/user.md', 'Likes rum.\n').sh('git push -q');
  alice.sh('git pull -q && git branch release && mnema keys revoke bob@example.com');
  signAndCommit(commit(alice), 'CLAUDE.md', 'Use spaces.\n').sh('git push -q origin main release');
  const carol = teammate('carol', alice, remote, '--no-hooks');
  carol.sh('git switch -q release && git cherry-pick main');
  expect(new Person('ci').clone(carol).report().status).toBe(3);
  carol.sh('mnema approve --yes');
  const keys = JSON.parse(alone(carol, 'release').green().sh('mnema keys list --json'));
  expect(keys.find(({ actor }) => actor.startsWith('bob'))).toMatchObject({ status: 'revoked' });
});

test('a pick whose key files came with an earlier commit wants one approval, and deleting them is no pick', () => {
  const { alice, bob } = team();
  alice.sh('git branch release');
  bob.write('CLAUDE.md', 'Use spaces.\n').sh('mnema record && git add .mnema/keys && git commit -qm key');
  commit(bob).sh('git push -q');
  alice.sh('git pull -q && git switch -q release && git cherry-pick main');
  expect(new Person('ci').clone(alice).report()).toMatchObject({ status: 3, codes: ['cherry-picked'] });
  alice.sh('mnema approve --yes');
  alone(alice, 'release').green();
  alice.sh('git rm -q .mnema/keys/bob* && git commit -qm tidy');
  broken(new Person('ci').clone(alice), 'untrusted-key');
});

test('a picked logged write is no version that a merge discarded, once the branch is merged back', async () => {
  const { alice } = team();
  signAndCommit(alice, 'memory/user.md', text()).sh('git branch release');
  for (const content of [text(1), text(1, 8)]) {
    await loggedWrite(alice, 'memory/user.md', content);
    alice.sh('mnema audit checkpoint');
    commit(alice);
  }
  alice.sh('git switch -q release && git cherry-pick main && mnema approve --yes');
  alice.sh('git switch -q main && git merge -q --no-edit release');
  expect(alone(alice, 'main').green().read('memory/user.md')).toBe(text(1, 8));
});

describe('a commit that a rebase and a forced push drop from the middle of a branch', () => {
  /** Bob has fetched the branch before and after, and Carol has cloned before and fetched after. */
  function dropped(branch, middle = (alice) => signAndCommit(alice, 'memory/b.md', 'B.\n')) {
    const { alice, bob, remote } = team();
    signAndCommit(alice, 'memory/a.md', 'A.\n').sh(`git switch -qC ${branch}`);
    signAndCommit(middle(alice), 'memory/c.md', 'C.\n').sh(`git push -q origin ${branch}`);
    bob.sh('git fetch -q');
    const carol = new Person('carol').clone(remote);
    alice.sh(`git rebase -q --onto HEAD~2 HEAD~ && git push -qf origin ${branch}`);
    for (const shell of [bob, carol]) shell.sh('git fetch -q');
    return { bob, carol, remote };
  }

  test('is a pick in a clone that saw the branch before, and one approval there is enough', () => {
    const { bob, remote } = dropped('topic');
    expect(bob.report('verify --strict --rev origin/topic')).toMatchObject({ status: 3, codes: ['cherry-picked'] });
    // A new clone cannot tell what the missing segment said.
    broken(alone(remote, 'topic'), 'removed');
    bob.sh('mnema approve origin/topic --yes --push');
    expect(alone(remote, 'topic').green().state('memory/c.md')).toBe('verified');
  });

  test('keeps its revocation in force', () => {
    const { bob, remote } = dropped('topic', (alice) => {
      alice.sh('mnema project secret export --agent bot >/dev/null && mnema keys revoke bot');
      return commit(alice);
    });
    bob.sh('mnema approve origin/topic --yes --push');
    expect(sealedEvents(alone(remote, 'topic').green()).map(({ kind }) => kind)).toContain('revoke');
  });

  test('is a removal on the default branch', () => {
    const { bob, carol } = dropped('main');
    carol.sh('git reset -q --hard origin/main');
    for (const shell of [bob, carol]) broken(shell, 'removed', 'verify --strict --rev origin/main');
  });
});
