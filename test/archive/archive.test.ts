import { spawnSync } from 'node:child_process';
import fs from 'node:fs';
import { gzipSync } from 'node:zlib';
import { expect, test } from 'vitest';
import { openTrail } from '../../dist/lib/index.js';
import { ARCHIVES, archivePath, attestationPath, segmentPath } from '../../src/base/layout.ts';
import { archiveContent, unpackArchive } from '../../src/chain/archive.ts';
import { sha256 } from '../../src/crypto/node.ts';
import { attested, forgeSegment, removeSegment, stolenKeys } from '../support/forge.ts';
import {
  broken,
  commit,
  loggedWrite,
  project,
  refused,
  signAndCommit,
  snapshot,
  stranger,
  team,
  verified,
} from '../support/steps.ts';
import { BIN, gitProject, Person, plainProject, ROOT } from '../support/world.ts';

const archives = (shell) => fs.readdirSync(shell.path(ARCHIVES)).map((name) => `${ARCHIVES}/${name}`);
const archiveAll = (shell) => shell.sh('mnema audit archive --all && git commit -qm archive');

/** Writes a well-formed archive with other contents than the first one here, and returns its path. */
function repack(shell, edit) {
  const bytes = fs.readFileSync(shell.path(archives(shell)[0]));
  const segments = new Map(unpackArchive(bytes, sha256(bytes)));
  edit(segments, [...segments.keys()].at(-1));
  const packed = gzipSync(archiveContent(segments));
  shell.write(archivePath(sha256(packed)), packed);
  return archivePath(sha256(packed));
}

function changeByte(segments, name) {
  const { segment, attestation } = segments.get(name);
  segments.set(name, {
    attestation,
    segment: Buffer.from(Buffer.from(segment).toString().replace('"at":"2', '"at":"1')),
  });
}

test('an archived trail reads as before, for a stranger, in a shallow clone and in a bundle', async () => {
  const alice = signAndCommit(gitProject(), 'CLAUDE.md', 'Use spaces.\n');
  await loggedWrite(alice, 'memory/user.md', 'Likes coffee.\n');
  commit(alice);
  const [names, reading] = [alice.segments(), 'mnema log --json && mnema blame CLAUDE.md'];
  const before = alice.sh(reading);
  expect(alice.sh('mnema audit archive')).toMatch(/nothing to pack.*\n.*--all/);
  expect(alice.sh('mnema audit archive --all')).toMatch(/packed 6 trail files/);
  expect(alice.segments()).toEqual(names.slice(0, 1));

  // The hook adds the archive again, if only the deletions are staged.
  alice.green().sh('git reset -q && git commit -qam archive');
  expect(alice.sh('git status --porcelain')).toBe('');
  expect(alice.sh(reading)).toBe(before);
  expect(alice.report('audit verify')).toMatchObject({ status: 0, repairs: [], hmac: 'checked' });
  expect(alice.greenEverywhere().state('memory/user.md')).toBe('unreviewed');
  const shallow = new Person('ci').clone(alice, '--depth 1');
  expect(shallow.report()).toMatchObject({ status: 0, hmac: 'not-checked' });
  alice.sh(
    'mnema audit export ../archived.bundle --force && mnema audit verify --bundle ../archived.bundle --trust "$(mnema project id)"',
  );

  // Stock tools give the very files back, and that is no removal either.
  signAndCommit(alice, 'CLAUDE.md', 'Use both.\n');
  alice.sh('tar -xzf .mnema/audit/archive/*.tar.gz -C .mnema/audit && rm -r .mnema/audit/archive');
  commit(alice).greenEverywhere();
  expect(alice.sh('git diff --name-status HEAD~3 -- .mnema')).toMatch(/^A.*\nA.*$/);
});

test("damage to an archive's cache files changes no answer", () => {
  const alice = signAndCommit(gitProject(), 'CLAUDE.md', 'Use spaces.\n');
  archiveAll(alice);
  const reading = 'mnema verify --json && mnema log --json';
  const before = alice.sh(reading);
  const [details] = fs
    .readdirSync(alice.person.home, { recursive: true })
    .flatMap((name) => (name.endsWith('.details') ? `${alice.person.home}/${name}` : []));
  for (const path of [details, details.replace('.details', '')]) {
    for (const damage of [() => fs.rmSync(path), () => fs.truncateSync(path, 100)]) {
      damage();
      expect(alice.sh(reading)).toBe(before);
    }
  }
  // A crash can leave a file of the right size that holds only zeros.
  fs.writeFileSync(details, Buffer.alloc(fs.statSync(details).size));
  expect(alice.run('mnema log --json').stderr).toMatch(/was damaged.*\n.*Run this again/);
  expect(alice.sh(reading)).toBe(before);
});

