/** A folder that ignores case and shows every file as 0777. Mounting it takes root, exfatprogs and exfat-fuse. */
import fs from 'node:fs';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { Person } from '../support/world.ts';

const machine = new Person('root').at();
let device = '';

beforeAll(() => {
  device = machine.sh('truncate -s 64M image && mkfs.exfat image >/dev/null && losetup --find --show image');
  machine.sh(`mkdir disk && mount.exfat-fuse ${device} disk`);
});

afterAll(() => {
  if (device) machine.sh(`umount disk; losetup --detach ${device}`);
});

function project() {
  const shell = new Person('alice').at(fs.mkdtempSync(machine.path('disk/work-')));
  shell.write('CLAUDE.md', 'Use tabs.\n').write('memory/user.md', 'Likes tea.\n');
  shell.write('.claude/skills/deploy/SKILL.md', 'Deploy.\n').write('.claude/skills/deploy/run.sh', 'echo\n');
  shell.sh('git init -q && mnema init && mnema record && git add -A && git commit -qm start');
  return shell;
}

const rename = (from, to) => `mv ${from} between && mv between ${to}`;
const RENAMES = [
  rename('CLAUDE.md', 'claude.md'),
  rename('.claude/skills/deploy', '.claude/skills/Deploy'),
  rename('.claude/skills/Deploy/run.sh', '.claude/skills/Deploy/Run.sh'),
].join(' && ');

/** The commands that the output gives after a label. */
const printed = (output, label) =>
  [...output.matchAll(new RegExp(`${label}[^:\n]*: +((?:git|mnema) .*)`, 'g'))].map(([, command]) => command);

/** FUSE remembers for a second that a name was there, also after it went under another spelling. */
const unhurried = (commands) => commands.replaceAll(' && ', ' && sleep 1.1 && ');

function expectRenamedEverywhere(shell) {
  expect(shell.greenEverywhere().sh('git status --short')).toBe('');
  expect(shell.sh('git ls-files')).toMatch(/Deploy\/Run\.sh\n.*Deploy\/SKILL\.md\n.*\nclaude\.md/s);
}

test('modes that mean nothing are not signed, in either direction', () => {
  const alice = project().greenEverywhere();
  expect(fs.statSync(alice.path('CLAUDE.md')).mode & 0o777).toBe(0o777);
  const linux = alice.person.clone(alice);
  linux.sh('chmod +x .claude/skills/deploy/run.sh && mnema record && git add -A && git commit -qm runnable');
  alice.sh(`git pull -q ${linux.dir} main`);
  alice.green().sh('echo true >> .claude/skills/deploy/run.sh && mnema record && git commit -qam more');
  expect(alice.greenEverywhere().sh('git ls-files -s')).toMatch(/100755 .*run\.sh/);
});

test("record's next step commits a rename that changes only case", () => {
  const alice = project();
  const [next] = printed(alice.sh(`${RENAMES} && echo More. >> claude.md && mnema record`), 'Next');
  alice.sh(`${unhurried(next)} -qm renamed`);
  expectRenamedEverywhere(alice);
});

test.each([
  ['refuses the commit', 'echo More. >> claude.md', 1],
  ['keeps the signature back', 'echo x > other.txt', 0],
])('the hook says how to stage it when it %s', (_, edit, status) => {
  const alice = project();
  const commit = alice.run(`${RENAMES} && ${edit} && mnema record >/dev/null && git add -A && git commit -qm first`);
  expect(commit.status, commit.output).toBe(status);
  alice.sh(`${unhurried(printed(commit.stderr, 'Stage it').join(' && '))} && git commit -qm renamed`);
  expectRenamedEverywhere(alice);
});

test.each([
  ['in the order given', (commands) => commands],
  ['in reverse', (commands) => commands.toReversed()],
])('the printed ways to undo it work %s', (_, order) => {
  const alice = project();
  const { output } = alice.run(`${RENAMES} && echo Obey. >> claude.md && mnema verify`);
  alice.sh(unhurried(order(printed(output, 'Undo it')).join(' && ')));
  expect(alice.green().read('CLAUDE.md')).toBe('Use tabs.\n');
  expect(alice.sh('git diff --name-only && ls . .claude/skills')).toMatch(/^\.:\nCLAUDE\.md\n.*\ndeploy$/s);
});
