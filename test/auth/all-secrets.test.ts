import { expect, test } from 'vitest';
import { decodeEnvelope, encodeEnvelope } from '../../src/auth/envelope.ts';
import { gitProject, Person, plainProject } from '../support/world.ts';

test("one envelope takes a member's projects to a machine that has no clone yet", () => {
  const alice = new Person('alice');
  const [rotated, plain] = [gitProject(alice, { init: '--no-hooks' }), plainProject(alice)];
  const stale = alice.at().sh('mnema project secret export --all');
  rotated.sh('mnema project secret rotate && git add -A && git commit -qm rotate');
  const bobs = plainProject(new Person('bob'));
  alice.at(bobs.dir).sh('mnema project secret import', bobs.sh('mnema project secret export --agent bot'));
  const { stdout: envelope, stderr } = alice.at().run('mnema project secret export --all');
  expect(stderr).toContain(`left out project ${bobs.sh('mnema project id')}`);

  const laptop = new Person('laptop');
  expect(
    laptop
      .at()
      .sh('mnema project secret import', envelope)
      .match(/now writes/g),
  ).toHaveLength(2);
  for (const shell of [laptop.clone(rotated), laptop.at(plain.dir)])
    expect(shell.write('CLAUDE.md', 'New.\n').sh('mnema record && mnema verify --strict')).toContain('intact');
  new Person('box').at(plain.dir).with({ MNEMA_SECRET: envelope }).write('CLAUDE.md', 'Boxed.\n').sh('mnema record');

  // A project that is refused stops no other.
  const partly = laptop.at().run('mnema project secret import', stale);
  expect([partly.status, partly.output]).toEqual([4, expect.stringMatching(/now writes.*was rotated/s)]);
  const forged = decodeEnvelope(envelope);
  for (const project of forged.projects) project.hmac[0] = '0'.repeat(64);
  const refused = new Person('third').at().run('mnema project secret import', encodeEnvelope(forged));
  expect([refused.status, refused.stdout]).toEqual([4, '']);
  expect(new Person('nobody').at().run('mnema project secret export --all').status).toBe(4);
});
