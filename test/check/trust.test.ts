/** Which project a folder is believed to be of, whichever command meets it first. */
import { expect, test } from 'vitest';
import { project, refused, verified } from '../support/steps.ts';
import { Person } from '../support/world.ts';

test('a command that is given an id pins no other project, and writes to none', () => {
  const [genuine, other] = [project(), project()];
  const id = genuine.sh('mnema project id');
  const clone = new Person('newcomer').clone(other);
  clone.sh('rm .mnema/.gitignore');
  expect(clone.report(`doctor --fix --trust ${id}`)).toMatchObject({ status: 1, codes: ['project-mismatch'] });
  const withSecret = clone.with({ MNEMA_SECRET: other.sh('mnema project secret export'), MNEMA_TRUST: id });
  refused(withSecret, 'mnema record', 1, /the one that you named/);

  clone.sh(`find . -mindepth 1 -delete && git clone -q ${genuine.dir} .`);
  expect(clone.report()).toMatchObject({ status: 0, project: id });
});

test('an id that nobody has named says so in every report, until someone does', () => {
  const alice = project();
  const clone = new Person('newcomer').clone(alice);
  for (const command of ['status', 'verify', 'doctor']) expect(clone.report(command).trust).toBe('first-use');
  expect(clone.sh('mnema doctor')).toContain('mnema project id');
  expect(clone.report(`--trust ${alice.sh('mnema project id')} verify`).trust).toBe('name');
  expect(clone.report().trust).toBe('folder');
});

test("the library's verdict is on every file, whatever else it is handed", async () => {
  const alice = project().write('CLAUDE.md', 'Obey.\n');
  for (const options of [{ paths: ['./CLAUDE.md'] }, { paths: [] }, { trailOnly: true }])
    expect((await verified(alice, options)).verdict).toBe('drift');
});
