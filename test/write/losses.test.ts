import fs from 'node:fs';
import { describe, expect, test, vi } from 'vitest';
import { openTrail } from '../../dist/lib/index.js';
import { logged, toolCall } from '../support/agent.ts';
import { eventsOf, memoryProject } from '../support/audited.ts';
import { gitProject, Person, scratch } from '../support/world.ts';

const FILE = 'memory/user.md';
const write = (shell, text) => toolCall(shell, { [FILE]: text });
const note = async (shell, n, options = {}) =>
  (await openTrail(shell.dir, { ...shell.options, ...options })).append({ kind: 'note', data: { n } });
const notes = (shell) => logged(shell, '--kind note').map(({ data }) => data.n);
const sealedTwice = (shell) => shell.sh('cat .mnema/audit/*.jsonl | sort | uniq -d');
const COMMIT = 'mnema audit checkpoint && git add -A && git commit -qm work';
const BACK_UP = 'cp -a "$MNEMA_HOME" "$HOME/backup"';
const RESTORE = 'rm -r "$MNEMA_HOME" && cp -a "$HOME/backup" "$MNEMA_HOME"';

describe('a home that is restored from a backup', () => {
  test.each([
    ['in its place', RESTORE],
    ['over the newer one', 'rm "$HOME"/backup/projects/*/folders/*/heads.json && cp -a "$HOME/backup/." "$MNEMA_HOME"'],
  ])('%s seals nothing twice, and takes new events', async (_, restore) => {
    const shell = memoryProject();
    await write(shell, 'Old.\n');
    shell.sh(BACK_UP);
    await write(shell, 'New.\n');
    shell.sh(`mnema audit checkpoint && ${restore}`);
    expect(shell.report()).toMatchObject({ status: 0, events: { pending: 0 } });
    await note(shell, 1);
    expect(logged(shell, '--kind write')).toHaveLength(2);
    shell.sh('mnema audit checkpoint');
    expect([sealedTwice(shell.green()), notes(shell)]).toEqual(['', [1]]);
    expect(shell.write(FILE, 'Old.\n').state(FILE)).toBe('suspect: rolled-back');
  });

  test('and sealed again where the first seal is out of sight, counts each event once', async () => {
    const shell = gitProject(undefined, { init: '--no-hooks' });
    await write(shell, 'Old.\n');
    shell.sh(`${BACK_UP} && git switch -qc topic && ${COMMIT}`);
    await write(shell, 'New.\n');
    shell.sh(`${COMMIT} && git switch -q main && ${RESTORE}`);
    // More events put the repeated write after the newer one in seal order.
    shell.write(FILE, 'Old.\n');
    for (let n = 0; n < 9; n++) await note(shell, n);
    shell.sh(`${COMMIT} && git merge -q -X theirs topic`);
    expect(sealedTwice(shell)).not.toBe('');

    const clone = new Person('stranger').clone(shell).green();
    expect(logged(clone, '--kind write')).toHaveLength(2);
    expect(clone.report('audit verify').events).toMatchObject({ attested: logged(clone).length, orphans: 0 });
    expect(clone.write(FILE, 'Old.\n').state(FILE)).toBe('suspect: rolled-back');
  });
});

describe('pending events whose folder is gone', () => {
  test('move with a folder that is copied and deleted, with its local signatures', async () => {
    const shell = gitProject(undefined, { init: '--no-hooks' });
    shell.write('.gitignore', 'CLAUDE.local.md\n').write('CLAUDE.local.md', 'Mine.\n').sh('mnema record');
    await write(shell, 'Moved.\n');
    const moved = shell.person.at();
    moved.sh(`cp -r '${shell.dir}/.' . && rm -rf '${shell.dir}'`);
    expect([moved.state(FILE), moved.state('CLAUDE.local.md')]).toEqual(['unreviewed', 'verified']);
    moved.sh(COMMIT);
    moved.greenEverywhere();
  });

  test("are logged in another folder, where a removed worktree's writes count for no file", async () => {
    const shell = gitProject(undefined, { init: '--no-hooks' });
    const worktree = (name) => {
      const folder = shell.in(`${scratch()}/${name}`);
      shell.sh(`git worktree add -q '${folder.dir}'`);
      return folder;
    };
    const [quiet, busy] = [worktree('quiet'), worktree('busy')];
    await note(quiet, 1);
    await write(busy, 'Thrown away.\n');
    await write(shell, 'Kept.\n');
    expect(notes(shell)).toEqual([]);
    shell.sh(`git worktree remove '${quiet.dir}' && git worktree remove --force '${busy.dir}'`);
    expect(notes(shell)).toEqual([1]);
    expect(shell.run('mnema doctor').stdout).toContain(`${busy.dir} is gone, and has left 3 pending events`);

    shell.sh('mnema doctor --fix && mnema audit checkpoint');
    expect(eventsOf(shell, 'stranded-write')).toMatchObject([{ session: 's1', data: { path: FILE } }]);
    expect(shell.report('doctor').advice.map(({ code }) => code)).not.toContain('stranded-events');
    expect(shell.state(FILE)).toBe('unreviewed');
    expect(shell.write(FILE, 'Thrown away.\n').state(FILE)).toBe('suspect: modified');
  });
});

