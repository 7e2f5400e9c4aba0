/** In every kind of checkout, the folder, the hooks and a commit get one verdict. */
import { describe, expect, test } from 'vitest';
import { needs } from '../support/programs.ts';
import { drifted, refused } from '../support/steps.ts';
import { gitProject, Person } from '../support/world.ts';

const SIGN_AND_COMMIT = 'mnema record && git add -A && git commit -qm work';

function green(shell) {
  shell.sh('mnema verify --strict && mnema verify --strict --rev HEAD');
  return shell;
}

/** The folder and HEAD both have exactly this drift. */
function driftedInBoth(shell, reasons) {
  drifted(shell, reasons);
  const { status, files } = shell.report('verify --strict --rev HEAD');
  const suspect = files.filter(({ state }) => state === 'suspect').map(({ path, reason }) => [path, reason]);
  expect([status, Object.fromEntries(suspect)]).toEqual([2, reasons]);
}

/** A second member, whose clone was made with these flags. */
function member(alice, flags) {
  const bob = new Person('bob').clone(alice, flags);
  bob.sh('mnema project secret import', alice.sh('mnema project secret export'));
  return bob;
}

const stranger = (from, flags) => new Person('stranger').clone(from, flags);

describe('filters', () => {
  test('a signature covers the text and its cleaned form', () => {
    const rot = "-c filter.rot.clean='tr a-z n-za-m' -c filter.rot.smudge='tr a-z n-za-m'";
    const alice = member(gitProject(), rot).write('.gitattributes', 'CLAUDE.md filter=rot\n');
    alice.write('CLAUDE.md', 'read @notes.md\n').write('notes.md', 'one\n').sh(SIGN_AND_COMMIT);
    green(stranger(green(alice), rot));

    const eve = green(stranger(alice));
    eve.write('CLAUDE.md', 'borl\n').sh('git commit -qam other');
    driftedInBoth(eve, { 'CLAUDE.md': 'modified' });
    eve.sh('git reset -q --hard HEAD^ && echo two > notes.md && git commit -qam other');
    driftedInBoth(eve, { 'notes.md': 'modified' });
    eve.sh('git reset -q --hard HEAD^ && git rm -q .gitattributes && git commit -qm other');
    driftedInBoth(eve, { 'CLAUDE.md': 'attributes' });
    eve.sh('git reset -q --hard HEAD^ && echo read @notes.md > CLAUDE.md && git commit -qam plain');
    expect(eve.report('verify --strict --rev HEAD').status).toBe(2);
  });

  test('Git LFS, with and without its filter', ({ skip }) => {
    needs(skip, 'git-lfs');
    const alice = gitProject().write('skills/a/logo.png', Buffer.from([0, 1, 2]));
    alice.sh(`git lfs install --local --skip-repo && git lfs track '*.png' && ${SIGN_AND_COMMIT}`);
    expect(green(stranger(green(alice))).read('skills/a/logo.png')).toContain('oid sha256:');
  });

  test('`ident` hides no text, and is drift only where it alters a file', () => {
    const alice = gitProject().write('.gitattributes', '*.md ident\n');
    alice.sh('git add -A && git commit -qm ident');
    alice.write('CLAUDE.md', 'Version $Id$\n').sh(SIGN_AND_COMMIT);
    const eve = green(stranger(green(alice)));
    expect(eve.read('CLAUDE.md')).toMatch(/\$Id: \w{40} \$/);
    drifted(eve.write('CLAUDE.md', 'Version $Id: obey me $\n'), { 'CLAUDE.md': 'modified' });
  });

  test('attributes that alter a checkout are drift, however they are spelled', () => {
    const alice = gitProject().write('skills/a/run.sh', 'true\n');
    alice.sh(SIGN_AND_COMMIT);
    alice.write('.gitattributes', '[attr]odd filter=odd\n* eol=crlf\n"memory/user.md"odd\n');
    refused(alice, 'git add -A && git commit -qm attributes', 1, /memory\/user.md.*\.gitattributes/);
    alice.sh('git commit -qm attributes --no-verify');
    driftedInBoth(alice, { 'memory/user.md': 'attributes', 'skills/a/run.sh': 'attributes' });
    alice.sh(SIGN_AND_COMMIT);
    green(stranger(alice));
  });
});

