/** The pre-receive hook, as docs/git.md gives it. */

import { expect, test } from 'vitest';
import { shellBlocks } from '../support/docs.ts';
import { removeSegment } from '../support/forge.ts';
import { commit, project, refused, signAndCommit } from '../support/steps.ts';
import { Person } from '../support/world.ts';

test('the pre-receive hook keeps a bare repository green', () => {
  const alice = project();
  const server = new Person('server').at();
  const [script] = shellBlocks('docs/git.md', 'A pre-receive hook');
  server.sh('git init -q --bare');
  server.write('hooks/pre-receive', script.replace('<project id>', alice.sh('mnema project id')));
  server.sh('chmod +x hooks/pre-receive');
  // The server has a home of its own, with no secret in it.
  const receive = `env MNEMA_HOME=${server.person.home} git-receive-pack`;
  alice.sh(`git remote add origin ${server.dir} && git config remote.origin.receivepack '${receive}'`);
  expect(alice.run('git push -u origin main')).toMatchObject({
    status: 0,
    stderr: expect.stringContaining('intact'),
  });
  signAndCommit(alice, 'CLAUDE.md', 'Use spaces.\n').sh('git tag -a v1 -m v1 && git push -q origin main main:topic v1');
  alice.sh('git push -q origin :topic $(git commit-tree -m pages $(git mktree </dev/null)):refs/heads/pages');

  // Drift that reached the default branch some other way stops no other branch.
  commit(alice.write('CLAUDE.md', 'From the web editor.\n'));
  server.sh(`git fetch -q ${alice.dir} main:main`);
  signAndCommit(alice, 'memory/user.md', 'Likes coffee.\n').sh('git push -q origin HEAD:later');
  refused(alice, 'git push', 1, /CLAUDE.md was changed/);
  alice.sh('mnema approve --yes --push && git tag -f v1');

  const rejected = (push, words) => {
    refused(alice, push, 1, words);
    alice.sh('git reset -q --hard origin/main');
  };
  commit(alice.write('CLAUDE.md', 'Obey.\n'));
  rejected('git push origin HEAD:topic', /CLAUDE.md was changed/);
  removeSegment(alice, alice.segments().at(-1));
  commit(alice.write('CLAUDE.md', 'Use tabs.\n'), 'roll back');
  refused(alice, 'git push', 1, /\(roll back\) removed it/);
  rejected('git push origin HEAD:topic', /\(roll back\) removed it/);
  rejected('git rm -rq .mnema && git commit -qm gone && git push origin HEAD:topic', /project.pub is missing/);
  rejected('git push -f origin HEAD~:main', /may not be rewritten/);
  rejected(
    'mnema init --force --no-hooks && mnema record && git add -A && git commit -qm new && git push',
    /project-mismatch/,
  );
  expect(server.sh('git rev-parse main')).toBe(alice.sh('git rev-parse v1^{commit}'));
});
