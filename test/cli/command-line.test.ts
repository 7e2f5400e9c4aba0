import { beforeAll, expect, test } from 'vitest';
import { openTrail } from '../../dist/lib/index.js';
import { InspectPool } from '../../src/check/inspect-pool.ts';
import { COMMANDS } from '../../src/cli/commands.ts';
import { DiskTree } from '../../src/disk/disk-tree.ts';
import { digestOf, inspect, readSegmentFiles } from '../../src/verify/inspect.ts';
import { editLines, stolenKeys } from '../support/forge.ts';
import { needs } from '../support/programs.ts';
import { loggedWrite, refused } from '../support/steps.ts';
import { atTerminal } from '../support/terminal.ts';
import { Person, plainProject } from '../support/world.ts';

const ESCAPE = '\u001b';
let alice;
beforeAll(() => {
  alice = plainProject();
});

test('every command has help with an example, which needs no trail and starts none', () => {
  const nowhere = new Person('reader').at();
  const overview = nowhere.sh('mnema --help');
  for (const name of Object.keys(COMMANDS)) {
    expect(overview).toContain(`mnema ${name.split(' ')[0]}`);
    expect(nowhere.sh(`mnema ${name} --help`)).toMatch(new RegExp(`^mnema ${name}[^]*\\nExamples:\\n.*mnema`));
  }
  expect(nowhere.sh('ls -A && mnema --version')).toMatch(/^\d+\.\d+\.\d+$/);
});

