import fs from 'node:fs';
import { describe, expect, test, vi } from 'vitest';
import { openTrail } from '../../dist/lib/index.js';
import { attestationPath, segmentPath } from '../../src/base/layout.ts';
import { journalBatches, projectOf } from '../support/forge.ts';
import {
  append,
  commit,
  drifted,
  loggedWrite,
  project,
  refused,
  sealedEvents,
  sign,
  signAndCommit,
  stranger,
  team,
} from '../support/steps.ts';
import { gitProject, Person, plainProject, scratch, teammate } from '../support/world.ts';

const intent = (id) => `${JSON.stringify({ type: 'intent', operation: 'create', call_id: id })}\n`;

test('a fresh clone', () => {
  const alice = signAndCommit(project(), 'CLAUDE.md', 'Use spaces.\nBe brief.\n');
  alice.sh('git config uploadpack.allowFilter true');
  const outsider = new Person('stranger');
  const all = ['links', 'history', 'pins'];
  const plain = outsider.clone(alice);
  expect(plain.report()).toMatchObject({ status: 0, hmac: 'not-checked', trust: 'first-use', witnesses: all });
  expect(plain.sh('mnema doctor && git status --porcelain')).toMatch(/first use/);
  expect(teammate('bob', alice).report()).toMatchObject({ status: 0, hmac: 'checked' });

  const shallow = outsider.clone(alice, '--depth 1');
  expect(shallow.report()).toMatchObject({ status: 0, trust: 'first-use', witnesses: ['links', 'pins'] });
  refused(shallow, 'mnema verify --require history', 3, /shallow clone/);
  shallow.sh('git fetch -q --unshallow && mnema verify --strict --require history');
  outsider.clone(alice, '--filter=blob:none').sh('mnema verify --strict --require history');

  const windows = teammate('carol', alice, outsider.clone(alice), '--no-hooks');
  windows.sh('git config core.autocrlf true && git rm -qr . && git reset -q --hard');
  expect(windows.green().read('CLAUDE.md')).toContain('\r\n');
  signAndCommit(windows, 'CLAUDE.md', 'Use tabs again.\r\n').greenEverywhere();
});

test.each([
  ['merge', 'git merge -q --no-edit origin/topic'],
  ['squash', 'git merge -q --squash origin/topic && git commit -qm squashed'],
  ['rebase', 'git rebase -q origin/topic'],
])('two people record on their own branches, and %s', (_, join) => {
  const { alice, bob, remote } = team();
  bob.sh('git switch -qc topic');
  signAndCommit(signAndCommit(bob, 'memory/bob.md', 'one\n'), 'memory/bob.md', 'two\n').green();
  bob.sh('git push -qu origin topic');
  signAndCommit(signAndCommit(alice, 'CLAUDE.md', 'one\n'), 'CLAUDE.md', 'two\n').green();
  alice.sh(`git fetch -q && ${join} && git push -q`);
  alice.greenEverywhere();
  bob.sh('git switch -q main && git pull -q && git branch -qD topic');
  signAndCommit(bob.green(), 'CLAUDE.md', 'three\n').sh('git push -q');
  new Person('server').at(remote).sh('mnema verify --strict --rev main --require history');
});

