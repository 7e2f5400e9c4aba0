/**
 * A team's life on a forge: two members with hooks, an outsider, and a server that merges with none.
 * MNEMA_MODEL_SEEDS is how many seeds to run, MNEMA_MODEL_FIRST the first, MNEMA_MODEL_STEPS the length of each.
 */
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { hookedTeam } from '../git-hooks/hooked.ts';
import { toolCall } from '../support/agent.ts';
import { verified } from '../support/steps.ts';
import { Person } from '../support/world.ts';

const { MNEMA_MODEL_SEEDS = 2, MNEMA_MODEL_FIRST = 1, MNEMA_MODEL_STEPS = 14 } = process.env;
const SEEDS = Array.from({ length: Number(MNEMA_MODEL_SEEDS) }, (_, index) => Number(MNEMA_MODEL_FIRST) + index);
const MEMORY = 'memory/user.md';
const FILES = ['CLAUDE.md', 'CLAUDE.md', MEMORY];
const LINES = 24;

class Forge {
  constructor(seed) {
    this.numbers = fc.sample(fc.noBias(fc.nat()), { seed, numRuns: 30 * Number(MNEMA_MODEL_STEPS) + 100 });
    this.transcript = [];
    this.open = [];
    /** The branches that signed the memory on top of logged writes, and those of them whose writes main has reverted since. */
    this.signedOnWrites = new Set();
    this.signedOnReverted = new Set();
    const { remote, alice, bob } = hookedTeam('bob');
    for (const path of FILES) alice.write(path, Array.from({ length: LINES }, (_, line) => `Rule ${line}.\n`).join(''));
    alice.sh('mnema record && git commit -qam rules && git push -q origin main main:release');
    this.remote = remote;
    this.members = [alice, bob];
    this.server = new Person('server').clone(remote);
    this.outsider = new Person('outsider').clone(remote);
  }

  next() {
    return this.numbers.pop();
  }

  pick(items) {
    return items[this.next() % items.length];
  }

  sh(shell, script) {
    this.transcript.push(`${shell.person.name}$ ${script}`);
    return shell.sh(script);
  }

  /** False if git met a conflict or had nothing to do. The attempt is then taken back. */
  attempt(shell, script) {
    this.transcript.push(`${shell.person.name}$ ${script}`);
    const { status, output } = shell.run(script);
    if (status === 0) return true;
    // Where a picked revert deletes an attestation that the branch never had, git can take another for it, renamed.
    const conflicts = shell.sh('git diff --name-only --diff-filter=U -- .mnema').split('\n').filter(Boolean);
    expect(conflicts.filter((path) => !output.includes(`.att renamed to ${path} in HEAD, but deleted`))).toEqual([]);
    shell.run('git rebase --abort || git cherry-pick --abort || git revert --abort || git reset -q --hard');
    return false;
  }

  edited(shell, path) {
    const line = this.next() % LINES;
    this.transcript.push(`${shell.person.name} edits line ${line} of ${path}`);
    return shell.read(path).split('\n').with(line, `Text ${this.next()}.`).join('\n');
  }

  sign(member) {
    const path = this.pick(FILES);
    if (path === MEMORY && member.state(path) === 'unreviewed')
      this.signedOnWrites.add(member.sh('git branch --show-current'));
    this.sh(member.write(path, this.edited(member, path)), `mnema record ${path}`);
  }

  log(member) {
    return toolCall(member, { [MEMORY]: this.edited(member, MEMORY) });
  }

  work(member) {
    return this.next() % 2 === 0 ? this.sign(member) : this.log(member);
  }

  startBranch(shell) {
    const branch = `topic-${this.next()}`;
    this.sh(shell, `git fetch -q && git switch -q --no-track -c ${branch} origin/main`);
    return branch;
  }

  propose(shell, branch) {
    this.sh(shell, `git commit -qam ${branch} --allow-empty && git push -qu origin ${branch}`);
    this.open.push(branch);
  }

  clone(branch, flags = '') {
    return new Person('stranger').clone(this.remote, `-b ${branch} ${flags}`);
  }

  async expectVerdict(shell, ...verdicts) {
    const report = await verified(shell);
    expect(
      verdicts,
      JSON.stringify([report.findings, report.files.filter(({ state }) => state !== 'verified')]),
    ).toContain(report.verdict);
    return report.verdict;
  }

  /** A line that nobody signed or logged is never green, though it is folded into the act's own commit. */
  async hideLineIn(clone) {
    const path = this.pick(FILES);
    clone.write(path, this.edited(clone, path)).sh('git commit -qa --amend --no-edit');
    await this.expectVerdict(clone, 'drift', 'unknown');
  }

  /** The branch is not broken, and one command makes it green for someone who has no other branch. */
  async approve(branch) {
    const clone = this.clone(branch);
    await this.expectVerdict(clone, 'intact', 'drift', 'unknown');
    await this.hideLineIn(clone);
    this.sh(this.pick(this.members), `git fetch -q && mnema approve origin/${branch} --yes --push`);
    await this.expectVerdict(this.clone(branch, '--single-branch'), 'intact');
  }

  async expectGreen(branch) {
    const clone = this.clone(branch, '--single-branch');
    await this.expectVerdict(clone, 'intact');
    await this.hideLineIn(clone);
  }

