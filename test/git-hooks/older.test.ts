import { expect, test } from 'vitest';
import { BIN, gitProject } from '../support/world.ts';

test('doctor says when the hooks run an older installation', () => {
  const alice = gitProject();
  const other = alice.person.at().write('dist/cli/mnema.cjs', '').write('package.json', '{"version": "10.0.0"}');
  alice.sh(`sed -i 's|${BIN}|${other.path('dist/cli/mnema.cjs')}|' .git/mnema/paths.sh`);
  expect(alice.run('mnema doctor').output).not.toContain('older');
  other.write('package.json', '{"version": "0.0.9"}');
  expect(alice.run('mnema doctor').output).toMatch(/older mnema, 0\.0\.9.*mnema hooks install/s);
  expect(alice.sh('mnema hooks install && mnema doctor')).not.toContain('older');
});