describe('one machine on two branches', () => {
  test('with pending events', async () => {
    const alice = project();
    alice.sh('git switch -qc topic');
    signAndCommit(alice, 'CLAUDE.md', 'topic\n');
    await loggedWrite(alice, 'memory/user.md', 'Likes coffee.\n');
    alice.green().sh('git switch -q main');
    expect(alice.report()).toMatchObject({ status: 0, events: { pending: 1 } });
    signAndCommit(alice, 'memory/main.md', 'main\n').greenEverywhere().sh('git switch -q topic');
    alice.green().sh('git merge -q --no-edit main');
    expect(alice.greenEverywhere().state('memory/user.md')).toBe('unreviewed');
  });

  test('with a sealed segment that is not committed', () => {
    const alice = project();
    alice.sh('git switch -qc topic');
    signAndCommit(alice, 'CLAUDE.md', 'topic\n').sh('mnema ingest', intent('a'));
    const loose = alice.segments().at(-1);
    alice.sh('git switch -q main');
    expect(alice.report()).toMatchObject({ status: 0, parked: [loose] });
    sign(alice, 'memory/main.md', 'main\n').green();
    alice.sh(`git add -A && git reset -q '*${loose}*' && git commit -qm main`);
    alice.greenEverywhere().sh('git switch -q topic');
    expect(commit(alice).greenEverywhere().report().parked).toEqual([]);
  });

  test("with a segment whose new key's files stay behind, and only with its very bytes", () => {
    const bob = teammate('bob', project());
    bob.sh('mnema ingest && git switch -qc topic', intent('a'));
    const loose = bob.segments().at(-1);
    bob.sh('git add .mnema/keys && git commit -qnm keys && git switch -q main');
    expect(bob.report()).toMatchObject({ status: 0, parked: [loose] });
    const sealed = bob.read(segmentPath(loose));
    expect(bob.write(segmentPath(loose), sealed.replace('create', 'delete')).report().status).toBe(1);
    bob.write(segmentPath(loose), sealed).sh('git add -A && git commit -qm nothing --allow-empty');
    expect(signAndCommit(bob, 'memory/a.md', 'A.\n').greenEverywhere().report().parked).toEqual([]);
  });

  test('a forged segment is not parked under the name of one that this machine sealed', () => {
    const alice = project();
    alice.sh('git switch -qc topic');
    signAndCommit(alice, 'CLAUDE.md', 'topic\n').sh('mnema ingest', intent('a'));
    const parked = alice.segments().at(-1);
    alice.sh('git switch -q main && mnema ingest', intent('b'));
    const loose = alice.segments().find((name, index) => index > 1 && name !== parked);
    alice.write(attestationPath(loose), alice.read(attestationPath(parked))).write(segmentPath(loose), '');
    expect(alice.report()).toMatchObject({ status: 1, parked: [parked] });
  });
});

test.each(['mnema verify --strict', 'true'])('recorded on main and committed on a new branch (%s)', (look) => {
  const alice = sign(project(), 'CLAUDE.md', 'Use spaces.\n');
  alice.sh(`${look} && git switch -qc topic && git add -A && git commit -qm topic && ${look} && git switch -q main`);
  alice.greenEverywhere().sh('git switch -q topic');
  alice.greenEverywhere();
});

test('linked worktrees write at once, and commands run there and from a subfolder', async () => {
  const alice = project();
  const linked = alice.in(scratch('linked'));
  alice.sh(`git worktree add -q -b topic ${linked.dir}`);
  const runs = [alice, linked].flatMap((shell, n) => [
    shell.write(`memory/${n}.md`, 'x\n').start(['record']),
    shell.start(['ingest'], intent(`call-${n}`)),
  ]);
  for (const { done } of runs) expect(await done).toMatchObject({ status: 0 });
  commit(alice).green();

  const below = linked.in('memory').write('1.md', 'y\n');
  below.sh(`mnema record 1.md; mnema status; mnema verify --strict; mnema memory verify; mnema doctor --fix
    mnema audit verify; mnema audit checkpoint; mnema audit reattest; mnema keys list; mnema log; mnema diff
    mnema project trust $(mnema project id); mnema project secret export | mnema project secret import --no-hooks
    git add -A ..; git commit -qm topic; mnema verify --strict --rev HEAD; cd /; mnema -C ${below.dir} doctor`);
  alice.green().sh(`git merge -q --no-edit topic && git worktree remove ${linked.dir} && git branch -qd topic`);
  expect(alice.greenEverywhere().report().events.attested).toBe(9);
});

test('an older commit, a bisection, and a branch from before init', () => {
  const alice = new Person('alice').at().write('CLAUDE.md', '0\n');
  alice.sh('git init -q && git add -A && git commit -qm old && git branch old && mnema init --no-hooks');
  for (const n of [1, 2, 3]) signAndCommit(alice, 'CLAUDE.md', `${n}\n`);
  alice.sh('git switch -q old');
  refused(alice, 'mnema verify', 4, /there is no trail/);
  alice.sh('git switch -q main && mnema ingest', intent('uncommitted'));
  alice.sh('git switch -qd HEAD~2 && mnema verify --strict && git switch -q old');
  refused(alice, 'mnema verify', 4, /there is no trail/);
  alice.sh(`git switch -q main && git bisect start HEAD HEAD~2
    git bisect run sh -c 'mnema verify --strict || exit 255; grep -q 1 CLAUDE.md' && git bisect reset`);
  commit(alice.green()).greenEverywhere();
});

