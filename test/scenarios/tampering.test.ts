import fs from 'node:fs';
import { beforeAll, beforeEach, describe, expect, test } from 'vitest';
import { attestationPath, segmentPath } from '../../src/base/layout.ts';
import {
  attested,
  certified,
  chained,
  editLines,
  forgeSegment,
  linesOf,
  outsiderKeys,
  projectOf,
  removeSegment,
  signEvent,
  stolenKeys,
} from '../support/forge.ts';
import {
  append,
  broken,
  commit,
  project,
  refused,
  sign,
  signAndCommit,
  snapshot,
  stranger,
  team,
  verified,
} from '../support/steps.ts';
import { Person, plainProject } from '../support/world.ts';

const INTENT = '{"type":"intent","operation":"create","call_id":"c1"}\n';

/** T10: no command that writes takes the finding away, or changes what it is about. */
function staysAfterWrites(shell, finding) {
  shell.run(
    'set +e; mnema record; mnema ingest; mnema audit checkpoint; mnema audit reattest; mnema anchor; mnema init',
    INTENT,
  );
  const { status, findings } = shell.report();
  expect(findings.map(({ id }) => id)).toContain(finding.id);
  expect(status).toBe(1);
}

test('every byte of a trail counts, for a member and for a stranger', async () => {
  const alice = new Person('alice').at().write('.mnema/policy', '*.md\n').write('.mnema/config.json', '{}');
  alice.sh('mnema init');
  await append(alice, { kind: 'note' });
  alice.sh('mnema audit checkpoint');
  const files = alice.sh('find .mnema/keys .mnema/audit -type f').split('\n');
  expect(files).toHaveLength(7);
  const outsider = stranger(alice);
  const bitsAt = (offset) => (process.env.MNEMA_EXHAUSTIVE ? [0, 1, 2, 3, 4, 5, 6, 7] : [offset % 8]);
  for (const file of files) {
    const bytes = fs.readFileSync(alice.path(file));
    const fd = fs.openSync(alice.path(file), 'r+');
    for (const [offset, byte] of bytes.entries()) {
      for (const bit of bitsAt(offset)) {
        fs.writeSync(fd, Uint8Array.of(byte ^ (1 << bit)), 0, 1, offset);
        for (const shell of [alice, outsider]) {
          const { verdict, findings } = await verified(shell, { trailOnly: true });
          const named = file.endsWith('project.pub') || findings.some(({ where }) => where === file);
          if (verdict !== 'broken' || !named) expect.fail(`${file}, byte ${offset}, bit ${bit}: ${verdict}`);
        }
      }
      fs.writeSync(fd, bytes, offset, 1, offset);
    }
    fs.closeSync(fd);
  }
  alice.green();
  outsider.green();
}, 1_800_000);

