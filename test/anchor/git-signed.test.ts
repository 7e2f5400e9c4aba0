import fs from 'node:fs';
import { expect, test } from 'vitest';
import { splitCommit } from '../../src/anchor/anchor-commit.ts';
import { GitSigned } from '../../src/anchor/git-signed.ts';
import { seedSigner } from '../../src/auth/signer.ts';
import { random, sha256 } from '../../src/crypto/node.ts';
import { providerId } from '../../src/memory/providers.ts';
import { forgeSegment, removeSegment, stolenKeys } from '../support/forge.ts';
import { gitProject, Person, plainProject, scratch, teammate } from '../support/world.ts';
import { anchors, authority, bareRepository, change } from './support.ts';

/** A project with a remote and a witness, anchored at its second commit. */
function anchored() {
  const [origin, witness] = [bareRepository(), bareRepository()];
  const alice = gitProject(undefined, { init: '--no-hooks' });
  alice.sh(
    `git tag before && mnema anchor-add git-signed --url ${witness.dir} && git add -A && git commit -qm witness`,
  );
  alice.sh('git tag witnessed');
  change(alice, 'Likes coffee.');
  alice.sh(`git remote add origin ${origin.dir} && git push -q -u origin main --tags && mnema anchor`);
  return { alice, origin, witness };
}

/** Someone with every key, on a machine that has seen nothing, who goes back to a commit and writes on from there. */
function rewriter({ alice, origin }, tag) {
  const thief = new Person('thief').clone(origin);
  thief.sh(`git reset -q --hard ${tag} && git push -q --force`);
  thief.sh('mnema project secret import --no-hooks', alice.sh('mnema project secret export'));
  change(thief, 'Likes poison.');
  thief.sh('git push -q');
  return thief.green();
}

const cloneOf = (origin) => new Person('stranger').clone(origin);
const idOf = (report, code) => report.findings.find((finding) => finding.code === code).id;

test('match, ahead and behind; stock git verifies the commits, and the repository is not touched', () => {
  const { alice, origin, witness } = anchored();
  const bob = teammate('bob', alice, origin, '--no-hooks');
  const state = (shell) => shell.sh('git for-each-ref; git status --porcelain; cksum .git/index; ls .git');
  const before = state(alice);
  alice.sh('mnema anchor');
  expect(anchors(alice, 'match').witnesses).toContain('anchors');

  change(bob, 'Likes cocoa.');
  expect(bob.sh('mnema anchor')).toMatch(/1 event not covered/);
  expect(anchors(bob, 'ahead').anchors.unanchored).toBe(1);
  bob.sh('git push -q && mnema anchor');
  anchors(alice, 'behind');
  expect(state(alice)).toBe(before);
  fs.renameSync(origin.dir, `${origin.dir}-away`);
  anchors(alice, 'unknown');
  fs.renameSync(`${origin.dir}-away`, origin.dir);
  alice.sh('git pull -q');
  anchors(alice, 'match');
  cloneOf(origin).sh('mnema verify --strict --require anchors && mnema audit verify --verify-anchors --rev HEAD');

  const keys = JSON.parse(alice.sh('mnema keys list --json')).map(({ fingerprint }) => fingerprint.slice(0, 16));
  const refs = witness.sh('git for-each-ref --format="%(refname)"').split('\n');
  expect(refs).toEqual(keys.sort().map((key) => `refs/heads/mnema-anchors/${key}`));
  const verifyAll =
    'git fsck --strict && git -c gpg.ssh.allowedSignersFile=signers verify-commit $(git rev-list --all)';
  witness.write('signers', `${alice.sh('mnema keys list --allowed-signers')}\n`).sh(verifyAll);
  expect(witness.write('signers', '').run(verifyAll).status).not.toBe(0);
});