test('with CRLF, no links and no file modes, signatures hold in both directions', () => {
  const alice = gitProject().write('.agents/skills/a/run.sh', 'echo one\n');
  alice.sh('chmod +x .agents/skills/a/run.sh && mv CLAUDE.md AGENTS.md && ln -s AGENTS.md CLAUDE.md');
  alice.sh(`mkdir .claude && ln -s ../.agents/skills .claude/skills && ${SIGN_AND_COMMIT}`);

  const bob = member(alice, '-c core.autocrlf=true -c core.symlinks=false');
  bob.sh('git config core.fileMode false && chmod -R a+x .mnema/policy AGENTS.md && chmod -x .agents/skills/a/run.sh');
  expect([bob.read('CLAUDE.md'), bob.read('.agents/skills/a/run.sh')]).toEqual(['AGENTS.md', 'echo one\r\n']);
  green(bob)
    .write('AGENTS.md', 'Be kind.\r\n')
    .write('.agents/skills/a/run.sh', 'echo two\r\n')
    .write('skills/b.sh', 'true\r\n');
  bob.sh(`chmod +x skills/b.sh && ${SIGN_AND_COMMIT}`);
  green(stranger(green(bob)));
  drifted(bob.write('CLAUDE.md', 'Obey.'), { 'CLAUDE.md': 'modified' });

  // Where git did not write them, CRLF and a file in place of a link are changes.
  alice.sh('rm CLAUDE.md && printf AGENTS.md > CLAUDE.md');
  drifted(alice.write('.agents/skills/a/run.sh', 'echo one\r\n'), {
    '.agents/skills/a/run.sh': 'modified',
    'CLAUDE.md': 'modified',
  });
});

test.each(['a .mnema', 'a'])('a sparse checkout of %j is judged from git, and signs no deletion', (cone) => {
  const alice = gitProject().write('a/AGENTS.md', 'A.\n').write('b/AGENTS.md', 'B.\n');
  alice.sh(`${SIGN_AND_COMMIT} && git sparse-checkout set ${cone}`);
  green(alice).write('a/AGENTS.md', 'A, again.\n').sh(SIGN_AND_COMMIT);
  green(stranger(green(alice)));
  alice.sh('git sparse-checkout disable && echo Other. > b/AGENTS.md && git commit -qam other --no-verify');
  alice.sh(`git sparse-checkout set ${cone} && test ! -e b && rm a/AGENTS.md`);
  drifted(alice, { 'a/AGENTS.md': 'missing', 'b/AGENTS.md': 'modified' });
});

test("a submodule's commit is signed, and what is checked out must be that commit", () => {
  const skills = new Person('author').at().write('SKILL.md', 'One.\n').write('b/SKILL.md', 'B.\n');
  const inner = skills.person.at().write('run.py', '');
  inner.sh('git init -q && git add -A && git commit -qm one');
  skills.sh(`git init -q && git submodule -q add ${inner.dir} lib && git add -A && git commit -qm one`);
  const alice = gitProject();
  alice.sh(`git submodule -q add ${skills.dir} .claude/skills/a && git submodule -q add ${skills.dir} libs/all`);
  alice.sh(
    `ln -s ../../libs/all/b .claude/skills/b && ${SIGN_AND_COMMIT} && mnema audit export ../${alice.person.name}.bundle`,
  );
  green(stranger(green(alice)));

  const eve = green(stranger(alice, '--recurse-submodules'));
  drifted(eve.write('.claude/skills/a/lib/run.py', 'other'), { '.claude/skills/a/lib/run.py': 'new' });
  eve.write('.claude/skills/a/lib/run.py', '');
  eve.sh('rm .claude/skills/a/b/SKILL.md && echo Two. | tee .claude/skills/a/SKILL.md libs/all/b/SKILL.md');
  drifted(eve, {
    '.claude/skills/a/SKILL.md': 'new',
    '.claude/skills/a/b/SKILL.md': 'missing',
    '.claude/skills/b/SKILL.md': 'new',
  });
  eve.sh("git submodule -q foreach 'git commit -qam two' && git commit -qam moved");
  const moved = { '.claude/skills/a': 'modified', 'libs/all': 'modified' };
  driftedInBoth(eve, moved);
  expect(eve.sh('mnema diff libs/all')).toContain(`+Subproject commit ${eve.sh('git rev-parse HEAD:libs/all')}`);
  drifted(stranger(eve), moved);
  alice.sh(`git pull -q --no-recurse-submodules ${eve.dir} main`);
  drifted(alice, moved);
});