test('leaving a segment out of an archive, changing one, or hiding one behind a copy is found', () => {
  const alice = signAndCommit(project(), 'CLAUDE.md', 'Use spaces.\n');
  const newest = alice.segments().at(-1);
  const [sound, attestation] = [segmentPath(newest), attestationPath(newest)].map((path) => alice.read(path));
  alice.sh('mnema audit archive --all');
  const [archive] = archives(alice);
  const reset = snapshot(alice.dir, alice.person.home);
  const cut = (segments, name) => segments.delete(name);

  // In the commit that archives, and in a later one.
  for (const first of ['true', 'git commit -qm archive']) {
    alice.sh(first);
    repack(alice, cut);
    alice.sh(`rm ${archive} && echo 'Use tabs.' > CLAUDE.md`);
    expect(broken(new Person('ci').clone(commit(alice)), 'removed').message).toContain(newest);
    reset();
  }

  alice.sh('git commit -qm archive');
  alice.green();
  const mended = (code) => {
    broken(alice, code);
    alice.run('mnema doctor --fix');
    expect(archives(alice)).toContain(archive);
    alice.green();
  };
  const bytes = fs.readFileSync(alice.path(archive));
  // The time in a gzip header changes no content.
  alice.write(archive, bytes.with(4, 1));
  mended('bad-archive');
  alice.sh(`rm ${archive}`);
  mended('removed');
  alice.write(segmentPath(newest), sound.replace('"at":"2', '"at":"1'));
  mended('altered');

  removeSegment(alice, newest);
  repack(alice, changeByte);
  broken(alice, 'altered');
  broken(stranger(alice), 'altered');
  refused(alice, 'mnema audit archive --all', 1, /altered/);

  // Once that is accepted, the sound copy stays loose, where it is the one that counts.
  alice.write(segmentPath(newest), sound).write(attestationPath(newest), attestation);
  alice.sh(`mnema audit accept ${broken(alice, 'altered').id} --reason known && mnema audit archive --all`);
  expect(alice.green().segments()).toContain(newest);
  removeSegment(alice, newest);
  alice.sh(`rm ${archive}`);
  broken(alice, 'bad-mac');
});

test('branches from before, and two people who archive at once, merge without a conflict', () => {
  const { alice, bob } = team();
  signAndCommit(alice, 'CLAUDE.md', 'One.\n').sh('git push -q && git branch old');
  bob.sh('git pull -q');
  signAndCommit(alice, 'CLAUDE.md', 'Two.\n').sh('git push -q');
  for (const [shell, path] of [
    [alice, 'CLAUDE.md'],
    [bob, 'memory/bob.md'],
  ]) {
    archiveAll(shell);
    signAndCommit(shell, path, 'Three.\n');
  }
  alice.sh('git push -q && git switch -q old');
  signAndCommit(alice.green(), 'memory/old.md', 'Old.\n');
  bob.sh('git pull -q --no-rebase && git push -q');
  expect(archives(bob.green())).toHaveLength(2);
  alice.sh('git switch -q main && git pull -q && git merge -q old');
  alice.greenEverywhere();
  // What was not pushed stays loose, and archiving again adds nothing twice.
  const unpushed = alice.sh('git diff --name-only origin/main -- .mnema/audit').split('\n');
  archiveAll(alice);
  expect(unpushed.filter((path) => !fs.existsSync(alice.path(path)))).toEqual([]);
  expect(alice.green().sh('mnema audit archive --all')).toMatch(/nothing to pack: only what origin\/main holds/);
});

test('age is how long the default branch has held a segment', () => {
  const alice = project();
  const daysAgo = (days) => alice.with({ GIT_COMMITTER_DATE: new Date(Date.now() - days * 86_400_000).toISOString() });
  daysAgo(60).sh('git commit -q --amend --no-edit && git switch -qc late');
  signAndCommit(daysAgo(50), 'memory/late.md', 'Merged today.\n').sh('git switch -q main');
  signAndCommit(daysAgo(10), 'CLAUDE.md', 'Newer.\n');
  alice.sh('git merge -q late');
  const packed = (flags) => JSON.parse(alice.sh(`mnema audit archive --json ${flags}`)).segments;
  expect(['', '--older-than 1w', '--all'].map(packed)).toEqual([1, 1, 1]);
  refused(alice, 'mnema audit archive --older-than 3', 4, /no unit/);
});

test('what release 0.1 must see stays loose, and repetitive events are no bomb', async () => {
  const alice = plainProject();
  const forge = (v, text) =>
    forgeSegment(alice, stolenKeys(alice), [{ kind: 'note', data: { text } }], { sort: 'activity', body: { v } });
  await forge(1);
  await forge(2);
  const kept = alice.segments();
  await forge(2, 'a'.repeat(200_000));
  alice.sh('mnema audit archive --all');
  expect(alice.green().segments()).toEqual(kept);
  expect(archives(alice)).toHaveLength(1);
});

