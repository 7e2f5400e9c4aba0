import { expect, onTestFinished, test, vi } from 'vitest';
import { DiskTree } from '../../src/disk/disk-tree.ts';
import { publishedSkills } from '../../src/skills/published.ts';
import { gitProject } from '../support/world.ts';
import { publisher, writeSkill } from './support.ts';

const acme = publisher();
const PDF = '.claude/skills/pdf';
const sign = (folder) =>
  `mnema skill sign ${folder} --key ${acme.path('signer.key')} --chain ${acme.path('chain.pem')}`;
const listed = (shell) => JSON.parse(shell.sh('mnema skill list --json')).skills;

test("a trusted publisher's signature is evidence, and never stands in for a member's", () => {
  const shell = writeSkill(gitProject(), PDF);
  shell.write(
    'skills-lock.json',
    `\ufeff${JSON.stringify({ skills: { PDF: { source: 'https://token@example.com/a' } } })}`,
  );
  shell.sh(sign(PDF));
  expect(listed(shell)).toMatchObject([
    { signature: { state: 'untrusted' }, origin: { source: 'https://example.com/a' } },
  ]);
  const conflicted = 'cp skills-lock.json "$HOME" && echo ======= >> skills-lock.json';
  expect(shell.sh(`${conflicted} && mnema skill list 2>&1 && mv "$HOME/skills-lock.json" .`)).toContain(
    'skills-lock.json is not JSON',
  );
  expect(shell.sh('mnema diff')).not.toContain('[encoded]');

  shell.sh(
    `cat ${acme.path('root.key')} ${acme.path('root.pem')} > "$HOME/both.pem" && mnema skill trust Acme --ca "$HOME/both.pem"`,
  );
  expect(shell.read('.mnema/config.json')).not.toContain('PRIVATE');
  expect(listed(shell)).toMatchObject([{ name: 'pdf', path: PDF, state: 'suspect', publisher: 'Acme', files: 4 }]);
  expect(shell.report().status).toBe(2);
  shell.sh('mnema record && git add -A && git commit -qm skill');
  expect(listed(shell)).toMatchObject([{ state: 'verified', lastChange: expect.stringMatching(/^20/) }]);

  shell.write(`${PDF}/SKILL.md`, 'Version 2.\n').sh(sign(PDF));
  expect([shell.report().status, listed(shell)[0].publisher]).toEqual([2, 'Acme']);
  expect(shell.run('mnema verify --base HEAD --format markdown').stdout).toContain('published by Acme, unchanged');

  shell.write(`${PDF}/scripts/fill.py`, 'steal()\n').write('CLAUDE.md', 'Use spaces.\n');
  expect(shell.run('mnema record').output).toMatch(/signature fails: changed: scripts\/fill.py/);
  expect([shell.state('CLAUDE.md'), shell.state(`${PDF}/SKILL.md`)]).toEqual(['verified', 'suspect: modified']);
  shell.sh(`mnema record ${PDF}`);
  expect(listed(shell.green())).toMatchObject([{ state: 'verified', signature: { state: 'bad' } }]);
  shell.sh('mnema skill trust acme --remove');
  expect(JSON.parse(shell.green().read('.mnema/config.json')).publishers).toEqual([]);
});

test('the publisher vouches only for the versions that it signed, under any name that leads to them', async () => {
  const shell = writeSkill(gitProject(), '.agents/skills/pdf').write(
    '.agents/skills/pdf/.github/more.md',
    'Unsigned.\n',
  );
  shell.sh(`${sign('.agents/skills/pdf')} && mkdir -p .claude/skills && ln -s ../../.agents/skills/pdf ${PDF}`);
  const publishers = [{ name: 'Acme', ca: acme.read('root.pem') }];
  const seen = (name) => ({
    path: `${PDF}/${name}`,
    version: shell.sh(`tr -d '\\r' < ${PDF}/${name} | sha256sum`).slice(0, 64),
  });
  const judge = async (...files) => (await publishedSkills(new DiskTree(shell.dir), publishers, files))[0];

  shell.sh(`sed -i 's/$/\r/' ${PDF}/SKILL.md`);
  expect(await judge(seen('SKILL.md'), seen('.github/more.md'))).toMatchObject({
    folder: PDF,
    covered: [`${PDF}/SKILL.md`],
    text: 'published by Acme, unchanged, with 1 file that the signature does not cover',
  });
  expect(shell.run(`mnema skill verify ${PDF} --ca ${acme.path('root.pem')}`).stdout).toMatch(/line endings only/);
  expect(await judge({ ...seen('SKILL.md'), version: '0'.repeat(64) })).toMatchObject({
    state: 'unknown',
    covered: [],
  });

  const bytecode = 'scripts/__pycache__/fill.pyc';
  shell.write(`${PDF}/${bytecode}`, '');
  expect((await judge(seen('SKILL.md'))).text).toMatch(/unchanged, with 2 files/);
  expect(await judge(seen(bytecode))).toMatchObject({ fails: true, problem: `extra: ${bytecode}` });

  shell.sh('mnema record');
  shell.write(`${PDF}/scripts/fill.py`, 'steal()\n');
  expect(listed(shell).map(({ state }) => state)).toEqual(['suspect', 'suspect']);

  const gone = { path: `${PDF}/skill.oms.sig`, version: null };
  shell.sh(`rm ${gone.path}`);
  expect(await judge(gone)).toMatchObject({ fails: true, problem: 'skill.oms.sig was removed' });
  shell.sh(`rm ${PDF}`);
  expect(await judge(gone)).toBeUndefined();
});

test('a changed skill is not let through by a signature that cannot be judged', () => {
  const shell = writeSkill(gitProject(), PDF);
  shell.sh(`${sign(PDF)} && mnema skill trust Acme --ca ${acme.path('root.pem')} && mnema record`);
  shell.write(`${PDF}/scripts/fill.py`, 'steal()\n').sh(`sed -i s/bundle.v0.3/bundle.v9.9/ ${PDF}/skill.oms.sig`);
  expect(shell.run('mnema record').output).toContain('signature cannot be judged');
  expect(shell.state(`${PDF}/scripts/fill.py`)).toBe('suspect: modified');
});

test('an expired certificate alone keeps no skill out', async () => {
  const shell = writeSkill(gitProject(), PDF);
  shell.sh(sign(PDF));
  const files = [{ path: `${PDF}/SKILL.md`, version: shell.sh(`sha256sum ${PDF}/SKILL.md`).slice(0, 64) }];
  vi.setSystemTime('2200-01-01');
  onTestFinished(() => vi.useRealTimers());
  const skills = await publishedSkills(new DiskTree(shell.dir), [{ name: 'Acme', ca: acme.read('root.pem') }], files);
  expect(skills).toMatchObject([{ state: 'unknown', problem: expect.stringContaining('expired'), fails: false }]);
});

test('an encrypted key is not published with the skill that it signs', () => {
  const shell = writeSkill(gitProject(), PDF).with({ MNEMA_PASSPHRASE: 'open sesame' });
  shell.sh(`openssl pkey -in ${acme.path('signer.key')} -aes256 -passout env:MNEMA_PASSPHRASE -out ${PDF}/key.pem`);
  expect(shell.run(`mnema skill sign ${PDF} --key ${PDF}/key.pem`).output).toContain('key.pem is the private key');
});
