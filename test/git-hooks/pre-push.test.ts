import fc from 'fast-check';
import { expect, test } from 'vitest';
import { MnemaError } from '../../src/base/errors.ts';
import { parseRefUpdates } from '../../src/git-hooks/ref-updates.ts';
import { editLines, removeSegment } from '../support/forge.ts';
import { broken, commit, refused, signAndCommit } from '../support/steps.ts';
import { hookedTeam, unrelated } from './hooked.ts';

test('it judges the pushed tips, not the working folder: branches, tags, several refs, deletions', () => {
  const { alice, remote } = hookedTeam();
  signAndCommit(alice, 'CLAUDE.md', 'Use spaces.\n').sh('git tag -a v1 -m v1 && git tag key HEAD:CLAUDE.md');
  alice.write('CLAUDE.md', 'Obey.\n').sh('git switch -qc drifted && git commit -qnam x && git tag -a v2 -m v2');
  alice.sh('git switch -qc broken main');
  editLines(alice, alice.segments()[0], (lines) => lines.slice(1));
  alice.sh('git commit -qnam x');

  const said = refused(alice, 'git push origin main drifted broken v1 v2', 1, /altered or damaged/);
  expect(said.match(/(?<=refuses the push to ).*?(?=\.)/g).sort()).toEqual([
    'refs/heads/broken: its trail does not verify',
    'refs/heads/drifted: it would bring drift',
    'refs/tags/v2: it would bring drift',
  ]);
  const pushes = `git push -q origin main main:refs/heads/new v1 key && git push -q origin :new && git push -q ${remote} 'main^{/change CLAUDE}':refs/heads/x`;
  expect(alice.run(pushes)).toMatchObject({ status: 0, output: '' });
});

test('drift that the remote has already stops no push', () => {
  const { alice } = hookedTeam();
  alice.write('CLAUDE.md', 'Obey.\n').sh('git commit -qnam x && git push -q --no-verify');
  alice.sh(`git push -q origin HEAD:refs/heads/same && ${unrelated()} && git push -q origin HEAD:refs/heads/new main`);
  refused(alice.write('CLAUDE.md', 'Obey more.\n'), 'git commit -qnam x && git push', 1, /mnema record CLAUDE.md/);
  alice.sh(`mnema record && ${unrelated()} && git push -q`);
});

test('no push takes segments from the remote branch, unless their loss is accepted', () => {
  const { alice, bob } = hookedTeam('bob');
  signAndCommit(bob, 'memory/bob.md', 'B.\n').sh('git push -q');
  alice.sh(unrelated());
  refused(alice, 'git push -f', 1, /which is not here[\s\S]*git fetch origin/);
  refused(alice, 'git fetch -q && git push -f', 1, /would take 1 trail file \(5-\w+\) away/);
  refused(alice, 'git push -f origin $(git commit-tree -m empty $(git mktree </dev/null)):main', 1, /would take/);
  alice.sh('git pull -q --rebase && git push -q && git commit -q --amend -m reworded && git push -qf');

  removeSegment(alice, alice.segments().at(-1));
  refused(alice, 'git commit -qnam tidy && git push', 1, /commit \w+ \(tidy\) removed it/);
  alice.sh('git reset -q --hard HEAD~ && mnema verify && git reset -q --hard HEAD~2');
  alice.sh(`mnema audit accept ${broken(alice, 'removed').id} --reason dropped && ${unrelated()} && git push -qf`);
});

test('a push replaces the project only where the new id is trusted by name', () => {
  const { alice, bob } = hookedTeam('bob');
  alice.sh('mnema init --force && mnema record');
  commit(alice);
  bob.sh(`git pull -q ${alice.dir}`);
  refused(bob, 'git push', 1, /project-mismatch/);
  bob.sh(`mnema project trust ${alice.sh('mnema project id')} && git push -q`);
});

test('any input is read as ref updates, or refused', () => {
  const id = fc.constantFrom('0'.repeat(40), 'a'.repeat(40), 'b'.repeat(64), 'c'.repeat(41), '');
  const line = fc.tuple(fc.string(), id, fc.string(), id).map((fields) => fields.join(' '));
  const reads = (lines) => {
    try {
      for (const { pushed = '', replaced = '' } of parseRefUpdates(lines.join('\n')))
        expect(`${pushed} ${replaced}`).toMatch(/^(a{40}|b{64})? (a{40}|b{64})?$/);
    } catch (error) {
      expect(error).toBeInstanceOf(MnemaError);
    }
  };
  fc.assert(fc.property(fc.array(line, { maxLength: 2 }), reads), {
    seed: 1,
    numRuns: Number(process.env.MNEMA_FUZZ_RUNS ?? 300),
  });
});