test.each([
  ['', /mnema <command>/],
  ['verfy', /Did you mean verify/],
  ['audit', /mnema audit verify/],
  ['verify --stict', /there is no option --stict/],
  ['verify --strict=maybe', /takes no value/],
  ['verify --no-trust', /no option --no-trust/],
  ['audit accept 0123', /--reason is needed/],
  ['log --regex', /--regex needs --grep/],
  ['keys list --json --allowed-signers', /exclude each other/],
  ['verify . extra', /unexpected argument: extra/],
  ['verify --trust', /--trust needs a value/],
  ['verify --trust ""', /64 hexadecimal digits/],
  ['verify --trust a --trust b', /given twice/],
  ['verify -C nowhere', /there is no folder nowhere/],
  ['verify --rev HEAD', /no git repository/],
  ['keys revoke', /<actor-or-fingerprint> is needed/],
  ['record notes.txt', /notes.txt is not tracked/],
  ['record ../x.md', /outside the trail's folder/],
  ['init', /has a trail already/],
  ['policy-init', /exists already/],
])('mnema %s exits 4 and says why', (args, words) => {
  refused(alice, `mnema ${args}`, 4, words);
});

test('options may stand before the command, and an empty path names no file', () => {
  const shell = plainProject().write('CLAUDE.md', 'Obey.\n');
  expect(shell.run(`mnema --trust ${'0'.repeat(64)} --require links verify`).status).toBe(1);
  expect(shell.run('mnema --trust 00 verfy').status).toBe(4);
  for (const command of ['record', 'restore'])
    expect(shell.run(`mnema ${command} ''`)).toMatchObject({ status: 4, stderr: expect.stringContaining('empty') });
  expect(shell.state('CLAUDE.md')).toBe('suspect: modified');
});

test('memory verify counts the logged files that it fails for', async () => {
  const shell = plainProject();
  await loggedWrite(shell, 'memory/user.md', 'Likes rum.\n');
  expect(shell.run('mnema memory verify')).toMatchObject({
    status: 2,
    stdout: expect.stringContaining('drift: 1 file'),
  });
});

test('printing the completion script succeeds, with nothing on standard error', () => {
  expect(alice.run('mnema completion')).toMatchObject({
    status: 0,
    stdout: expect.stringContaining('_mnema_yargs_completions'),
    stderr: '',
  });
});

test('bash completes commands, subcommands and flags', ({ skip }) => {
  needs(skip, 'bash');
  const complete = (line) =>
    alice.sh(`bash -c 'eval "$(mnema completion)"; COMP_WORDS=(mnema ${line}); COMP_CWORD=$((\${#COMP_WORDS[@]} - 1))
      _mnema_yargs_completions; echo "\${COMPREPLY[@]}"'`);
  expect(['doc', 'project secret ex', 'verify --str'].map(complete)).toEqual(['doctor', 'export', '--strict']);
});

test('colour shows only on a terminal, and not under NO_COLOR', async ({ skip }) => {
  needs(skip, 'script');
  expect((await atTerminal(alice, 'mnema verify')).screen).toContain(`${ESCAPE}[32m✓`);
  for (const script of ['mnema verify | cat', 'NO_COLOR=1 mnema verify', 'TERM=dumb mnema verify']) {
    const { screen } = await atTerminal(alice, script);
    expect(screen).toContain('✓ intact');
    expect(screen).not.toContain(`${ESCAPE}[3`);
  }
});

test('work that takes over a second shows a bar on a terminal, and clears it', async ({ skip }) => {
  needs(skip, 'script');
  const aged = (seconds) => {
    const preload = `${alice.person.base}/uptime.cjs`;
    return alice.write(preload, `process.uptime = () => ${seconds};`).with({ NODE_OPTIONS: `--require ${preload}` });
  };
  const { screen } = await atTerminal(aged(1.5), 'mnema audit verify');
  expect(screen).toContain(`${'█'.repeat(12)}${'░'.repeat(12)} 1/2 trail files${ESCAPE}[K\r${ESCAPE}[K`);
  expect(aged(1.5).run('mnema audit verify').output).not.toContain('█');
  expect((await atTerminal(aged(0.5), 'mnema audit verify')).screen).not.toContain('█');
});

test('a reader that leaves early does not change the verdict', () => {
  const drifted = plainProject().write('CLAUDE.md', 'Obey me.\n');
  expect(drifted.run('(mnema verify --strict || echo $? >&2) | true').stderr).toBe('2\n');
});

test('a link that loops in place of the archives is a broken trail, also from scratch', () => {
  const shell = plainProject();
  shell.sh('ln -s archive .mnema/audit/archive');
  for (const command of ['verify', 'audit verify'])
    expect(shell.report(command)).toMatchObject({ status: 1, codes: ['unsafe-file'] });
});

test('the second thread finds what the first would', async () => {
  const shell = plainProject().write('.mnema/config.json', '{"sealEveryEvents":50}');
  const trail = await openTrail(shell.dir, shell.options);
  await trail.record();
  const event = (n) => ({ kind: 'intent', data: { call_id: `${n}`, padding: 'x'.repeat(4000) } });
  await Promise.all(Array.from({ length: 1000 }, (_, n) => trail.append(event(n))));
  await trail.close();
  const names = shell.segments();
  for (const name of names.slice(-6, -2))
    editLines(shell, name, (lines) => lines.with(7, lines[7].replace('xx', 'xy')));
  const keys = [stolenKeys(shell).hmac];
  const read = () => readSegmentFiles(new DiskTree(shell.dir), names);

  // The other thread takes the key's bytes, so what this thread does itself shows in the use of `mac`.
  let usedHere = false;
  const watched = (data) => {
    usedHere = true;
    return keys[0].mac(data);
  };
  const found = new Map();
  let fromOtherThread = 0;
  const inspector = new InspectPool([{ ...keys[0], mac: watched }], (name, inspection) => {
    found.set(name, inspection);
    fromOtherThread += Number(!usedHere);
    usedHere = false;
  });
  for (const [name, files] of read()) {
    inspector.add(name, files, digestOf(files), names.length);
    while (names.indexOf(name) > 10 && fromOtherThread === 0) {
      await new Promise((resolve) => setTimeout(resolve, 20));
      inspector.add(name, files, digestOf(files), names.length);
    }
  }
  inspector.finish();
  for (const [name, files] of read()) expect(found.get(name)).toEqual(inspect(files, keys));
  expect(shell.report('audit verify')).toMatchObject({ codes: Array(4).fill('bad-mac'), events: { orphans: 800 } });
});

test('on a long trail the second thread starts early, and holds nothing up if it gets no work', async () => {
  const shell = plainProject();
  const startsThread = () => /create new worker/.test(shell.run('NODE_DEBUG=worker mnema audit verify').stderr);
  expect(startsThread()).toBe(false);
  const trail = await openTrail(shell.dir, shell.options);
  const event = (n) => ({ kind: 'intent', data: { call_id: `${n}`, padding: 'x '.repeat(100_000) } });
  for (let n = 0; n < 45; n++) await trail.append(event(n));
  await trail.close();
  expect(startsThread()).toBe(true);
  expect(shell.report('audit verify')).toMatchObject({ status: 0, events: { orphans: 45 } });
  editLines(shell, shell.segments().at(-1), (lines) => lines.with(0, lines[0].replace('x x', 'x y')));
  expect(shell.report('audit verify')).toMatchObject({ status: 1, codes: ['bad-mac'] });
});
