import { spawn } from 'node:child_process';
import fs from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { expect, onTestFinished, test } from 'vitest';
import { MnemaError } from '../../src/base/errors.ts';
import { readSshKey } from '../../src/identity/ssh-key.ts';
import { gitProject, Person, scratch } from '../support/world.ts';
import { INTENT, until } from './rig.ts';

/** A person whose only copy of their private key is in an ssh-agent of their own. */
async function withAgent(name) {
  const person = new Person(name);
  const socket = join(scratch('ssh'), 's');
  const agent = spawn('ssh-agent', ['-D', '-a', socket], { stdio: 'ignore' });
  onTestFinished(() => agent.kill());
  await until(() => expect(fs.existsSync(socket)).toBe(true));
  person.env.SSH_AUTH_SOCK = socket;
  const shell = person.at(person.base);
  shell.sh('ssh-keygen -q -t ed25519 -N "" -f id && ssh-add -q id && rm id');
  return { person, socket, file: shell.path('id.pub'), line: shell.read('id.pub').trim() };
}

test('a key in ssh-agent is the machine key, from init and from import', async () => {
  const [first, second] = [await withAgent('founder'), await withAgent('teammate')];
  const founder = gitProject(first.person, { init: `--ssh-key ${first.file}` }).greenEverywhere();
  expect(fs.existsSync(join(first.person.home, 'keys'))).toBe(false);
  expect(founder.report('doctor')).toMatchObject({
    advice: [],
    signing: { backend: 'ssh-agent', where: first.socket },
  });

  const teammate = second.person.clone(founder);
  const envelope = founder.sh('mnema project secret export');
  teammate.sh(`mnema project secret import --ssh-key '${second.line}'`, envelope);
  teammate.sh('mnema project secret import', envelope);
  teammate.write('CLAUDE.md', 'Use spaces.\n').sh('mnema record && git add -A && git commit -qm spaces');
  const keys = JSON.parse(teammate.greenEverywhere().sh('mnema keys list --json')).map(({ publicKey }) => publicKey);
  expect(keys.sort()).toEqual([first, second].map(({ line }) => line.split(' ', 2).join(' ')).sort());

  teammate.sh('ssh-add -q -D');
  expect(teammate.run('mnema ingest', INTENT)).toMatchObject({
    status: 4,
    stderr: expect.stringContaining('does not hold'),
  });
  const doctor = teammate.with({ SSH_AUTH_SOCK: '' }).report('doctor');
  expect(doctor.advice[0].message).toMatch(/SSH_AUTH_SOCK is not set \(1 pending event/);

  const agentEnvelope = founder.sh('mnema project secret export --agent bot');
  const refused = new Person('bot')
    .clone(founder)
    .run(`mnema project secret import --ssh-key ${first.file}`, agentEnvelope);
  expect([refused.status, refused.stderr]).toEqual([4, expect.stringContaining("only a member's secret")]);
});

test('any other key is refused clearly, and no trail is begun', async () => {
  const { person } = await withAgent('founder');
  const shell = person.at();
  shell.sh(
    'ssh-keygen -q -t ecdsa -N "" -f ec && ssh-keygen -q -t rsa -b 1024 -N "" -f rsa && ssh-keygen -q -t ed25519 -N "" -f ed',
  );
  shell.sh('cut -c1-60 ed.pub > cut.pub && cat ed.pub ec.pub > two.pub');
  for (const [file, why] of [
    ['ec.pub', 'type ecdsa-sha2-nistp256, and only ssh-ed25519'],
    ['rsa.pub', 'type ssh-rsa, and only ssh-ed25519'],
    ['ed', 'this is a private key'],
    ['ed.pub', 'ssh-agent does not hold'],
    ['cut.pub', 'cut off'],
    ['two.pub', 'more than one line'],
    ['none.pub', 'there is no file'],
  ]) {
    expect(shell.run(`mnema init --ssh-key ${file}`)).toMatchObject({
      status: 4,
      stderr: expect.stringContaining(why),
    });
  }
  expect(fs.existsSync(shell.path('.mnema'))).toBe(false);

  const line = shell.read('ed.pub');
  const { text } = readSshKey(line, shell.dir);
  shell.write('saved.pub', `\ufeff\r\n  ${line.trim()} \r\n\r\n`);
  expect(readSshKey('saved.pub', shell.dir).text).toBe(text);
  fc.assert(
    fc.property(fc.nat(line.length), fc.nat(3), fc.string({ maxLength: 3 }), (at, cut, junk) => {
      const damaged = line.slice(0, at) + junk + line.slice(at + cut);
      shell.write('damaged.pub', damaged);
      try {
        expect(damaged.replace(/\s+/g, ' ')).toContain(readSshKey('damaged.pub', shell.dir).text);
      } catch (error) {
        expect(error).toBeInstanceOf(MnemaError);
      }
    }),
    { seed: 6, numRuns: Number(process.env.MNEMA_FUZZ_RUNS ?? 200) },
  );
});