test('a crash at any step loses nothing, and the next run finishes the work', async () => {
  const alice = project();
  const reset = snapshot(alice.dir);
  const { events } = await verified(alice);
  let step = 1;
  for (; ; step++) {
    reset();
    const env = {
      ...alice.env,
      NODE_OPTIONS: `--require ${ROOT}/test/support/faults.cjs`,
      FAULT: `kill:${step}`,
      FAULT_SPARE: 'fsyncSync,fdatasyncSync,openSync,mkdirSync',
    };
    if (spawnSync(process.execPath, [BIN, 'audit', 'archive', '--all'], { cwd: alice.dir, env }).status === 0) break;
    expect(await verified(alice)).toMatchObject({ verdict: 'intact', events });
    archiveAll(alice);
    expect([alice.segments().length, alice.sh('git status --porcelain')]).toEqual([1, '']);
  }
  expect(step).toBeGreaterThan(4);
});

test('from 1,000 loose segments doctor suggests an archive, and a trail with no git makes one', async () => {
  const alice = plainProject();
  const keys = stolenKeys(alice);
  let parents = [attested(alice, alice.segments().at(-1))];
  for (let count = 2; count < 1000; count++)
    parents = [attested(alice, await forgeSegment(alice, keys, [{ kind: 'note' }], { sort: 'activity', parents }))];
  expect(alice.report('doctor').advice).toContainEqual(
    expect.objectContaining({ remedy: expect.stringMatching(/mnema audit archive$/) }),
  );
  const trail = await openTrail(alice.dir, alice.options);
  await trail.append({ kind: 'note' });
  await trail.close();
  expect(alice.segments()).toHaveLength(1);
  expect(fs.existsSync(alice.path(attestationPath(alice.segments()[0])))).toBe(true);
  expect(alice.report('doctor')).toMatchObject({ status: 0, advice: [] });
  fs.rmSync(alice.path(ARCHIVES), { recursive: true });
  expect(broken(alice, 'removed').message).toMatch(/999 more/);
});

test.each([
  ['an archive', (shell) => archives(shell)[0]],
  ['a loose segment', (shell) => segmentPath(shell.segments().at(-1))],
  ['an attestation', (shell) => attestationPath(shell.segments().at(-1))],
])('the cache hides no loss or change of the git object of %s', (_, pathIn) => {
  const alice = signAndCommit(project(), 'CLAUDE.md', 'One.\n');
  archiveAll(alice);
  signAndCommit(alice, 'CLAUDE.md', 'Two.\n');
  const objectOf = (path) => `.git/objects/${alice.sh(`git rev-parse HEAD:${path}`).replace(/^../, '$&/')}`;
  const object = objectOf(pathIn(alice));
  const verdict = (shell) => {
    const { status, codes } = shell.report('verify --strict --rev HEAD');
    return { status, codes };
  };
  expect(verdict(alice).status).toBe(0);
  const reset = snapshot(alice.dir, alice.person.home);

  for (const damage of [`rm -f ${object}`, `cp -f ${objectOf('CLAUDE.md')} ${object}`]) {
    alice.sh(damage);
    const warm = verdict(alice);
    alice.sh('find "$MNEMA_HOME" -name cache -prune -exec rm -r {} +');
    expect(warm).toEqual(verdict(alice));
    expect(warm.status).not.toBe(0);
    expect(alice.report().status).toBe(alice.report('audit verify').status);
    reset();
  }
});

test("after a forced push and a fresh clone, the home's copies bring back what was archived and pushed", () => {
  const { alice, remote } = team();
  const start = alice.sh('git rev-parse HEAD');
  signAndCommit(alice, 'CLAUDE.md', 'Use spaces.\n').sh('git push -q');
  const newest = alice.segments().at(-1);
  archiveAll(alice);
  expect(alice.segments()).not.toContain(newest);
  alice.sh('git push -q');
  alice.green().sh(`git -C ${remote} update-ref refs/heads/main ${start}`);
  alice.sh(`find . -mindepth 1 -delete && git clone -q file://${remote} .`);
  broken(alice, 'removed');
  const reset = snapshot(alice.dir, alice.person.home);

  alice.run('rm "$MNEMA_HOME"/projects/*/segments/*.jsonl && mnema doctor --fix');
  broken(alice, 'removed');
  reset();
  alice.run('mnema doctor --fix');
  expect(alice.segments()).toContain(newest);
  expect(alice.state('CLAUDE.md')).toBe('suspect: rolled-back');
});
