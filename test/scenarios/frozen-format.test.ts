/** What release 0.1.0 stored. A later release may add to these tests, and must pass them as they are. */
import fs from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { forgeSegment, outsiderKeys, stolenKeys } from '../support/forge.ts';
import { Person, plainProject, ROOT } from '../support/world.ts';

const FIXTURE = join(ROOT, 'test/fixtures/format-v1');
const PROJECT = 'b6d8e94ff80ef31f848f2ebeb3058d806d58f144683af93a29552dfb1d3f3d3b';

/** The first member's folder and home, as after a move to another disk: that keeps the times by which mnema knows a folder. */
function firstMember() {
  const person = new Person('first-member');
  const shell = person.at();
  fs.cpSync(join(FIXTURE, 'project'), shell.dir, { recursive: true });
  fs.cpSync(join(FIXTURE, 'home'), person.home, { recursive: true });
  shell.sh(`chmod -R u+w,go= . "$MNEMA_HOME" && mv gitignore .gitignore && git init -q
    git fetch -q '${FIXTURE}/history.bundle' main && git reset -q FETCH_HEAD`);
  for (const name of fs.readdirSync(join(person.home, 'places'))) {
    const { path, stamp } = JSON.parse(fs.readFileSync(join(person.home, 'places', name), 'utf8'));
    const time = (Number(stamp) + 0.5) / 1000;
    fs.utimesSync(shell.path(path.endsWith('.git') ? '.git/config' : '.mnema/keys/project.pub'), time, time);
  }
  return shell;
}

function clone(name) {
  const shell = new Person(name).at();
  shell.sh(`git clone -q -b main '${FIXTURE}/history.bundle' .`);
  return shell;
}

const states = ({ files }) => Object.fromEntries(files.map(({ path, state }) => [path, state]));

test("a member's machine opens the trail and its home whole", () => {
  const shell = firstMember();
  const report = shell.report('verify --strict');
  expect(report).toMatchObject({
    status: 0,
    project: PROJECT,
    trust: 'folder',
    hmac: 'checked',
    events: { attested: 16, pending: 3 },
    witnesses: ['links', 'history', 'pins'],
    accepted: [{ code: 'removed', reason: 'The experiment was dropped' }],
  });
  expect(states(report)).toEqual({
    '.mnema/config.json': 'verified',
    '.mnema/policy': 'verified',
    'IDENTITY.md': 'verified',
    'SOUL.md': 'verified',
    'memory/agent.md': 'verified',
    'memory/owner.md': 'unreviewed',
    'memory/plans.md': 'verified',
  });
  const keys = JSON.parse(shell.sh('mnema keys list --json')).map(
    ({ actor, role, status }) => `${actor} ${role} ${status}`,
  );
  expect(keys.sort()).toEqual([
    'first-member@example.com member active',
    'second-member@example.com member active',
    'test-agent agent revoked',
  ]);
  const { status, segments } = shell.report('audit verify --verify-anchors');
  expect(status).toBe(0);
  expect(segments.filter(({ parents }) => parents.length === 2)).toHaveLength(1);
  expect(segments[0].existedBy).toMatchObject({ provider: 'rfc3161' });
});

test('its kept content answers questions, and its pending events seal', () => {
  const shell = firstMember();
  expect(shell.sh('mnema blame memory/owner.md')).toMatch(/test-agent.*Call them bud/);
  for (const text of ['a sealed payload', 'a pending payload'])
    expect(shell.sh(`mnema log --grep '${text}' --json`)).toContain('"intent"');
  // Git never had this file, so only the home can bring it back.
  expect(shell.sh('rm IDENTITY.md && mnema restore IDENTITY.md >&2 && cat IDENTITY.md')).toBe(
    'Test data, for this folder only.',
  );
  shell.sh('mnema record');
  expect(shell.report('memory verify')).toMatchObject({ status: 0, events: { pending: 0 } });
});

test("its branch's pins still miss what is taken away", () => {
  const shell = firstMember();
  shell.sh('git reset -q --hard HEAD~1 && git reflog expire --expire=now --all');
  expect(shell.report().findings).toMatchObject([{ code: 'removed', witness: 'pins' }]);
});

test('a stranger verifies a clone and the bundle, and a newcomer joins with the envelope', () => {
  const shell = clone('newcomer');
  expect(shell.report(`verify --strict --trust ${PROJECT} --require history`)).toMatchObject({
    status: 0,
    hmac: 'not-checked',
  });
  expect(shell.report(`audit verify --bundle '${FIXTURE}/evidence.bundle' --trust ${PROJECT}`).status).toBe(0);
  shell
    .write('SOUL.md', 'Changed.\n')
    .sh(`mnema project secret import < '${FIXTURE}/member-envelope.test-key' && mnema record`);
  expect(shell.report()).toMatchObject({ status: 0, hmac: 'checked' });
});

test('a trail of a newer format exits 3 and says to upgrade, unless a stranger claims so', async () => {
  const shell = plainProject();
  const newer = { body: { v: 3, more: true }, edit: (lines) => lines.map((line) => line.replace('"v":1', '"v":3')) };
  await forgeSegment(shell, stolenKeys(shell), [{ kind: 'new-kind', data: {} }], newer);
  expect(shell.report()).toMatchObject({ status: 3, findings: [{ code: 'newer-format', remedy: 'Upgrade mnema' }] });
  expect(shell.run('mnema record')).toMatchObject({ status: 3, stderr: expect.stringContaining('Upgrade mnema') });

  const other = plainProject();
  await forgeSegment(other, outsiderKeys(), [{ kind: 'new-kind', data: {} }], newer);
  expect(other.report()).toMatchObject({ status: 1, codes: ['untrusted-key'] });
});