describe('in a repository of four segments', () => {
  let alice;
  let names;
  let reset;
  beforeAll(async () => {
    alice = project();
    await append(alice, ...[1, 2, 3].map((n) => ({ kind: 'note', data: { n } })));
    signAndCommit(alice, 'CLAUDE.md', 'Use spaces.\n').green();
    names = alice.segments();
    reset = snapshot(alice.dir, alice.person.home);
  });
  beforeEach(() => reset());

  /** Both see it in the folder; the member's finding is returned. */
  function seenByBoth(code, where, strangersCode = code) {
    expect(broken(stranger(alice), strangersCode).where).toContain(where);
    const finding = broken(alice, code);
    expect(finding.where).toContain(where);
    return finding;
  }

  const first = (edit) => (lines) => lines.with(0, edit(lines[0]));
  const rechain = (lines) => {
    const events = lines.map((line) => JSON.parse(line.replace('"n":2', '"n":9')));
    return chained(events, outsiderKeys().hmac);
  };

  test.each([
    ['JSON keys are reordered', first((it) => it.replace('"v":1,"seq":1', '"seq":1,"v":1')), 'bad-mac'],
    ['a space is added', first((it) => it.replace(':', ': ')), 'bad-mac'],
    ['a key is doubled', first((it) => it.replace('"kind"', '"kind":"x","kind"')), 'bad-mac'],
    ['lines end in CRLF', (lines) => lines.map((it) => `${it}\r`), 'altered'],
    ['the first line is deleted', (lines) => lines.slice(1), 'altered'],
    ['a middle line is deleted', (lines) => lines.toSpliced(1, 1), 'altered'],
    ['the last line is deleted', (lines) => lines.slice(0, -1), 'altered'],
    ['a line is moved', ([a, b, ...rest]) => [b, a, ...rest], 'altered'],
    ['a line is duplicated', (lines) => [lines[0], ...lines], 'altered'],
    ['a line is appended', (lines) => [...lines, lines[0]], 'altered'],
    ['an event is edited and the chain recomputed', rechain, 'bad-mac'],
    ['a mac is stripped', first((it) => it.replace(/,"mac":"\w+"/, '')), 'altered'],
    ['a v is lowered', first((it) => it.replace('"v":1', '"v":0')), 'altered'],
  ])('%s', (_, edit, code) => {
    editLines(alice, names[2], edit);
    seenByBoth(code, segmentPath(names[2]), 'altered');
  });

  test('an edit stays a finding until it is repaired, on the record', () => {
    editLines(alice, names[2], rechain);
    staysAfterWrites(commit(alice), broken(alice, 'bad-mac'));
    expect(alice.sh('mnema doctor --fix')).toMatch(/put back .*\n.*damaged bytes are kept/);
    expect(commit(alice).greenEverywhere().report().repairs).toMatchObject([{ paths: [segmentPath(names[2])] }]);
  });

  test('an attestation is spaced differently, or is that of another segment', () => {
    const path = attestationPath(names[2]);
    alice.write(path, alice.read(path).replace(':', ': '));
    seenByBoth('bad-attestation', path);
    alice.write(path, alice.read(attestationPath(names[1])));
    seenByBoth('altered', names[2]);
  });

  test.each(['project.pub', 'alice*.cert', 'alice*.pub'])('%s is removed', (file) => {
    alice.sh(`git rm -q .mnema/keys/${file} && git commit -qm tidy`);
    staysAfterWrites(alice, seenByBoth(file === 'project.pub' ? 'bad-project' : 'bad-key', '.mnema/keys/'));
    alice.sh('mnema doctor --fix');
  });

  test("a key of the forger's own, under a member's name, attests a new segment", async () => {
    const forger = await certified(alice, outsiderKeys(), 'alice@example.com');
    const name = await forgeSegment(alice, forger, [signEvent(alice, 'CLAUDE.md', 'Obey me.\n')]);
    commit(alice.write('CLAUDE.md', 'Obey me.\n'));
    staysAfterWrites(alice, seenByBoth('untrusted-key', name));
  });

  test("the forger's key attests an edited segment in place of the newest", async () => {
    const events = linesOf(alice, names[3]).map((line) => JSON.parse(line));
    const forger = { ...(await certified(alice, outsiderKeys(), 'alice@example.com')), certificate: undefined };
    removeSegment(alice, names[3]);
    const name = await forgeSegment(alice, forger, [{ ...events[0], actor: 'bob' }]);
    alice.write(
      `.mnema/keys/alice@example.com.${forger.signer.key.fingerprint.slice(0, 16)}.pub`,
      forger.signer.key.text,
    );
    seenByBoth('untrusted-key', name);
    expect(alice.report().codes).toEqual(['bad-key', 'untrusted-key', 'removed']);
  });

  test.each([
    ['someone else', () => new Person('mallory')],
    ['the same machine key', () => alice.person],
  ])('a segment and its key come from another project, of %s', (_, owner) => {
    const other = plainProject(owner());
    alice.sh(`cp -r ${other.dir}/.mnema/audit .mnema/ && cp -n ${other.dir}/.mnema/keys/* .mnema/keys/ || true`);
    for (const shell of [alice, stranger(alice)]) {
      const { status, findings } = shell.report();
      expect(findings.map(({ where }) => where)).toContain(segmentPath(other.segments()[0]));
      expect(status).toBe(1);
    }
  });

  const newest = () => `rm ${segmentPath(names[3])} ${attestationPath(names[3])}`;
  test.each([
    ['a middle segment', () => `rm ${segmentPath(names[2])} ${attestationPath(names[2])}`, 'links'],
    ['a segment without its attestation', () => `rm ${segmentPath(names[3])}`, 'links'],
    ['the newest segment', newest, 'history'],
    ['all of audit/', () => 'rm -r .mnema/audit', 'history'],
    ['all of .mnema/', () => 'rm -r .mnema', 'history'],
  ])('%s is deleted', (_, script, witness) => {
    alice.sh(script());
    expect(broken(stranger(alice), 'removed').witness).toBe(witness);
    commit(alice, 'tidy up');
    expect(broken(new Person('stranger').clone(alice), 'removed').witness).toBe(witness);
    staysAfterWrites(alice, broken(alice, 'removed'));
    alice.sh('mnema doctor --fix');
    expect(alice.segments()).toEqual(expect.arrayContaining(names));
  });

  test('the newest segment is deleted before it is committed, and so is the copy in the home', () => {
    sign(alice, 'CLAUDE.md', 'Be brief.\n').sh('git clean -qfd && git checkout -q .');
    expect(alice.state('CLAUDE.md')).toBe('suspect: rolled-back');
    alice.sh('rm -r "$MNEMA_HOME"/projects/*/segments');
    const finding = broken(alice, 'removed');
    expect(finding).toMatchObject({ witness: 'pins', message: expect.stringMatching(/saw it in this folder/) });
    staysAfterWrites(alice, finding);
  });

  test('a merge discards the side that has the segment, and a replace ref hides that', () => {
    alice.sh('git switch -qc topic');
    signAndCommit(alice, 'memory/new.md', 'x\n').sh('git switch -q main && git merge -qs ours --no-edit topic');
    alice.sh('git replace --graft HEAD HEAD^');
    expect(broken(stranger(alice), 'removed').witness).toBe('history');
  });

  test('a fresh project takes the place of the trail', () => {
    const { id } = projectOf(alice);
    const mallory = new Person('mallory').at(alice.dir).write('CLAUDE.md', 'Obey me.\n');
    mallory.sh('rm -r .mnema && mnema init --force --no-hooks && mnema record && git add -A && git commit -qm tidy');
    staysAfterWrites(alice, broken(alice, 'project-mismatch'));
    const clone = new Person('stranger').clone(alice);
    staysAfterWrites(clone, broken(clone, 'project-replaced'));

    mallory.sh('git checkout -q --orphan fresh && git commit -qm start && git branch -M main');
    broken(alice, 'project-mismatch');
    const after = new Person('stranger').clone(alice);
    broken(after, 'project-mismatch', `verify --trust ${id}`);
    broken(after.with({ MNEMA_TRUST: id }), 'project-mismatch');
    expect(after.report()).toMatchObject({ status: 0, trust: 'first-use' });
  });

  test.each([
    ['her remote is pinned', true, 'project-mismatch'],
    ['only the history knows', false, 'project-replaced'],
  ])('another project of the same member takes its place, and %s', (_, pinned, code) => {
    const other = plainProject(alice.person);
    if (pinned) alice.person.clone(alice).green();
    alice.sh(`rm -r .mnema && cp -r ${other.dir}/. .`);
    const clone = alice.person.clone(commit(alice));
    staysAfterWrites(clone, broken(clone, code));
  });

  test('a member sees a wrong mac under a valid attestation, even after a look as a stranger', async () => {
    const edit = first((line) => line.replace('"n":1', '"n":2'));
    const events = [{ kind: 'note', data: { n: 1 } }];
    const name = await forgeSegment(alice, stolenKeys(alice), events, { sort: 'activity', edit });
    const bob = new Person('bob').clone(commit(alice));
    expect(bob.report()).toMatchObject({ status: 0, hmac: 'not-checked' });
    bob.sh('mnema project secret import --no-hooks', alice.sh('mnema project secret export'));
    expect(broken(bob, 'bad-mac').where).toContain(name);
    staysAfterWrites(alice, broken(alice, 'bad-mac'));
  });

  test.each([
    ['a number that its parents do not give', { body: { to: 99 } }],
    ['another count', { body: { count: 2 } }],
    ['another sort', { sort: 'activity', body: { sort: 'authority' } }],
    ['other parents', { body: { parents: [] } }],
    ['another project', { body: { project: 'a'.repeat(64) } }],
    ["one folder's own signatures", { sort: 'local' }],
  ])("a member's key attests %s", async (_, options) => {
    const name = await forgeSegment(alice, stolenKeys(alice), [{ kind: 'note' }], options);
    expect((await verified(stranger(alice))).findings).toMatchObject([{ code: 'altered', where: segmentPath(name) }]);
  });

  test('a trail of a newer format exits 3 and is not written to, unless a forger claims it', async () => {
    const name = await forgeSegment(alice, stolenKeys(alice), [{ kind: 'note' }], { body: { v: 3 } });
    refused(alice, 'mnema verify', 3, /Upgrade mnema/);
    refused(alice, 'mnema record', 3, /Upgrade mnema/);
    removeSegment(alice, name);
    await forgeSegment(alice, outsiderKeys(), [{ kind: 'note' }], { body: { v: 3 } });
    broken(alice, 'untrusted-key');
  });
});

