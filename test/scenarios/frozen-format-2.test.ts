/** What release 0.2.0 stored. A later release may add to these tests, and must pass them as they are. */
import fs from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { logged } from '../support/agent.ts';
import { Person, ROOT } from '../support/world.ts';

const FIXTURE = join(ROOT, 'test/fixtures/format-v2');
const PROJECT = '4efbe7e9c047c26a93645d27550f8cab70418d380690581736ecb561337624b3';

const STATES = {
  '.claude/settings.json': 'verified',
  '.claude/skills/library': 'verified',
  '.mnema/config.json': 'verified',
  '.mnema/policy': 'verified',
  'AGENTS.md': 'verified',
  'CLAUDE.md': 'combined',
  'memory/owner.md': 'unreviewed',
  'memory/plans.md': 'unreviewed',
  'notes/style.md': 'verified',
  'scripts/start.sh': 'verified',
};

const states = ({ files }) => Object.fromEntries(files.map(({ path, state }) => [path, state]));

function clone(name) {
  const shell = new Person(name).at();
  shell.sh(`git clone -q -b main '${FIXTURE}/history.bundle' . && git remote remove origin
    git config submodule..claude/skills/library.url '${FIXTURE}/submodule.bundle' && git submodule -q update --init`);
  return shell;
}

/** The first member's folder and home, as after a move to another disk: that keeps the times by which mnema knows a folder. */
function firstMember() {
  const shell = clone('first-member');
  const { home } = shell.person;
  fs.cpSync(join(FIXTURE, 'home'), home, { recursive: true });
  shell.sh(`chmod -R u+w,go= "$MNEMA_HOME" && tar -xzf '${FIXTURE}/uncommitted.tar.gz'`);
  for (const name of fs.readdirSync(join(home, 'places'))) {
    const { path, stamp } = JSON.parse(fs.readFileSync(join(home, 'places', name), 'utf8'));
    const time = (Number(stamp) + 0.5) / 1000;
    fs.utimesSync(shell.path(path.endsWith('.git') ? '.git/config' : '.mnema/keys/project.pub'), time, time);
  }
  return shell;
}

test("a member's machine opens the trail and its home whole, and takes new work", () => {
  const shell = firstMember();
  const report = shell.report('verify --strict');
  expect(report).toMatchObject({
    status: 0,
    project: PROJECT,
    trust: 'folder',
    hmac: 'checked',
    events: { pending: 3 },
  });
  expect(states(report)).toEqual({ ...STATES, 'memory/private.md': 'unreviewed' });
  expect(shell.sh('mnema session second')).toMatch(/example\.org\/page[\s\S]*runs-download/);
  expect(shell.sh('mnema blame memory/private.md')).toMatch(/third.*A private line/);
  expect(shell.run("mnema log --grep 'an erased payload' --json").stdout).toBe('');
  shell.sh('mnema undo --session fourth --yes && mnema record --all');
  expect(shell.read('memory/plans.md')).toBe('No plans.\nShip it.\n');
  expect(shell.report('memory verify')).toMatchObject({ status: 0, events: { pending: 0 } });
});

test('a stranger verifies a clone, its commits and the bundle, and can read who wrote what', () => {
  const shell = clone('stranger');
  expect(fs.readdirSync(shell.path('.mnema/audit/archive'))).toHaveLength(1);
  for (const how of [
    'verify --strict --require history',
    'verify --strict --rev HEAD',
    `audit verify --bundle '${FIXTURE}/evidence.bundle'`,
  ]) {
    const report = shell.report(`${how} --trust ${PROJECT}`);
    expect(report).toMatchObject({ status: 0, hmac: 'not-checked', tests: [{ name: 'manners', outcome: 'passed' }] });
    expect(states(report)).toEqual(STATES);
  }
  expect(shell.report('verify --strict --rev HEAD^')).toMatchObject({ status: 2, recovered: [{ cause: 'reverted' }] });
  expect(shell.sh('mnema blame memory/owner.md')).toMatch(/third.*Likes jazz/);
  const kinds = new Set(logged(shell).map(({ kind }) => kind));
  expect([...kinds]).toEqual(expect.arrayContaining(['forget', 'link', 'read', 'shelve', 'sign', 'test', 'write']));
});

test('a newcomer joins with the exported secret', () => {
  const shell = clone('newcomer').write('AGENTS.md', 'Changed.\n');
  shell.sh(`mnema project secret import < '${FIXTURE}/member-envelope.test-key' && mnema record AGENTS.md`);
  expect(shell.report()).toMatchObject({ status: 0, hmac: 'checked' });
});

test('a history whose events tell of stashes verifies, with those members whole', () => {
  const shell = new Person('stranger').at();
  const project = '0eea05090daeb26b39d09429eaff2a3a97de1afe60e7fef9af4312b6df40fac7';
  shell.sh(`git clone -q -b main '${FIXTURE}-stashes.bundle' .`);
  const report = shell.report(`verify --strict --require history --trust ${project}`);
  expect(report).toMatchObject({ status: 0 });
  expect(states(report)).toMatchObject({ 'CLAUDE.md': 'verified', 'memory/user.md': 'unreviewed' });
  const marked = logged(shell).filter(({ data }) => data.stashed || data.carried);
  expect(marked.map(({ kind }) => kind).sort()).toEqual(['shelve', 'sign', 'write']);
});