test('a rewrite stays a mismatch after anchoring again, renaming the branch and dropping the provider', () => {
  const world = anchored();
  const { origin } = world;
  const original = origin.sh('git rev-parse main');
  const thief = rewriter(world, 'witnessed');
  thief.sh('mnema anchor');
  anchors(thief, 'mismatch');
  const stranger = cloneOf(origin).green();
  expect(stranger.report('audit verify --verify-anchors')).toMatchObject({ status: 1, codes: ['anchor-mismatch'] });

  thief.sh('git branch -m trunk && git push -q -u origin trunk && mnema anchor');
  // The old history on a side branch, under the name of the former default one, does not make it green.
  origin.sh(`git symbolic-ref HEAD refs/heads/trunk && git update-ref refs/heads/main ${original}`);
  anchors(cloneOf(origin), 'behind');
  origin.sh('git branch -q -D main');
  anchors(thief, 'mismatch');
  anchors(cloneOf(origin), 'mismatch');

  thief.write('.mnema/config.json', '{}\n').sh('mnema record && git add -A && git commit -qm quiet && git push -q');
  anchors(cloneOf(origin), 'mismatch');
});

test('a rewrite to before the provider is caught by the pin, or by naming the witness', () => {
  const world = anchored();
  const { origin, witness } = world;
  const auditor = cloneOf(origin).green();
  anchors(cloneOf(origin), 'none', `--witness ${bareRepository().dir}`);
  rewriter(world, 'before');
  anchors(cloneOf(origin), 'none');
  anchors(cloneOf(origin), 'mismatch', `--witness ${witness.dir}`);
  expect(anchors(auditor.person.clone(origin), 'mismatch').codes).toEqual(['anchor-mismatch']);
});

test('an acceptance clears a mismatch only where a person has confirmed it', () => {
  const world = anchored();
  const thief = rewriter(world, 'witnessed');
  const id = idOf(anchors(thief, 'mismatch'), 'anchor-mismatch');
  thief.sh(`mnema audit accept ${id} --reason dropped && git add -A && git commit -qm accept && git push -q`);
  thief.sh('mnema anchor');
  anchors(thief, 'match');
  const stranger = cloneOf(world.origin);
  const confirm = `--confirm ${idOf(anchors(stranger, 'unknown'), 'anchor-unconfirmed')}`;
  expect(anchors(stranger, 'match', confirm).accepted).toMatchObject([{ code: 'anchor-mismatch' }]);
  anchors(stranger, 'match');
});

test('cutting out what lies behind an anchored head is a mismatch, also once the removal is accepted', () => {
  const shell = plainProject();
  shell.sh(`mnema anchor-add git-signed --url ${bareRepository().dir} && mnema anchor`);
  removeSegment(shell, shell.segments()[1]);
  // T10: anchoring does not clear a finding.
  expect(shell.run('mnema anchor').status).toBe(1);
  const { findings } = shell.report();
  expect(findings).toMatchObject([{ code: 'removed' }]);
  shell.sh(`mnema audit accept ${findings[0].id} --reason gone && mnema anchor`);
  expect(anchors(shell, 'mismatch').codes).toEqual(['anchor-mismatch']);
});

test('a witness that lost an anchor, or holds what is no anchor, is a finding that a new stamp does not clear', () => {
  const { alice, origin, witness } = anchored();
  const ref = witness.sh('git for-each-ref --format="%(refname)"');
  const first = witness.sh(`git rev-parse ${ref}`);
  change(alice, 'Likes cocoa.');
  alice.sh('git push -q && mnema anchor');
  witness.sh(`git update-ref ${ref} ${first}`);
  alice.sh('mnema anchor');
  for (const _ of [1, 2]) expect(anchors(alice, 'mismatch').codes).toEqual(['anchor-lost']);

  const backdated = `git cat-file commit ${ref} | sed 's/> [0-9]* +0000/> 1 +0000/' | git hash-object -w -t commit --stdin`;
  witness.sh(`git update-ref ${ref} $(${backdated})`);
  expect(anchors(cloneOf(origin), 'mismatch').findings[0].message).toMatch(/signature is not valid/);
});

