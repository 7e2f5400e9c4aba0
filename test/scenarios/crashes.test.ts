/** G11. Each command is cut short at each of its changes to the disk in turn, and the next must recover. */
import { spawnSync } from 'node:child_process';
import fs from 'node:fs';
import { describe, expect, test } from 'vitest';
import { initTrail, openTrail } from '../../dist/lib/index.js';
import { restore } from '../../src/approve/restore.ts';
import { repair } from '../../src/maintain/repair.ts';
import { openWorkspace } from '../../src/workspace/find-trail.ts';
import { editLines, removeSegment } from '../support/forge.ts';
import { append, project, refused, sealedEvents, sign, snapshot, stranger, verified } from '../support/steps.ts';
import { BIN, Person, plainProject, ROOT, scratch } from '../support/world.ts';

const NODE_OPTIONS = `--require ${ROOT}/test/support/faults.cjs`;
const LINES = [1, 2, 3].map((n) => `{"type":"intent","operation":"create","call_id":"c${n}"}\n`).join('');
/**
 * A kill in a sync, or in making a file, leaves the disk much as one in the next write or rename
 * does, and a full disk takes the same way out from most steps. Only the exhaustive run tries them all.
 */
const QUICK = {
  kill: { stride: 1, spare: 'fsyncSync,fdatasyncSync,openSync,mkdirSync' },
  full: { stride: 7, spare: '' },
};

/** Runs the command once for each step, from the same start, until it gets through with no fault. */
async function atEveryStep(fault, shell, args, recover, input = '') {
  const reset = snapshot(shell.dir, shell.person.home);
  const { stride, spare } = process.env.MNEMA_EXHAUSTIVE ? { stride: 1, spare: '' } : QUICK[fault];
  for (let step = 1; ; step += stride) {
    reset();
    const env = { ...shell.env, NODE_OPTIONS, FAULT: `${fault}:${step}`, FAULT_SPARE: spare };
    const run = spawnSync(process.execPath, [BIN, ...args], { cwd: shell.dir, env, input, encoding: 'utf8' });
    if (!run.stderr.includes('FAULT in')) {
      expect(run.status, run.stderr).toBe(0);
      return expect(step).toBeGreaterThan(10);
    }
    try {
      if (fault === 'kill') expect(run.signal).toBe('SIGKILL');
      else if (run.status !== 0) expect([run.status, run.stderr]).toEqual([4, expect.stringMatching(/disk is full/)]);
      await recover(run);
    } catch (error) {
      throw new Error(`step ${step}: ${run.stderr}${error.message}`, { cause: error });
    }
  }
}

/** Signs and seals what is left, after which the folder is intact for its owner and for a stranger. */
async function finish(shell) {
  await (await openTrail(shell.dir, shell.options)).record();
  for (const person of [shell, stranger(shell)])
    expect(await verified(person)).toMatchObject({ verdict: 'intact', events: { pending: 0 } });
}

function expectOnce(shell, acknowledged) {
  const macs = sealedEvents(shell).map(({ mac }) => mac);
  expect(macs).toEqual(expect.arrayContaining(acknowledged));
  expect(new Set(macs).size).toBe(macs.length);
}

async function withPending(shell) {
  return (await append(shell, { kind: 'note' })).map(({ mac }) => mac);
}

