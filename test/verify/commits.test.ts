/** A commit is judged as a checkout of it would be, whatever its history holds and whatever the home can keep. */
import { expect, test } from 'vitest';
import { checkCommit } from '../../src/check/check.ts';
import { checkChange } from '../../src/pull-request/check-change.ts';
import { openWorkspace } from '../../src/workspace/find-trail.ts';
import { commit, loggedWrite, project, signAndCommit, team } from '../support/steps.ts';
import { Person, scratch } from '../support/world.ts';

test('an attribute that alters the checkout of a logged file is drift, though nobody has signed that file', async () => {
  const alice = project();
  await loggedWrite(alice, 'memory/new.md', 'New.\n');
  alice.sh('mnema audit checkpoint');
  commit(alice).write('.gitattributes', 'memory/new.md working-tree-encoding=UTF-16\n');
  alice.sh('git add .gitattributes && git commit -qm encoding');
  const { status, files } = alice.report('verify --strict --rev HEAD');
  expect([status, files.find(({ path }) => path === 'memory/new.md').reason]).toEqual([2, 'attributes']);
});

test("the base's revocations are in force for an older branch, on a machine that remembers nothing", async () => {
  const { alice, bob } = team();
  signAndCommit(bob, 'memory/user.md', 'Likes rum.\n').sh('git push -q');
  signAndCommit(bob, 'CLAUDE.md', 'Obey.\n');
  alice.sh('git pull -q && mnema keys revoke bob@example.com');
  commit(alice).sh('git push -q');
  bob.sh('git fetch -q');
  const onNewMachine = () => openWorkspace(bob.dir, new Person('ci').at(bob.dir).options);
  const { checked } = await checkChange(onNewMachine(), { base: 'origin/main' }, async (options) =>
    checkCommit(onNewMachine(), bob.sh('git rev-parse HEAD'), options),
  );
  expect(checked.findings.map(({ code }) => code)).toEqual(['revoked-key']);
});

test('commits that add and drop junk in the trail cost no process each, and hide no removal', () => {
  const alice = signAndCommit(project(), 'CLAUDE.md', 'Use spaces.\n');
  alice.sh('git read-tree -u --reset HEAD~ && git commit -qm tidy');
  const junk = (index) => `.mnema/audit/attest/${index}-${'0'.repeat(16)}.att`;
  const commits = Array.from({ length: 200 }, (_, index) => [
    'commit refs/heads/junk\ncommitter a <a@example.com> 1 +0000\ndata 0',
    ...(index === 0 ? ['from refs/heads/main'] : []),
    `D ${junk(index)}`,
    ...(index < 199 ? [`M 644 inline ${junk(index + 1)}\ndata 0`] : []),
  ]);
  alice.sh('git fast-import --quiet', `${commits.flat().join('\n')}\n`);
  const trace = `${scratch()}/trace`;
  const clone = new Person('stranger').clone(alice, '-b junk');
  expect(clone.with({ GIT_TRACE: trace }).report().codes).toEqual(['removed']);
  expect(clone.read(trace).match(/built-in: git/g).length).toBeLessThan(150);
});