test("other branches' anchors raise no alarm; a pushed branch answers for its own", () => {
  const { alice, origin } = anchored();
  alice.sh('git switch -q -c old && git switch -q -c topic');
  change(alice, 'On a topic.');
  alice.sh('mnema anchor && git switch -q main');
  anchors(alice, 'match');
  alice.sh('git branch -q -D topic && git commit -q --allow-empty -m on && git switch -q -c topic');
  anchors(alice, 'match');

  change(alice, 'On a new topic.');
  alice.sh('git push -q -u origin topic && mnema anchor && git switch -q main');
  change(alice, 'On main.');
  alice.sh('git push -q && mnema anchor && git switch -q old');
  anchors(alice, 'match');
  alice.sh('git switch -q --detach main~1');
  anchors(alice, 'match');
  anchors(new Person('ci').clone(origin, '--single-branch --depth 1 -b topic'), 'match');

  origin.sh('git update-ref refs/heads/topic topic~1');
  anchors(cloneOf(origin), 'match');
  anchors(new Person('ci').clone(origin, '-b topic'), 'mismatch');
});

test('with no remote: heads may move to another branch, but a rewrite under a new name is caught', () => {
  const alice = gitProject(undefined, { init: '--no-hooks' });
  alice.sh(`mnema anchor-add git-signed --url ${bareRepository().dir} && git add -A && git commit -qm witness`);
  alice.write('memory/user.md', 'Loose.\n').sh('mnema anchor && mnema record && mnema anchor');
  alice.sh('git switch -q -c topic && git add -A && git commit -qm moved && git switch -q main');
  anchors(alice, 'match');
  alice.sh('git merge -q topic && git branch -q -D topic && git branch -m trunk && git reset -q --hard HEAD~1');
  expect(anchors(alice, 'mismatch').codes).toContain('anchor-mismatch');
  anchors(cloneOf(alice), 'mismatch');
});

test('a branch that was deleted, or whose name is reused, asks for a confirmation, which excuses no later rewrite', () => {
  const { alice, origin } = anchored();
  const begin = (text) => {
    alice.sh('git switch -q -c topic');
    change(alice, text);
    alice.sh('git push -q -u origin topic && mnema anchor');
  };
  begin('Abandoned.');
  const stale = cloneOf(origin);
  stale.sh('git switch -q -c topic origin/topic~1');
  alice.sh('git switch -q main && git push -q origin topic:main :topic');
  anchors(stale, 'behind');
  alice.sh('git branch -q -D topic && git push -q --force');
  anchors(stale, 'unknown');
  alice.sh('git commit -q --allow-empty -m on');
  begin('Second try.');
  expect(anchors(new Person('ci').clone(origin, '-b topic'), 'unknown').findings[0].message).toMatch(/new branch/);
  anchors(alice, 'match', `--confirm ${idOf(anchors(alice, 'unknown'), 'anchor-unconfirmed')}`);
  alice.sh('git reset -q --hard HEAD~1 && git push -q --force');
  // Her old clone still holds what she dropped from the topic branch, so there the file has merely gone back.
  expect(alice.state('memory/user.md')).toBe('suspect: rolled-back');
  expect(anchors(alice.person.clone(origin, '-b topic'), 'unknown').codes).toEqual(['anchor-unconfirmed']);
});

test('a fork, and a copy with no git, ask for a confirmation', () => {
  const { alice, origin } = anchored();
  const fork = bareRepository();
  alice.sh(`git push -q ${fork.dir} main`);
  const bob = teammate('bob', alice, fork, '--no-hooks');
  change(alice, 'In the original.');
  alice.sh('git push -q && mnema anchor');
  anchors(bob, 'mismatch');
  bob.sh(`git remote add upstream ${origin.dir}`);
  expect(anchors(bob, 'unknown').findings[0].message).toMatch(/fork/);
  change(bob, 'In the fork.');
  bob.sh('git push -q && mnema anchor && rm -rf .git && mnema anchor');
  const ids = anchors(alice, 'unknown').findings.map(({ id }) => `--confirm ${id}`);
  expect(ids).toHaveLength(2);
  anchors(alice, 'match', ids.join(' '));
});