describe.each(['kill', 'full'])('%s', (fault) => {
  test('append and seal', async () => {
    const alice = plainProject();
    const before = await withPending(alice);
    const recover = async ({ stdout }) => {
      expect((await verified(alice)).verdict).toBe('intact');
      const after = await withPending(alice);
      await finish(alice);
      expectOnce(alice, [...before, ...(stdout.match(/(?<="event_hash":")\w+/g) ?? []), ...after]);
    };
    await atEveryStep(fault, alice, ['ingest'], recover, LINES);
  });

  test('record, of a shared and an ignored file', async () => {
    const alice = project().write('.gitignore', 'CLAUDE.local.md\n').write('CLAUDE.local.md', 'mine\n');
    await atEveryStep(fault, alice.write('CLAUDE.md', 'Use spaces.\n'), ['record'], async ({ status }) => {
      expect((await verified(alice)).verdict).toMatch(status === 0 ? /intact/ : /intact|drift/);
      await (await openTrail(alice.dir, alice.options)).record();
      expect((await verified(alice)).verdict).toBe('intact');
    });
  });

  test('init', async () => {
    const alice = new Person('alice').at().write('notes.md', 'one\n');
    await atEveryStep(fault, alice, ['init'], async () => {
      await initTrail(alice.dir, alice.options).catch((error) => expect(error.code).toBe('trail-exists'));
      await finish(alice);
    });
  });

  test('rotate', async () => {
    const alice = plainProject();
    const before = await withPending(alice);
    await atEveryStep(fault, alice, ['project', 'secret', 'rotate'], async () => {
      const after = await withPending(alice);
      expect(await verified(alice)).toMatchObject({ verdict: 'intact', hmac: 'checked' });
      await finish(alice);
      expectOnce(alice, [...before, ...after]);
    });
  });

  test('restore, which never loses what it overwrites', async () => {
    const alice = sign(plainProject(), 'CLAUDE.md', 'Use spaces.\n').write('CLAUDE.md', 'Unsigned work.\n');
    const first = sealedEvents(alice).find(({ data }) => data.path === 'CLAUDE.md');
    const to = first.mac.slice(0, 12);
    await atEveryStep(fault, alice, ['restore', 'CLAUDE.md', '--to', to], async () => {
      expect(alice.read('CLAUDE.md')).toMatch(/^(Unsigned work|Use tabs)\.\n$/);
      expect((await verified(alice)).verdict).toMatch(/intact|drift/);
      await restore(openWorkspace(alice.dir, alice.options), ['CLAUDE.md'], { to });
      expect((await verified(alice)).verdict).toBe('intact');
      expect(alice.sh('ls && cat CLAUDE.md')).toBe('CLAUDE.md\nmemory\nUse tabs.');
      alice.sh(`grep -rq 'Unsigned work' ${alice.person.home}`);
    });
  });

  test('repair, which is on the record however it ends', async () => {
    const alice = sign(plainProject(), 'CLAUDE.md', 'Use spaces.\n');
    const [, damaged, lost] = alice.segments();
    editLines(alice, damaged, (lines) => lines.slice(1));
    removeSegment(alice, lost);
    await atEveryStep(fault, alice, ['doctor', '--fix'], async () => {
      await repair(openWorkspace(alice.dir, alice.options));
      await finish(alice);
      const paths = (await verified(alice)).repairs.flatMap((it) => it.paths);
      expect(new Set(paths).size).toBe(3);
      expect(alice.sh(`cat ${alice.person.home}/projects/*/damaged/*.jsonl | wc -l`)).toBe('2');
    });
  });
});

test('a real disk fills up', async ({ skip }) => {
  const disk = scratch('disk');
  if (spawnSync('mount', ['-t', 'tmpfs', '-o', 'size=512k', 'tmpfs', disk]).status !== 0)
    skip('mounting is not allowed');
  try {
    const person = new Person('alice');
    person.home = `${disk}/home`;
    person.env.MNEMA_HOME = person.home;
    const alice = plainProject(person);
    const before = await withPending(alice);
    alice.run(`cat /dev/zero > ${disk}/filler`);
    const output = refused(alice, 'mnema ingest', 4, /disk is full/, LINES.repeat(100));
    expect(alice.report().status).toBe(0);
    fs.rmSync(`${disk}/filler`);
    await finish(alice);
    expectOnce(alice, [...before, ...(output.match(/(?<="event_hash":")\w+/g) ?? [])]);
  } finally {
    spawnSync('umount', [disk]);
  }
});

test('a read-only home stops writing, and no verification', async () => {
  const alice = project();
  await withPending(alice);
  const readOnly = (shell) => shell.with({ NODE_OPTIONS, FAULT: `readonly:${shell.person.home}` });
  const container = stranger(alice).with({ MNEMA_SECRET: alice.sh('mnema project secret export') });
  for (const shell of [alice, stranger(alice), container])
    readOnly(shell).sh('mnema doctor && mnema audit verify && mnema verify --rev HEAD && mnema keys list');
  for (const command of ['record', 'ingest', 'audit checkpoint'])
    refused(readOnly(alice), `mnema ${command}`, 4, /read-only: set MNEMA_HOME/, LINES);
  removeSegment(alice, alice.segments().at(-1));
  expect(readOnly(alice).report()).toMatchObject({ status: 1, events: { pending: 1 } });
});