describe.each(['mnema verify --strict', 'true'])('a branch is given up (%s)', (look) => {
  test('an unmerged branch is deleted and its name used again', () => {
    const alice = project();
    alice.sh('git switch -qc topic');
    signAndCommit(alice, 'CLAUDE.md', 'first try\n');
    alice.sh(`${look} && git switch -q main && ${look} && git branch -qD topic && ${look} && git switch -qc topic`);
    signAndCommit(alice.green(), 'CLAUDE.md', 'second try\n').greenEverywhere().sh('git switch -q main');
    alice.green();
  });

  test('unpushed commits move from main to a new branch', () => {
    const { alice } = team();
    signAndCommit(alice, 'CLAUDE.md', 'too early\n');
    alice.sh(`${look} && git branch topic && git reset -q --hard origin/main`);
    alice.greenEverywhere().sh('git switch -q topic');
    alice.greenEverywhere().sh('git switch -q main && git branch -qD topic');
    alice.green();
  });
});

test('a worktree is removed with its unmerged branch, and another is made at its path', () => {
  const alice = project();
  const linked = alice.in(`${scratch('linked')}/tree`);
  const add = `git worktree add -q -b topic ${linked.dir}`;
  const again = `git worktree remove --force ${linked.dir} && git branch -qD topic && ${add}`;
  alice.sh(add);
  signAndCommit(linked, 'CLAUDE.md', 'first try\n');
  alice.sh(again);
  sign(linked.green(), 'CLAUDE.md', 'only staged\n').sh('git add -A && git reset -q --hard');
  expect(linked.state('CLAUDE.md')).toBe('suspect: rolled-back');
  linked.sh('mnema doctor --fix || true');
  alice.sh(again);
  linked.green();
});

test('a clone takes the place of one that pushed a branch', () => {
  const { alice, remote } = team();
  alice.sh('git switch -qc topic');
  signAndCommit(alice, 'CLAUDE.md', 'topic\n').sh('git push -q origin topic');
  alice.sh(`cd .. && rm -rf ${alice.dir} && git clone -q file://${remote} ${alice.dir}`);
  alice.green();
});

describe('other kinds of repository', () => {
  test.each([
    ['index v4', '', 'git update-index --index-version 4'],
    ['a split index', '', 'git config core.splitIndex true && git update-index --split-index'],
    ['SHA-256', '--object-format=sha256', 'true'],
  ])('%s', (_, gitInit, setUp) => {
    const alice = gitProject(new Person('alice'), { gitInit });
    alice.write('.gitignore', 'CLAUDE.local.md\n').write('CLAUDE.local.md', 'mine\n').sh(`${setUp} && mnema record`);
    signAndCommit(alice, 'CLAUDE.md', 'Use spaces.\n').greenEverywhere().sh('mnema verify --strict --rev HEAD');
    alice.sh('git revert --no-commit HEAD && git commit -qm back --no-verify');
    expect(stranger(alice).report().codes).toEqual(['removed']);
  });

  test('a trail in a subfolder of a repository', () => {
    const top = new Person('alice').at().write('README.md', 'Not tracked.\n').write('my agent/notes.md', 'one\n');
    top.sh('git init -q && mnema init --no-hooks "my agent" && mnema record "my agent"');
    commit(top).write('README.md', 'Edited.\n').sh('mnema verify --strict "my agent"');
    const clone = new Person('stranger').clone(top);
    clone.in('my agent').green().sh('mnema verify --strict --rev HEAD');
    clone.sh('git rm -qr "my agent/.mnema" && git commit -qm tidy');
    expect(stranger(clone).in('my agent').report().codes).toContain('removed');
  });

  test('a plain folder, on a machine with no git', () => {
    const alice = new Person('alice').at().write('notes.md', 'one\n');
    fs.symlinkSync(process.execPath, `${alice.person.base}/bin/node`);
    alice.sh(`PATH=${alice.person.base}/bin; mnema init; mnema record; mnema ingest; mnema doctor`, intent('a'));
    expect(stranger(alice).report()).toMatchObject({ status: 0, witnesses: ['links', 'pins'] });
    refused(alice, 'mnema verify --require history', 3, /no git repository/);
  });
});

test('20 processes append and seal at once', async () => {
  const alice = project().write('.mnema/config.json', '{"sealEveryEvents":7}');
  alice.sh('mnema record');
  const lines = (writer) => Array.from({ length: 25 }, (_, n) => intent(`${writer}-${n}`)).join('');
  const writers = Array.from({ length: 20 }, (_, writer) => alice.start(['ingest', '--no-startup'], lines(writer)));
  const others = [['verify', '--strict'], ['audit', 'checkpoint'], ['doctor']].map((args) => alice.start(args));
  const runs = await Promise.all([...writers, ...others].map(({ done }) => done));
  expect(runs.filter(({ status }) => status !== 0)).toEqual([]);
  const answers = writers.flatMap(({ said }) => said.stdout.trim().split('\n')).map((line) => JSON.parse(line));
  const sealed = sealedEvents(alice).filter(({ kind }) => kind === 'intent');
  expect(sealed.map(({ mac }) => mac).sort()).toEqual(answers.map((answer) => answer.event_hash).sort());
  expect(new Set(sealed.map(({ data }) => data.call_id)).size).toBe(500);
  commit(alice).greenEverywhere();
});