test('heads that wait for a commit are unchecked elsewhere, and a mismatch on every branch once others took their place', () => {
  const alice = gitProject(undefined, { init: '--no-hooks', gitInit: '-b trunk' });
  alice.sh(`mnema anchor-add git-signed --url ${bareRepository().dir} && git add -A && git commit -qm witness`);
  alice.write('memory/user.md', 'Loose.\n').sh('git branch other && mnema record && mnema anchor');
  const stranger = cloneOf(alice);
  expect(anchors(stranger, 'unknown').codes).toEqual(['anchor-uncommitted']);
  expect(alice.report('audit verify --verify-anchors --rev HEAD').codes).toEqual(['anchor-uncommitted']);

  const thief = new Person('thief').at(alice.dir);
  thief.sh('git clean -qfd && mnema project secret import --no-hooks', alice.sh('mnema project secret export'));
  change(thief, 'Likes poison.');
  anchors(stranger, 'mismatch');
  thief.sh('git switch -q -c side && mnema anchor');
  anchors(thief, 'mismatch');
});

test("a statement of a newer format asks for an upgrade, unless it is altered or by a stranger's key", async () => {
  const [shell, witness] = [plainProject(), bareRepository()];
  shell.sh(`mnema anchor-add git-signed --url ${witness.dir} && mnema anchor`);
  const ref = witness.sh('git for-each-ref --format="%(refname)"');
  const [first, text] = [witness.sh(`git rev-parse ${ref}`), witness.sh(`git show ${ref}:anchor.json`)];
  const newer = `${text.replace('"v":1', '"v":2')}\n`;
  const path = `.mnema/audit/anchors/${sha256(newer).slice(0, 16)}.json`;
  expect(anchors(shell.write(path, newer), 'unknown').findings).toMatchObject([{ remedy: 'Upgrade mnema' }]);
  anchors(shell.write(path, newer.replace('"v":2', '"v":3')), 'mismatch');
  fs.rmSync(shell.path(path));

  const blob = witness.sh('git hash-object -w --stdin', newer);
  const tree = witness.sh('git mktree', `100644 blob ${blob}\tanchor.json\n`);
  const { payload } = splitCommit(`${witness.sh(`git cat-file commit ${ref}`)}\n`);
  const next = payload.replace(/^tree \w+/, `tree ${tree}\nparent ${first}`).replace('"v":1', '"v":2');
  for (const [signer, state, code] of [
    [stolenKeys(shell).signer, 'unknown', 'newer-format'],
    [seedSigner(random(32)), 'mismatch', 'bad-anchor'],
  ]) {
    const signature = (await signer.sign('git', Buffer.from(next))).trim().replaceAll('\n', '\n ');
    const commit = witness.sh(
      'git hash-object -w -t commit --stdin',
      next.replace('\n\n', `\ngpgsig ${signature}\n\n`),
    );
    witness.sh(`git update-ref ${ref} ${commit}`);
    expect(anchors(shell, state).codes).toEqual([code]);
  }
});

test('clones that share a key anchor at the same time', async () => {
  const { alice, origin, witness } = anchored();
  const MNEMA_SECRET = alice.sh('mnema project secret export --agent bot');
  const clones = [1, 2, 3].map(() => cloneOf(origin).with({ MNEMA_SECRET }));
  for (const { status, output } of await Promise.all(clones.map((clone) => clone.start(['anchor']).done))) {
    expect(status, output).toBe(0);
  }
  expect(witness.sh('git branch | wc -l; git rev-list --all --count')).toBe('2\n4');
  expect(anchors(alice, 'match').anchors.providers[0].verified).toBe(4);
});

test('an event dated after its own anchor is a finding, beyond the allowance', async () => {
  const shell = plainProject();
  shell.sh(`mnema anchor-add git-signed --url ${bareRepository().dir}`);
  const stampWithEventIn = async (hours) => {
    const at = new Date(Date.now() + hours * 3_600_000).toISOString();
    await forgeSegment(shell, stolenKeys(shell), [{ kind: 'note', data: {}, at }], { sort: 'activity' });
    shell.sh('mnema anchor');
  };
  await stampWithEventIn(2);
  anchors(shell, 'match');
  await stampWithEventIn(4);
  shell.sh(`mnema audit accept ${idOf(anchors(shell, 'mismatch'), 'anchor-postdated')} --reason clock`);
  anchors(shell, 'ahead');
});

