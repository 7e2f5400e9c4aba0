import fs from 'node:fs';
import { beforeAll, describe, expect, test } from 'vitest';
import { projectOf } from '../support/forge.ts';
import { needs } from '../support/programs.ts';
import { refused, sign, stranger } from '../support/steps.ts';
import { atTerminal } from '../support/terminal.ts';
import { Person, plainProject } from '../support/world.ts';

const IMPORT = 'mnema project secret import';
let alice;
let envelope;
beforeAll(() => {
  alice = plainProject();
  envelope = alice.sh('mnema project secret export');
});

const keyOf = (shell) => `${shell.person.home}/projects/${projectOf(alice).id}/hmac.key`;
const holdsSecret = (shell) => fs.existsSync(keyOf(shell)) && shell.read(keyOf(shell)) === alice.read(keyOf(alice));

test.each([
  ['a BOM and CRLF', (it) => `\ufeff${it}\r\n`],
  ['blank lines and stray spaces', (it) => `\n\n \t${it.replace(/.{40}/g, '$& ')}\u00a0\n\n`],
  ['line breaks', (it) => it.replace(/.{64}/g, '$&\r\n')],
  ['lower case, in a code block', (it) => `\`\`\`\n${it.toLowerCase()}\n\`\`\``],
])('an envelope survives %s', (_, carry) => {
  expect(envelope).toMatch(/^[A-Z0-9-]+$/);
  const bob = stranger(alice);
  bob.sh(IMPORT, carry(envelope));
  expect(holdsSecret(bob)).toBe(true);
});

test.each([
  ['cut off', () => envelope.slice(0, -7), /cut off or damaged/],
  ['mistyped', () => envelope.replace(/(?<=.{99})./, (char) => (char === 'Q' ? 'P' : 'Q')), /checksum/],
  ['empty', () => '\n', /secret is empty/],
  ['something else', () => 'hunter2', /not a secret that mnema exported/],
  ['too large', () => envelope.repeat(10_000), /larger than 1 MiB/],
  ['for another project', () => plainProject().sh('mnema project secret export'), /another project, [0-9a-f]{64}/],
])('an envelope that is %s is refused by name, and not shown', (_, input, words) => {
  const bob = stranger(alice);
  expect(refused(bob, IMPORT, 4, words, input()).toUpperCase()).not.toContain(envelope.slice(20, 40));
  expect(holdsSecret(bob)).toBe(false);
});

test('import can be repeated, and never overwrites a different secret', () => {
  const bob = stranger(alice);
  bob.sh(IMPORT, envelope);
  const home = () => bob.sh(`find ${bob.person.home} -name '*.key' -o -name identity.json | sort | xargs cat`);
  const before = home();
  bob.sh(IMPORT, envelope);
  refused(bob, IMPORT, 4, /holds a different secret/, alice.sh('mnema project secret export --agent bot'));
  expect(home()).toBe(before);
  refused(bob.write(keyOf(bob), `${'0'.repeat(64)}\n`), IMPORT, 4, /holds a different secret/, envelope);
  expect(bob.read(keyOf(bob))).toBe(`${'0'.repeat(64)}\n`);
});

test('nothing secret and no content is in the trail', () => {
  const trail = alice.sh('find .mnema -type f | xargs cat');
  const secrets = alice.sh(`find ${alice.person.home} -name '*.key' | xargs cat`).split('\n');
  expect(secrets).toHaveLength(3);
  expect([...secrets, 'Use tabs'].filter((it) => trail.includes(it))).toEqual([]);
});

test('the home is private whatever the umask, and doctor notices looser modes', () => {
  const carol = new Person('carol').at().write('notes.md', 'one\n');
  carol.sh('umask 0 && mnema init && mnema record && mnema doctor');
  const { home } = carol.person;
  expect(carol.sh(`find ${home} -perm /077`)).toBe('');
  carol.sh(`chmod 644 ${home}/projects/*/hmac.key ${home}/keys/*.key && chmod 750 ${home}/keys`);
  const loose = () => carol.report('doctor').advice.filter(({ code }) => code === 'loose-mode');
  expect(loose()).toHaveLength(3);
  for (const { remedy } of loose()) carol.sh(remedy);
  expect(loose()).toEqual([]);
});

describe('with age', () => {
  test("to a recipient, both ways with age's own program", ({ skip }) => {
    needs(skip, 'age', 'age-keygen');
    const key = `${alice.person.base}/age.key`;
    const recipient = alice.sh(`age-keygen -o ${key} && age-keygen -o ${key}2 && age-keygen -y ${key}`);
    const encrypted = alice.sh(`mnema project secret export --to ${recipient}`);
    expect(alice.sh(`age -d -i ${key}`, `${encrypted}\n`)).toBe(envelope);
    for (const source of [
      `age -r ${recipient}`,
      `age -a -r ${recipient}`,
      `age -a -r ${recipient} | sed 's/.*/ &\\r/'`,
    ]) {
      const bob = stranger(alice);
      bob.sh(`${source} | ${IMPORT} -i ${key}`, envelope);
      expect(holdsSecret(bob)).toBe(true);
    }
    refused(stranger(alice), IMPORT, 4, /--identity/, encrypted);
    refused(stranger(alice), `${IMPORT} -i ${key}2`, 4, /could not be opened/, encrypted);
    refused(stranger(alice), `${IMPORT} -i ${key}`, 4, /whole text was copied/, encrypted.slice(0, -90));
    refused(alice, 'mnema project secret export --to age1nonsense', 4, /not an age recipient/);
  });

  test('to a passphrase, typed unseen at a terminal, which age opens', async ({ skip }) => {
    needs(skip, 'age', 'script');
    const file = `${alice.person.base}/envelope.age`;
    const phrase = 'corréct horse';
    const exporting = `mnema project secret export --passphrase > ${file}`;
    refused(alice, exporting, 4, /no passphrase was given/);
    const typed = (again) =>
      atTerminal(alice, exporting, [
        [/Passphrase: /, phrase],
        [/again: /, again],
      ]);
    expect(await typed('other')).toMatchObject({ status: 4, screen: expect.stringContaining('differ') });
    expect(await typed(phrase)).toMatchObject({ status: 0, screen: expect.not.stringContaining('horse') });
    expect((await atTerminal(alice, `age -d ${file}`, [[/passphrase/, phrase]])).screen).toContain(envelope);

    const bob = stranger(alice);
    refused(bob.with({ MNEMA_PASSPHRASE: 'wrong' }), `${IMPORT} < ${file}`, 4, /Check the passphrase/);
    expect((await atTerminal(bob, `${IMPORT} < ${file}`, [[/Passphrase: /, phrase]])).status).toBe(0);
    sign(bob, 'CLAUDE.md', 'Use spaces.\n').green();
  });
});
