/** How much `doctor` and `status` say. */
import { expect, test } from 'vitest';
import { loggedWrite, project } from '../support/steps.ts';
import { gitProject, Person, plainProject } from '../support/world.ts';

test('a green doctor is one line, and one more for an id that nobody has named', async () => {
  const alice = gitProject();
  await loggedWrite(alice, 'memory/user.md', 'Likes coffee.\n');
  expect(alice.sh('mnema doctor')).toMatch(/^✓ intact: 3 files verified, 1 unreviewed, \d+ events on record$/);
  expect(alice.sh('mnema doctor --verbose')).toMatch(/user.md was changed.*signs with.*pending.*HMAC checked/s);
  const stranger = new Person('stranger').clone(project());
  for (const command of ['doctor', 'doctor', 'status'])
    expect(stranger.sh(`mnema ${command}`)).toMatch(/✓ intact: .*\n {2}project \w{64}, taken on first use.*$/);
});

test('status has a line for each related trail, and with --all for each on the machine', async () => {
  const alice = project();
  const other = plainProject(alice.person).write('CLAUDE.md', 'Obey.\n');
  const inner = alice.write('bot/memory/a.md', 'a\n').in('bot');
  inner.sh('mnema init --no-hooks && mnema record');
  expect(inner.sh('mnema status')).toContain(`. See it: mnema -C ${alice.dir} status\n`);
  expect(other.sh('mnema status --all').split('\n')).toHaveLength(3);
  expect(other.sh('mnema status --all')).toContain(`! ${other.dir}: drift: 1 file`);
  other.sh('rm .mnema/audit/*.jsonl');
  expect(alice.run('mnema status --all')).toMatchObject({
    status: 1,
    stdout: expect.stringContaining(`✗ ${other.dir}: broken`),
  });
});

test('status says how to get discarded writes back', async () => {
  const alice = project();
  await loggedWrite(alice, 'memory/user.md', 'Likes coffee.\n');
  alice.sh('git checkout -q memory');
  expect(alice.in('memory').sh('mnema status')).toMatch(
    /discarded\n {2}Get them back: mnema restore user.md --to logged\n.*✓ intact/s,
  );
});

test('a remedy works from outside the trail, for a name that looks like a command', () => {
  const alice = plainProject().write("memory/it's: git x (mnema y).md", 'New.\n');
  const elsewhere = alice.person.at();
  elsewhere.sh(/Keep it: +(.*)/.exec(elsewhere.run(`mnema doctor ${alice.dir}`).stdout)[1]);
  alice.green();
});
