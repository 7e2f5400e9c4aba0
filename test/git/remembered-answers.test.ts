import fs from 'node:fs';
import { setTimeout } from 'node:timers/promises';
import { expect, test } from 'vitest';
import { Repository } from '../../src/git/repository.ts';
import { GitSegmentLocations } from '../../src/git/segment-locations.ts';
import { trailFilesAt } from '../../src/git/trail-history.ts';
import { gitProject, Person } from '../support/world.ts';

/** Nothing is remembered about a file that has only just been written. */
const settled = () => setTimeout(50);

function answers({ dir, env }, home) {
  const repository = new Repository(dir, dir, env, home);
  const state = repository.state();
  const files = state.head && [...trailFilesAt(repository, [state.head]).get(state.head)];
  return { state, files, remote: repository.untilHeadMoves('remote', () => repository.remoteKey() ?? '') };
}

test('after each way of moving HEAD, what is remembered is what git says', async () => {
  const origin = gitProject();
  origin.sh('echo more >> CLAUDE.md && mnema record && git commit -qam more && git commit -q --allow-empty -m third');
  const clone = new Person('bob').clone(origin, '--depth 1');
  const steps = [
    'git fetch -q --deepen 1',
    'git fetch -q --unshallow',
    'git switch -qc same-commit',
    'git reset -q --hard HEAD~2',
    'git pack-refs --all',
    'git update-ref refs/heads/same-commit main && git pack-refs --all',
    'git branch -m renamed',
    'git switch -q --detach main~1',
    'git commit -q --allow-empty -m detached',
    'git symbolic-ref refs/heads/alias refs/heads/main && git symbolic-ref HEAD refs/heads/alias',
    'git update-ref refs/heads/main main~2',
    'git switch -qf renamed',
    'git remote set-url origin https://example.com/other.git',
    'git switch -q --orphan unborn',
    'git commit -q --allow-empty -m first',
    'git worktree add -q ../linked-$$ main && git -C ../linked-$$ commit -q --allow-empty -m elsewhere && git reset -q main',
  ];
  let before = answers(clone);
  for (const step of steps) {
    await settled();
    answers(clone, clone.person.home);
    clone.sh(step);
    const now = answers(clone);
    if (!step.includes('git pack-refs') || step.includes('update-ref')) expect(now, step).not.toEqual(before);
    expect(answers(clone, clone.person.home), step).toEqual(now);
    await settled();
    expect(answers(clone, clone.person.home), step).toEqual(now);
    before = now;
  }
});

test.skipIf(process.env.GIT_DEFAULT_REF_FORMAT === 'reftable')(
  'a repeated check of an untouched clone starts no git, and one from scratch asks again',
  async () => {
    const project = gitProject();
    const clone = new Person('bob').clone(project);
    const trace = `${clone.person.base}/trace`;
    const traced = clone.with({ GIT_TRACE: trace });
    for (const _ of [1, 2]) {
      await settled();
      clone.green();
    }
    traced.green();
    expect(fs.existsSync(trace)).toBe(false);
    traced.sh('mnema audit verify');
    expect(fs.readFileSync(trace, 'utf8')).toMatch(/rev-parse.*ls-tree/s);
  },
);

test('a push is noticed after each way of moving the upstream, and until then no git is started', async () => {
  const moves = [
    'git push -q',
    'git push -q && git pack-refs --all',
    'git update-ref refs/remotes/origin/main HEAD',
    'git update-ref refs/remotes/origin/team/other HEAD && git branch -qu origin/team/other',
  ];
  const origin = gitProject();
  origin.sh('git config receive.denyCurrentBranch ignore');
  const clone = new Person('bob').clone(origin);
  const pushed = (home) => {
    const locations = new GitSegmentLocations(new Repository(clone.dir, clone.dir, clone.env, home));
    return locations.pushedAmong([pin], new Set()).length > 0;
  };
  let pin;
  for (const [index, move] of moves.entries()) {
    const root = `${index}`.repeat(64);
    pin = `9-${root}`;
    clone.write(`.mnema/audit/9-${root.slice(0, 16)}.jsonl`, '').sh('git add -A && git commit -qm more');
    await settled();
    expect(pushed(clone.person.home), move).toBe(false);
    const trace = `${clone.person.base}/trace-${index}`;
    const traced = new Repository(clone.dir, clone.dir, { ...clone.env, GIT_TRACE: trace }, clone.person.home);
    expect(new GitSegmentLocations(traced).pushedAmong([pin], new Set())).toEqual([]);
    expect(fs.existsSync(trace)).toBe(process.env.GIT_DEFAULT_REF_FORMAT === 'reftable');
    clone.sh(move);
    expect(pushed(clone.person.home), move).toBe(true);
    await settled();
    expect(pushed(clone.person.home), move).toBe(true);
  }
});

test('a password in the address of a remote is not remembered', async () => {
  const project = gitProject();
  project.sh('git remote add origin https://alice:hunter22@example.com/team.git');
  await settled();
  project.green();
  expect(project.run(`grep -r hunter22 '${project.person.home}'`).status).toBe(1);
});