  /** The server does something on a branch, and pushes it. */
  onServer(branch, script) {
    this.sh(this.server, `git fetch -q && git switch -qC ${branch} origin/${branch}`);
    return this.attempt(this.server, `${script} && git push -q origin HEAD:${branch}`);
  }

  /** Call it on the server's revert of this commit. */
  noteRevertedWrites(commit) {
    const holds = (script) => this.server.run(script).status === 0;
    if (!holds(`git diff HEAD^ HEAD -- .mnema/audit | grep -q '^-.*"kind":"write"'`)) return;
    for (const branch of this.open) {
      if (this.signedOnWrites.has(branch) && holds(`git merge-base --is-ancestor ${commit} origin/${branch}`))
        this.signedOnReverted.add(branch);
    }
  }

  /** One of the latest commits on main that changed a tracked file, with git's option if it is a merge. */
  someChange() {
    const log = this.server.sh(
      `git fetch -q && git log --first-parent -4 --format='%H %P' origin/release..origin/main -- CLAUDE.md memory`,
    );
    const [commit, ...parents] = log === '' ? [] : this.pick(log.split('\n')).split(' ');
    return commit && `${parents.length > 1 ? '-m 1 ' : ''}${commit}`;
  }
}

const ACTS = {
  async propose(forge, member) {
    const branch = forge.startBranch(member);
    await forge.work(member);
    if (forge.next() % 3 === 0) {
      forge.sh(member, 'git commit -qam first');
      await forge.work(member);
    }
    forge.propose(member, branch);
  },
  async contribute(forge) {
    const { outsider } = forge;
    const branch = forge.startBranch(outsider);
    forge.propose(outsider.write('CLAUDE.md', forge.edited(outsider, 'CLAUDE.md')), branch);
    await forge.expectVerdict(forge.clone(branch), 'drift');
    await forge.approve(branch);
  },
  async land(forge) {
    if (forge.open.length === 0) return;
    const [branch] = forge.open.splice(forge.next() % forge.open.length, 1);
    const how = forge.pick([
      `git merge -q --no-ff --no-edit origin/${branch}`,
      `git merge -q --squash origin/${branch} && git commit -qm ${branch}`,
      `git switch -q --detach origin/${branch} && git rebase -q main`,
    ]);
    if (!forge.onServer('main', how)) return;
    // The branch's signature covers logged lines that main has reverted since, and no signature covers their merge.
    await (forge.signedOnReverted.has(branch) ? forge.approve('main') : forge.expectGreen('main'));
  },
  async revert(forge) {
    const change = forge.someChange();
    if (!change || !forge.onServer('main', `git revert --no-edit ${change}`)) return;
    forge.hasReverted = true;
    forge.noteRevertedWrites(change.split(' ').at(-1));
    await forge.approve('main');
  },
  async backport(forge) {
    const change = forge.someChange();
    if (!change || !forge.onServer('release', `git cherry-pick ${change}`)) return;
    await forge.approve('release');
    if (forge.next() % 2 !== 0 || !forge.onServer('main', 'git merge -q --no-edit origin/release')) return;
    // Git's merge brings a picked change back even if main has reverted it, and that is a true rollback.
    await (forge.hasReverted ? forge.approve('main') : forge.expectGreen('main'));
  },
  async stash(forge, member) {
    const branch = forge.startBranch(member);
    await forge.work(member);
    forge.sh(member, `git stash -q ${forge.pick(['', '-u'])}`);
    await forge.expectVerdict(member, 'intact');
    forge.sh(member, `echo code > ${branch}.txt && git add ${branch}.txt && git commit -qm code && git stash pop -q`);
    await forge.expectVerdict(member, 'intact');
    forge.propose(member, branch);
  },
  async discard(forge, member) {
    const branch = forge.startBranch(member);
    await forge.log(member);
    forge.sh(
      member,
      forge.pick(['git checkout -q .', 'mnema audit checkpoint && git reset -q --hard && git clean -qfd']),
    );
    await forge.expectVerdict(member, 'intact');
    if (forge.next() % 2 === 0) await forge.log(member);
    forge.propose(member, branch);
    await forge.expectGreen(branch);
  },
  async throwAway(forge, member) {
    const branch = forge.startBranch(member);
    forge.sign(member);
    const how = forge.pick([
      'git reset -q --hard && git clean -qfd',
      'git commit -qam gone && git reset -q --hard HEAD^',
      `git commit -qam gone && git push -qu origin ${branch} && git reset -q --hard HEAD^ && git push -qf --no-verify`,
    ]);
    forge.sh(member, how);
    await forge.expectVerdict(member, 'drift');
    forge.sh(member, 'mnema approve --yes');
    await forge.expectVerdict(member, 'intact');
    forge.propose(member, branch);
  },
};
const WEIGHTED = [...Object.keys(ACTS), 'propose', 'propose', 'propose', 'land', 'land', 'land', 'land'];

test.for(SEEDS)(
  'no honest act is broken, one approval is enough, and no unsigned line is green: seed %i',
  async (seed) => {
    const forge = new Forge(seed);
    try {
      for (let step = 0; step < Number(MNEMA_MODEL_STEPS); step++)
        await ACTS[forge.pick(WEIGHTED)](forge, forge.pick(forge.members));
      await forge.expectGreen('main');
    } catch (error) {
      error.message += `\nremote: ${forge.remote}\n${forge.transcript.join('\n')}`;
      throw error;
    }
  },
);