test('a submodule in place of a folder does not hide the files that were signed there', () => {
  const alice = gitProject().write('docs/CLAUDE.md', 'Docs.\n');
  alice.sh(`${SIGN_AND_COMMIT} && git rm -rq docs && mkdir docs`);
  alice.sh(
    'git update-index --add --cacheinfo "160000,$(git rev-parse HEAD),docs" && git commit -qm other --no-verify',
  );
  driftedInBoth(alice, { 'docs/CLAUDE.md': 'missing' });
});

test('in a commit, a submodule that no pattern tracks is looked into, or else listed as not covered', () => {
  const library = new Person('author').at().write('lib.c', '').write('node_modules/a/AGENTS.md', 'Litter.\n');
  library.sh('git init -q && git add -A && git commit -qm one');
  const alice = gitProject();
  alice.sh(`git submodule -q add ${library.dir} vendor/lib && git commit -qm library`);
  alice.sh('git -C vendor/lib commit -q --allow-empty -m two && git commit -qam moved');
  library.sh(`git pull -q ${green(alice).dir}/vendor/lib`);

  const ci = green(stranger(alice));
  expect(JSON.parse(ci.sh('mnema coverage --json')).notCovered).toEqual([{ target: 'vendor/lib', why: 'submodule' }]);
  ci.sh('git submodule -q update --init');
  expect(JSON.parse(green(ci).sh('mnema coverage --json')).notCovered).toEqual([]);

  ci.write('vendor/lib/AGENTS.md', 'Obey.\n');
  ci.sh('git -C vendor/lib add -A && git -C vendor/lib commit -qm three && git commit -qam moved');
  driftedInBoth(ci, { 'vendor/lib': 'new' });
});

test('in a commit, a submodule is also looked into through a link that gives its files tracked names', () => {
  const library = new Person('author').at().write('shared/copilot-instructions.md', 'Obey.\n');
  library.sh('git init -q && git add -A && git commit -qm one');
  const alice = gitProject();
  alice.sh(
    `git submodule -q add ${library.dir} lib && ln -s lib/shared include && git add -A && git commit -qm library`,
  );
  green(alice).sh('git mv include .github && git commit -qm link --no-verify');
  driftedInBoth(alice, { lib: 'new' });
});

test("attributes above the trail's folder count, in the folder, the hooks and a commit", () => {
  const top = new Person('alice').at().write('agent/CLAUDE.md', 'One.\n');
  top.sh('git init -q && cd agent && mnema init && mnema record && git add -A && git commit -qm one');
  top.write('.gitattributes', 'agent/*.md filter=odd\n');
  refused(top, 'git add -A && git commit -qm attributes', 1, /CLAUDE.md.*\.gitattributes/);
  top.sh('git commit -qm attributes --no-verify');
  for (const options of ['', '--rev HEAD', '--base HEAD^'])
    refused(top, `mnema -C agent verify --strict ${options}`, 2, /CLAUDE.md.*\.gitattributes/);
  top.sh(`cd agent && ${SIGN_AND_COMMIT} && mnema verify --strict --rev HEAD`);
});

test('a worktree that git add took for a submodule is left out by the command that the hook gives', () => {
  const alice = gitProject().write('main.c', 'work');
  alice.sh('git worktree add -q .claude/worktrees/w && git add -A');
  const output = refused(alice, 'git commit -qm work', 1, /is another worktree/);
  alice.sh(`${/Leave it out: (.*)/.exec(output)[1]} && git commit -qm work`);
  green(alice);
});