test("a commit on a witness never passes for an authority's time stamp", async () => {
  const [shell, witness] = [plainProject(), bareRepository()];
  const tsa = { provider: 'rfc3161', url: 'http://127.0.0.1/unused' };
  shell.sh(`mnema anchor-add git-signed --url ${witness.dir} && mnema anchor`);
  const [ref, tip] = witness.sh('git for-each-ref --format="%(refname) %(objectname)"').split(' ');
  const statement = { ...JSON.parse(witness.sh(`git show ${tip}:anchor.json`)), provider: providerId(tsa) };
  await new GitSigned(witness.dir, { env: shell.env, folder: scratch() }).stamp(statement, stolenKeys(shell));
  expect(witness.sh(`git rev-list --count ${ref}`)).toBe('2');
  shell.sh(`mnema anchor-add rfc3161 --offline --url ${tsa.url} --ca ${authority().path('root.pem')}`);
  const { segments, status } = shell.report('audit verify --verify-anchors');
  expect([status, segments.filter(({ existedBy }) => existedBy)]).toEqual([0, []]);
});

test('anchor-add signs its own change only, and two signed configs give both providers', () => {
  const alice = gitProject(undefined, { init: '--no-hooks' });
  const [first, second] = [bareRepository(), bareRepository()];
  const add = (witness) => `mnema anchor-add git-signed --url ${witness.dir} && git add -A && git commit -qm add`;
  expect(alice.run('mnema anchor').status).toBe(3);
  expect(alice.report('verify --require anchors')).toMatchObject({ status: 3, codes: ['anchor-missing'] });
  for (const args of [
    'git-signed',
    'git-signed --url ext::x',
    'notary --url /w',
    'gist --url /w --esplora http://127.0.0.1',
  ]) {
    expect(alice.run(`mnema anchor-add ${args}`)).toMatchObject({ status: 4, stderr: expect.stringMatching(/--help/) });
  }
  const agent = cloneOf(alice).with({ MNEMA_SECRET: alice.sh('mnema project secret export --agent bot') });
  expect(agent.run(add(first)).stderr).toMatch(/agent's key may not/);
  expect(alice.write('.mnema/config.json', '{"capture":"shared"}').run(add(first)).stderr).toMatch(
    /not as it was signed/,
  );

  alice.write('CLAUDE.md', 'Unsigned.\n').sh(`git checkout -q .mnema && git branch other && ${add(first)}`);
  expect(alice.state('CLAUDE.md')).toBe('suspect: modified');
  alice.sh(`git switch -q other && ${add(second)} && git merge -q -X ours main && mnema anchor`);
  expect([first, second].map((witness) => witness.sh('git rev-list --all --count'))).toEqual(['1', '1']);
});

test.each([
  ['is not UTF-8', (tip) => `parent ${tip}\\n$people\\n\\n\\377\\n`],
  ['has no message', (tip) => `parent ${tip}\\n$people\\n`],
  ['spells its parent in capitals', (tip) => `parent ${tip.toUpperCase()}\\n$people\\n\\nx\\n`],
  ['names a parent that git passes over', (tip) => `parent ${tip}\\n$people\\nparent ${'1'.repeat(40)}\\n\\nx\\n`],
])('an accepted commit on a witness that %s hides no anchor behind it', (_, rest) => {
  const world = anchored();
  const { origin, witness } = world;
  witness.sh(`
    ref=$(git for-each-ref --format='%(refname)') people='author a <a@a> 1 +0000\\ncommitter a <a@a> 1 +0000'
    printf "tree $(git rev-parse $ref^{tree})\\n${rest(witness.sh('git rev-list --all'))}" > junk
    git update-ref $ref $(git hash-object -w -t commit --literally junk)`);
  const thief = rewriter(world, 'witnessed');
  thief.sh(`mnema audit accept ${idOf(anchors(thief, 'mismatch'), 'bad-anchor')} --reason junk`);
  thief.sh('git add -A && git commit -qm accept && git push -q && mnema anchor');
  expect(anchors(cloneOf(origin), 'mismatch').codes).toEqual(['anchor-mismatch']);
});