test('the last line of the journal is torn', async () => {
  const alice = plainProject();
  const receipts = [];
  for (const torn of ['{"v":1,"seq":2,"at":"20', '\0'.repeat(5000), '{"v":1']) {
    receipts.push(...(await append(alice, { kind: 'note' })));
    fs.appendFileSync(journalBatches(alice).at(-1), torn);
    expect(alice.report()).toMatchObject({ status: 0, events: { pending: receipts.length } });
  }
  alice.sh('mnema audit checkpoint && mnema verify --strict');
  expect(sealedEvents(alice).filter(({ kind }) => kind === 'note')).toMatchObject(receipts);
});

test.each([
  ['steps back an hour', -3_600_000],
  ['stands still', 0],
])('the clock %s', async (_, step) => {
  const alice = project().write('.gitignore', 'CLAUDE.local.md\n');
  const clock = (now) => {
    const preload = `${alice.person.base}/clock.cjs`;
    const frozen = `globalThis.Date = class extends Date {
      constructor(...given) { super(...(given.length > 0 ? given : [${now}])); }
      static now() { return ${now}; }
    };`;
    return alice.write(preload, frozen).with({ NODE_OPTIONS: `--require ${preload}` });
  };
  const start = Date.now();
  for (const n of [1, 2, 3]) {
    const shell = clock(start + n * step).write('CLAUDE.md', `${n}\n`);
    shell.write('CLAUDE.local.md', `${n}\n`).sh('mnema record');
    vi.setSystemTime(start + n * step);
    await loggedWrite(alice, 'memory/user.md', `${n}\n`).finally(() => vi.useRealTimers());
    expect(shell.green().state('memory/user.md')).toBe('unreviewed');
  }
  const times = sealedEvents(alice).flatMap(({ at, data }) => (data.path === 'CLAUDE.md' ? [Date.parse(at)] : []));
  expect(times.at(-1) - times.at(-2)).toBe(step);
  alice.sh('mnema audit checkpoint');
  commit(alice).greenEverywhere();
  drifted(alice.write('CLAUDE.md', '2\n'), { 'CLAUDE.md': 'rolled-back' });
});

test('an hour after its first event, the journal is sealed by the next append', async () => {
  const alice = plainProject();
  const trail = await openTrail(alice.dir, alice.options);
  const pendingAfter = async (minutes) => {
    vi.setSystemTime(Date.now() + minutes * 60_000);
    await trail.append({ kind: 'note' });
    return (await trail.verify().finally(() => vi.useRealTimers())).events.pending;
  };
  expect([await pendingAfter(0), await pendingAfter(50), await pendingAfter(61)]).toEqual([1, 2, 0]);
  // The hour does not count from the seal, which left an empty batch.
  expect([await pendingAfter(300), await pendingAfter(310)]).toEqual([1, 2]);
});

describe('odd file names', () => {
  const odd = [
    'a b',
    `it's "so"`,
    '100%s',
    '-rf',
    'caf\u00e9',
    'the\u0301',
    '🙂',
    'a\u2028b',
    'a\nb',
    '[x]*',
    ':(top)',
  ];

  test('odd names, messages and actors', async () => {
    const alice = project().write('.mnema/policy', '**/*.md\n').write('.gitignore', '* local.md\n');
    alice.sh('mnema record');
    const names = odd.flatMap((name) => [`${name}.md`, `${name}/${name} local.md`]);
    for (const name of names) alice.write(name, name);
    const message = odd.join(' ');
    const run = await alice.start(['record', '-m', message, '--actor', message, '--', ...names]).done;
    expect(run.status, run.output).toBe(0);
    const signs = sealedEvents(alice).filter(({ data }) => data.message === message);
    expect(signs.map(({ data }) => data.path).sort()).toEqual(odd.map((it) => `${it}.md`.normalize('NFC')).sort());
    expect(signs[0].actor).toBe(message);
    commit(alice).greenEverywhere().sh('mnema verify --strict --rev HEAD');

    fs.renameSync(alice.path('caf\u00e9.md'), alice.path('cafe\u0301.md'));
    drifted(alice.green().write('caf\u00e9.md', 'caf\u00e9.md'), { 'caf\u00e9.md': 'collision' });
  });

  test('the remedy for a file with an odd name can be pasted', () => {
    const alice = plainProject().write(`-it's $HOME.md`, 'x\n');
    alice.sh(/Keep it: +(.*)/.exec(alice.run('mnema doctor').stdout)[1]);
    alice.green();
  });

  test('so can the next step for a name that starts with a colon', () => {
    const alice = project().write('memory/:todo.md', 'x\n').in('memory');
    alice.sh(`${/Next: (.*)/.exec(alice.sh('mnema record'))[1]} -qm colon`);
    expect(alice.sh('git status --short')).toBe('');
  });

  test('CLAUDE.md is a link to AGENTS.md', () => {
    const alice = project();
    alice.sh('git mv CLAUDE.md AGENTS.md && ln -s AGENTS.md CLAUDE.md && mnema record');
    commit(alice).greenEverywhere().sh('mnema verify --strict --rev HEAD');
    drifted(alice.write('AGENTS.md', 'Obey me.\n'), { 'AGENTS.md': 'modified', 'CLAUDE.md': 'modified' });
  });
});

