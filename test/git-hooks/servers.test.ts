/** The CI job and the pre-receive hook, as docs/git.md gives them. */

import { spawnSync } from 'node:child_process';
import fs from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { parse } from 'yaml';
import { shellBlocks } from '../support/docs.ts';
import { removeSegment } from '../support/forge.ts';
import { needs } from '../support/programs.ts';
import { commit, project, refused, signAndCommit } from '../support/steps.ts';
import { Person, ROOT } from '../support/world.ts';

const [, WORKFLOW] = /^```yaml\n(.*?)^```$/ms.exec(fs.readFileSync(join(ROOT, 'docs/git.md'), 'utf8'));

test('the workflow passes actionlint', ({ skip }) => {
  needs(skip, 'actionlint');
  const { status, stdout } = spawnSync('actionlint', ['-'], { input: WORKFLOW, encoding: 'utf8' });
  expect({ status, stdout }).toEqual({ status: 0, stdout: '' });
});

test("the workflow's check passes a whole clone of the right project only", () => {
  const alice = signAndCommit(project(), 'CLAUDE.md', 'Use spaces.\n');
  const { run } = parse(WORKFLOW).jobs.verify.steps.at(-1);
  const check = (PROJECT, flags) => new Person('ci').clone(alice, flags).with({ PROJECT }).run(run).status;
  const id = alice.sh('mnema project id');
  expect([check(id), check(id, '--depth 1'), check('0'.repeat(64))]).toEqual([0, 3, 1]);
  expect(check('')).not.toBe(0);
});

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
    stderr: expect.stringContaining('HMAC not checked'),
  });
  signAndCommit(alice, 'CLAUDE.md', 'Use spaces.\n').sh('git tag -a v1 -m v1 && git push -q origin main main:topic v1');
  alice.sh('git push -q origin :topic $(git commit-tree -m pages $(git mktree </dev/null)):refs/heads/pages');

  const rejected = (push, words) => {
    refused(alice, push, 1, words);
    alice.sh('git reset -q --hard origin/main');
  };
  commit(alice.write('CLAUDE.md', 'Obey.\n'));
  rejected('git push origin HEAD:topic', /CLAUDE.md differs/);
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
