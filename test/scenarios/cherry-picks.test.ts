/** Backports: a commit is picked onto a branch that lacks the commits before it. */
import { expect, test } from 'vitest';
import { removeSegment } from '../support/forge.ts';
import { broken, commit, drifted, loggedWrite, signAndCommit, team } from '../support/steps.ts';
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