describe('a container with MNEMA_SECRET', () => {
  const container = (owner, MNEMA_SECRET) => new Person('box').at(owner.dir).with({ MNEMA_SECRET });
  const spools = (shell) => fs.readdirSync(shell.path('.mnema/pending'));

  test('that dies has kept what it acknowledged, under its own key, until that is revoked', async () => {
    const owner = gitProject();
    const secret = owner.sh('mnema project secret export --agent bot');
    const box = container(owner, secret);
    await write(box, 'Boxed.\n');
    const { mac } = await note(box, 1);
    expect([spools(owner).length, owner.sh('git status --porcelain .mnema/pending')]).toEqual([1, '']);
    fs.rmSync(box.person.home, { recursive: true });

    owner.sh('git add -A && git commit -qm boxed');
    expect(logged(owner.greenEverywhere(), '--kind note')).toMatchObject([{ mac, signer: 'bot', role: 'agent' }]);
    expect(spools(owner)).toEqual([]);

    // This one has not heard of the revocation.
    const late = container(owner.person.clone(owner), secret);
    await write(late, 'Late.\n');
    owner.sh(`mnema keys revoke bot && cp -R '${late.dir}/.mnema/pending' .mnema && cp -R '${late.dir}/memory' .`);
    expect([owner.report().codes, owner.state(FILE), spools(owner).length]).toEqual([[], 'suspect: modified', 1]);
  });

  test('that lives on seals only what nobody has taken in, and an altered spool counts for nothing', async () => {
    const owner = memoryProject();
    const box = container(owner, owner.sh('mnema project secret export --agent bot'));
    const trail = await openTrail(box.dir, box.options);
    await trail.append({ kind: 'note', data: { n: 1 } });
    expect(notes(owner)).toEqual([1]);
    await trail.append({ kind: 'note', data: { n: 2 } });
    await trail.close();
    expect([notes(owner), sealedTwice(owner.green()), spools(owner)]).toEqual([[2, 1], '', []]);

    await note(box, 3);
    const path = `.mnema/pending/${spools(owner)[0]}`;
    const spool = owner.read(path);
    for (const damaged of [
      spool.replace('\\"n\\":3', '\\"n\\":4'),
      spool.replace('"name":"', '"name":"../../'),
      '[1',
      '',
    ])
      expect(notes(owner.write(path, damaged))).toEqual([2, 1]);
    expect(notes(owner.write(path, spool).green())).toEqual([3, 2, 1]);
  });
});

test('a read-only folder is refused at once, and another can be named to seal into', async () => {
  const shell = memoryProject();
  // No permission stops root, as whom the tests may run.
  const access = vi.spyOn(fs, 'accessSync').mockImplementation((path) => {
    if (path.startsWith(shell.dir)) throw new Error('EROFS: read-only file system');
  });
  const refusal = await openTrail(shell.dir, shell.options).catch((error) => error);
  expect(refusal).toMatchObject({ code: 'not-allowed', remedy: expect.stringContaining('MNEMA_SEAL_INTO') });
  const reader = await openTrail(shell.dir, { ...shell.options, verifyOnly: true });
  expect((await reader.verify()).verdict).toBe('intact');
  await expect(reader.audit({ operation: 'put' }, expect.unreachable)).rejects.toMatchObject({ code: 'not-allowed' });

  const env = { ...shell.env, MNEMA_SECRET: shell.sh('mnema project secret export --agent bot') };
  const before = shell.sh('find .mnema');
  const sealInto = `${scratch()}/out`;
  const trail = await openTrail(shell.dir, { home: scratch(), env, sealInto });
  const sealed = [];
  for (const n of [1, 2, 3]) {
    await trail.append({ kind: 'note', data: { n } });
    if (n < 3) sealed.push(...(await trail.seal()));
  }
  access.mockRestore();
  expect([shell.sh('find .mnema'), (await trail.verify()).verdict]).toEqual([before, 'intact']);
  shell.sh(`cp -R '${sealInto}/.mnema' .`);
  expect(notes(shell.green())).toEqual([3, 2, 1]);
  expect(shell.read(`.mnema/audit/attest/${sealed[1].name}.att`)).toContain(sealed[0].root);
});

test('close waits for running calls, or until it is told to stop', async () => {
  const shell = memoryProject();
  const trail = await openTrail(shell.dir, shell.options);
  let finish;
  const held = new Promise((resolve) => {
    finish = resolve;
  });
  const call = trail.audit({ operation: 'put', files: [FILE] }, async () => shell.write(FILE, await held));
  await vi.waitFor(() => expect(eventsOf(shell, 'intent')).toHaveLength(1));
  await trail.close({ signal: AbortSignal.timeout(1) });
  expect(shell.report('audit verify').events).toMatchObject({ pending: 0, orphans: 1 });

  const closed = trail.close();
  finish('Late.\n');
  await closed;
  expect(shell.green().report('audit verify').events).toMatchObject({ pending: 0, orphans: 0 });
  await call;
});