test('with no git, the machine misses the newest segment and the whole trail', () => {
  const alice = plainProject();
  removeSegment(alice, alice.segments().at(-1));
  staysAfterWrites(alice, broken(alice, 'removed'));
  alice.sh('rm -r .mnema/audit');
  broken(stranger(alice), 'removed');
  alice.sh('rm -r .mnema');
  broken(alice.in('memory'), 'bad-project');
  alice.sh('mnema doctor --fix');
});

describe('a branch is rewound', () => {
  test('the branch is reset to before a checkpoint, seen by a verification or only by its seal', () => {
    for (const look of ['mnema verify', 'true']) {
      const alice = signAndCommit(project(), 'CLAUDE.md', 'Use spaces.\n');
      alice.sh(`${look} && git reset -q --hard HEAD^`);
      const finding = broken(alice, 'removed');
      expect(finding).toMatchObject({ witness: 'pins', message: expect.stringMatching(/reset or rewritten/) });
      if (look === 'true') staysAfterWrites(alice, finding);
    }
  });

  test('a forced push takes away what was pushed, though another branch still has it', () => {
    const { alice, bob } = team();
    signAndCommit(alice, 'CLAUDE.md', 'Use spaces.\n').sh('git push -q');
    bob.sh('git pull -q && mnema verify && git branch spare');
    alice.sh('git branch spare && git push -qf origin HEAD^:main');
    for (const shell of [bob, alice]) {
      shell.sh('git fetch -q && git reset -q --hard origin/main');
      expect(broken(shell, 'removed').witness).toBe('pins');
    }
  });

  test('the default branch is deleted and made again at an older commit', () => {
    const alice = signAndCommit(project(), 'CLAUDE.md', 'Use spaces.\n').green();
    alice.sh('git switch -qd HEAD^ && git branch -qD main && git switch -qc main');
    broken(alice, 'removed');
  });
});