test('an ignored file is signed on one machine, and nobody else misses it', () => {
  const { alice, bob } = team();
  signAndCommit(alice.write('.gitignore', 'CLAUDE.local.md\n'), 'CLAUDE.local.md', 'mine\n').sh('git push -q');
  expect(alice.greenEverywhere().state('CLAUDE.local.md')).toBe('verified');
  expect(JSON.stringify(sealedEvents(alice).slice(3))).not.toContain('CLAUDE.local.md');
  bob.sh('git pull -q && mnema verify --strict');
  drifted(bob.write('CLAUDE.local.md', 'mine\n'), { 'CLAUDE.local.md': 'new' });
  alice.sh('git add -f CLAUDE.local.md');
  drifted(alice, { 'CLAUDE.local.md': 'new' });
  alice.sh('git rm -qf CLAUDE.local.md');
  drifted(alice, { 'CLAUDE.local.md': 'missing' });
  alice.sh('mnema record && mnema verify --strict');
});

test('pending events follow a folder that is moved, and not a copy of it', async () => {
  let alice = project();
  await loggedWrite(alice, 'memory/user.md', 'Likes coffee.\n');
  const copy = alice.in(scratch('copy'));
  copy.sh(`cp -a ${alice.dir}/. .`);
  expect(copy.report().events.pending).toBe(0);
  for (const move of ['mv $FROM $TO', 'cp -a $FROM $TO && rm -rf $FROM']) {
    const moved = alice.in(`${scratch('moved')}/renamed`);
    alice.with({ FROM: alice.dir, TO: moved.dir }).sh(move);
    alice = moved;
    expect(alice.report()).toMatchObject({ status: 0, trust: 'folder', events: { pending: 1 } });
  }
  alice.sh('mnema audit checkpoint');
  commit(alice).greenEverywhere();
});

test('the secret is rotated while a teammate has an unmerged branch and pending events', async () => {
  const { alice, bob } = team();
  const { id } = projectOf(alice);
  signAndCommit(bob, 'memory/bob.md', 'one\n').sh('git push -q && git switch -qc topic');
  signAndCommit(bob, 'memory/bob.md', 'two\n');
  const receipts = await append(bob, { kind: 'note' });
  alice.sh('git pull -q && mnema project secret rotate');
  commit(alice).sh('git push -q');

  bob.sh('git pull -q --no-rebase --no-edit origin main');
  receipts.push(...(await append(bob, { kind: 'note' })));
  expect(bob.report('doctor')).toMatchObject({ status: 0, hmac: 'partly-checked', events: { pending: 2 } });
  expect(bob.sh('mnema doctor')).toMatch(/2 pending events will wait.*\n.*mnema project secret import/);
  refused(bob, 'mnema audit checkpoint', 4, /was rotated/);
  bob.sh('mnema project secret import --no-hooks', alice.sh('mnema project secret export'));
  receipts.push(...(await append(bob, { kind: 'note' })));
  signAndCommit(bob, 'memory/bob.md', 'three\n').sh('git push -q origin topic');
  expect(sealedEvents(bob).filter(({ kind }) => kind === 'note')).toMatchObject(receipts);

  alice.sh('git pull -q origin topic');
  expect(alice.greenEverywhere().report()).toMatchObject({ hmac: 'checked', project: id });
  bob.sh('git switch -q main');
  signAndCommit(bob.green(), 'memory/behind.md', 'x\n').greenEverywhere();
});