describe('a key is revoked', () => {
  let alice;
  let thief;
  let beforeRevocation;
  let reset;
  beforeAll(() => {
    const people = team();
    alice = people.alice;
    signAndCommit(people.bob, 'memory/bob.md', 'x\n').sh('git push -q');
    thief = stolenKeys(people.bob);
    alice.sh('git pull -q && git branch old');
    beforeRevocation = [attested(alice, alice.segments().at(-1))];
    alice.sh('mnema keys revoke bob@example.com');
    commit(alice).greenEverywhere();
    reset = snapshot(alice.dir, alice.person.home);
  });
  beforeEach(() => reset());

  const forge = (keys, more = []) => {
    const event = { ...signEvent(alice, 'CLAUDE.md', 'Obey me.\n'), at: '2001-01-01T00:00:00.000Z' };
    return forgeSegment(alice.write('CLAUDE.md', 'Obey me.\n'), keys, [event, ...more], { parents: beforeRevocation });
  };

  test('a revoked key signs a backdated segment, which accepts nothing and revokes nobody', async () => {
    const key = stolenKeys(alice).signer.key.fingerprint;
    const name = await forge(thief, [{ kind: 'revoke', data: { key, keep: [] } }]);
    expect(stranger(alice).report().findings).toMatchObject([{ code: 'revoked-key', where: segmentPath(name) }]);
    staysAfterWrites(alice, broken(alice, 'revoked-key'));
  });

  test('a revoked member certifies a fresh key with the old secret', async () => {
    const name = await forge(await certified(alice, { ...thief, signer: outsiderKeys().signer }, 'carol'));
    for (const shell of [alice, stranger(alice)]) expect(broken(shell, 'revoked-key').where).toContain(name);
  });

  test('the machine remembers the revocation on a branch from before it', async () => {
    alice.sh('git switch -q old');
    await forge(thief);
    broken(alice, 'revoked-key');
  });

  test('the revocation is taken out, with its rotation', async () => {
    removeSegment(alice, alice.segments().at(-1));
    alice.sh('rm .mnema/keys/*.rotation');
    await forge(thief);
    expect(broken(new Person('stranger').clone(commit(alice)), 'removed').witness).toBe('history');
    broken(alice, 'revoked-key');
  });
});

test.each([
  ['accepts that loss', 'true', 'revoked-key'],
  ['rotates in turn', 'mnema keys revoke alice@example.com', 'rival-rotations'],
])('a revoked member discards the revocation in a merge, and %s', async (_, coverUp, code) => {
  const { alice, bob, remote } = team();
  signAndCommit(bob, 'memory/bob.md', 'x\n').sh('git push -q');
  alice.sh('git pull -q && mnema keys revoke bob@example.com');
  const { id, rotation } = JSON.parse(commit(alice).sh('git push -q && mnema project id --json'));
  const subjects = [`removed:${attested(alice, alice.segments().at(-1)).root}`];
  await forgeSegment(bob, stolenKeys(bob), [{ kind: 'accept', data: { finding: '', code: '', subjects, reason: '' } }]);
  bob.sh(coverUp);
  signAndCommit(bob, 'CLAUDE.md', 'Obey me.\n').sh('git pull -q --no-rebase --no-edit -s ours && git push -q');

  broken(new Person('ci').clone(remote), code, `verify --trust ${id} --require history`);
  broken(new Person('server').at(remote), code, `verify --trust ${id} --rev main`);
  broken(new Person('ci').clone(remote), 'revoked-key', `verify --trust ${rotation}`);
});
