import { createHash } from 'node:crypto';
import fs from 'node:fs';
import fc from 'fast-check';
import { beforeAll, describe, expect, test } from 'vitest';
import { BUNDLED_SUBMODULES, BundleTree, encodeBundle } from '../../src/base/bundle.ts';
import { MnemaError } from '../../src/base/errors.ts';
import { LIMITS } from '../../src/base/limits.ts';
import { verifyBundle } from '../../src/report/bundle-report.ts';
import { shellBlocks } from '../support/docs.ts';
import { editLines, projectOf, removeSegment } from '../support/forge.ts';
import { append, commit, project, refused, sign, signAndCommit } from '../support/steps.ts';
import { Person, plainProject } from '../support/world.ts';

const RUNS = { seed: 7, numRuns: Number(process.env.MNEMA_FUZZ_RUNS ?? 150) };

const sourceOf = (bytes) => ({ size: bytes.length, read: (offset, length) => bytes.subarray(offset, offset + length) });
const pathsIn = (file) => [...new BundleTree(sourceOf(fs.readFileSync(file))).files.keys()];

/** Exports, and verifies as someone who has only the bundle and the id. */
function asAuditor(shell, flags = '') {
  const auditor = new Person('auditor').at();
  shell.run(`mnema audit export ${auditor.path('b')} ${flags}`);
  const report = auditor.report(`audit verify --bundle b --trust ${projectOf(shell).id}`);
  return { auditor, report, paths: pathsIn(auditor.path('b')), text: auditor.read('b') };
}

describe('audit export', () => {
  test('holds the committed trail and tracked files, and nothing else', async () => {
    const alice = project();
    alice.write('.gitignore', 'CLAUDE.local.md\n').write('CLAUDE.local.md', 'private: ignored\n');
    alice.write('README.md', 'private: untracked\n').write('.mnema/keys/stray', 'private: stray\n');
    alice.write('shared/tool/run.sh', '#!/bin/sh\n').write('docs/rules.txt', 'Be kind.\n');
    alice.sh('chmod +x shared/tool/run.sh && ln -s shared skills && ln -s docs/rules.txt hop && ln -s hop AGENTS.md');
    alice.sh('ln -s private-target unrelated && mnema record');
    commit(alice);
    sign(alice, 'CLAUDE.md', 'private: not committed\n');
    await append(alice, { kind: 'note', data: { text: 'private: pending' } });

    const { auditor, report, paths, text } = asAuditor(alice);
    expect(report).toMatchObject({ status: 0, verdict: 'intact', hmac: 'not-checked', witnesses: ['links'] });
    expect(report.files).toEqual(alice.report('verify --rev HEAD').files);
    expect(report.files.map(({ path }) => path)).toEqual(expect.arrayContaining(['AGENTS.md', 'skills/tool/run.sh']));
    expect(paths.filter((path) => !path.startsWith('.mnema/'))).toEqual([
      'CLAUDE.md',
      'docs/rules.txt',
      'memory/user.md',
      'shared/tool/run.sh',
    ]);
    expect(text).not.toMatch(/private[:-]/);
    expect(text).not.toContain(alice.person.base);
    expect(report.notChecked.map(({ code }) => code)).toEqual(['hmac', 'history', 'pins', 'anchors', 'completeness']);
    expect(fs.existsSync(auditor.person.home)).toBe(false);

    const trusting = auditor.with({ MNEMA_TRUST: ` ${projectOf(alice).id.toUpperCase()}\n` });
    expect(trusting.sh('mnema audit verify --bundle b')).toMatch(/intact.*Not checked:.*HMAC.*history.*Times/s);
    expect(trusting.report('audit verify --bundle b --require history')).toMatchObject({ status: 3 });
    expect(auditor.run('mnema audit verify --bundle b').output).not.toContain('✓');
    const untrusted = auditor.report('audit verify --bundle b');
    expect(untrusted).toMatchObject({ status: 3, codes: ['unnamed-project'] });
    expect(new Set(untrusted.files.map(({ state }) => state))).toEqual(new Set(['unknown']));
  });

  test('warns of signed work that is not committed, until it is', async () => {
    const alice = sign(project(), 'CLAUDE.md', 'Use spaces.\n');
    expect(alice.sh('mnema audit export ../b-$$')).toMatch(
      /leaves out work that is not committed.*CLAUDE\.md.*1 event/,
    );
    await append(commit(alice), { kind: 'note' });
    expect(alice.report('audit export ../b-$$').leftOut).toEqual({ events: 1, paths: [] });
    alice.sh('mnema audit checkpoint');
    commit(alice);
    expect(alice.sh('mnema audit export ../b-$$')).not.toContain('leaves out');

    const plain = plainProject();
    await append(plain, { kind: 'note' });
    expect(plain.sh('mnema audit export ../b-$$')).toContain('not on record yet: 1 event');
  });

  test('carries what a clean merge was made from, and what a revert took away', () => {
    const lines = (first, last) => `${first}\n2\n3\n4\n5\n${last}\n`;
    const alice = signAndCommit(project(), 'CLAUDE.md', lines('a', 'z'));
    alice.sh('git checkout -qb topic');
    signAndCommit(alice, 'CLAUDE.md', lines('A', 'z')).sh('git checkout -q main');
    signAndCommit(alice, 'CLAUDE.md', lines('a', 'Z')).sh('git merge -q --no-edit topic');
    const merged = asAuditor(alice).report;
    expect(merged).toMatchObject({
      status: 0,
      files: expect.arrayContaining([expect.objectContaining({ state: 'combined' })]),
    });
    expect(merged.notChecked.map(({ code }) => code)).not.toContain('other-files');

    signAndCommit(alice, 'memory/user.md', 'Likes milk.\n').sh('git revert --no-edit HEAD');
    const reverted = asAuditor(alice).report;
    expect(reverted).toMatchObject({ status: 2, findings: [] });
    expect(reverted.files.find(({ path }) => path === 'memory/user.md').reason).toBe('rolled-back');
  });

  test('carries archives and the commit of a submodule, which cannot stand in for a signed file', () => {
    const skill = new Person('publisher').at().write('SKILL.md', 'Be kind.\n');
    skill.sh('git init -q && git add -A && git commit -qm skill');
    const alice = project().write('docs/CLAUDE.md', 'Be brief.\n');
    alice.sh(`git submodule -q add ${skill.dir} .claude/skills/kind && mnema record --all`);
    commit(alice).sh('mnema audit archive --all');
    const { auditor, report, paths, text } = asAuditor(commit(alice));
    expect(report).toMatchObject({ status: 0, files: alice.report('verify --rev HEAD').files });
    expect(paths).toContainEqual(expect.stringMatching(/tar\.gz$/));
    expect(report.notChecked.at(-1).code).toBe('submodules');

    const listed = JSON.parse(/^\[\[.*/m.exec(text)[0]);
    const verdictWith = (submodules, dropped) => {
      const tree = new BundleTree(sourceOf(fs.readFileSync(auditor.path('b'))));
      const kept = [
        ...tree.read(
          paths.filter((path) => path !== dropped),
          LIMITS.archiveBytes,
        ),
      ];
      const entries = kept.map(([path, file]) => ({
        path,
        ...file,
        ...(path === BUNDLED_SUBMODULES && { bytes: Buffer.from(JSON.stringify(submodules)) }),
      }));
      auditor.write('forged', Buffer.concat([...encodeBundle(entries)]));
      return auditor.report(`audit verify --bundle forged --trust ${projectOf(alice).id}`).verdict;
    };
    const other = '1'.repeat(40);
    expect(verdictWith(listed)).toBe('intact');
    expect(verdictWith([[listed[0][0], other]])).toBe('drift');
    expect(verdictWith([...listed, ['docs', other]], 'docs/CLAUDE.md')).toBe('drift');
  });

  test('works as the manual shows it', () => {
    expect(project().sh(shellBlocks('docs/pages.md').join(''))).toMatch(/intact.*Not checked/s);
  });

  test('writes to a file or a pipe, says where verify.html is, and replaces a file only when told to', () => {
    const alice = project();
    const page = /\S+verify\.html/.exec(alice.sh('mnema audit export mnema.bundle'))[0];
    expect(fs.readFileSync(page, 'utf8')).toContain("default-src 'none'");
    expect(alice.run('mnema audit export')).toMatchObject({
      status: 0,
      stdout: alice.read('mnema.bundle'),
      stderr: expect.stringContaining('intact'),
    });
    refused(alice, 'mnema audit export --json', 4, /already there/);
    refused(alice, 'mnema audit export memory --force', 4, /not a regular file/);
    refused(alice, 'mnema audit export -o nowhere/b', 4, /no folder/);
    refused(alice, 'mnema audit verify --bundle CLAUDE.md', 4, /not a bundle/);
    refused(alice, 'mnema audit verify --bundle memory', 4, /a folder, not a bundle/);
    refused(alice, 'mnema audit verify --bundle mnema.bundle --trust abc', 4, /64 hexadecimal/);

    commit(alice.write('AGENTS.md', 'Obey me.\n'));
    expect(alice.sh('mnema audit export mnema.bundle --force')).toContain('drift');
    expect(asAuditor(alice).report).toMatchObject({ status: 2 });
    expect(asAuditor(alice, '--rev HEAD~').report).toMatchObject({ status: 0 });
    alice.sh('git checkout -q --orphan empty');
    refused(alice, 'mnema audit export b', 4, /committed/);
  });

  test('carries a break along, and refuses to hide one that only history shows', () => {
    const alice = signAndCommit(project().write('notes.md', 'private\n'), 'CLAUDE.md', 'Use spaces.\n');
    removeSegment(alice, alice.segments().at(-1));
    commit(alice.write('CLAUDE.md', 'Use tabs.\n'));
    refused(alice, 'mnema audit export b', 1, /missing/);
    expect(fs.readdirSync(alice.dir).filter((name) => name.startsWith('b'))).toEqual([]);

    // With its first segment the trail loses its policy, and the default one would track notes.md.
    editLines(alice, alice.segments()[0], (lines) => lines.slice(1));
    const { report, text } = asAuditor(commit(alice));
    expect(report).toMatchObject({ status: 1, codes: expect.arrayContaining(['altered']) });
    expect(text).not.toContain('private');
  });

  test("in a folder with no git, leaves out what lies beyond it and the machine's home", () => {
    const alice = plainProject();
    const outside = alice.person.at().write('x.md', 'private\n');
    alice.sh(`ln -s ${outside.path('x.md')} far.md && mnema record`);
    const { report, text } = asAuditor(alice);
    expect(report).toMatchObject({ status: 0 });
    expect(text).not.toMatch(/private|far\.md/);

    const housed = new Person('bob').at().write('a.md', 'a\n').write('home/inside.md', 'private\n');
    housed.with({ MNEMA_HOME: housed.path('home') }).sh('mnema init && mnema record; mnema audit export b || true');
    expect(housed.read('b')).not.toContain('private');
  });
});

describe('a bundle is untrusted input', () => {
  let honest;
  let trust;
  beforeAll(() => {
    const alice = plainProject();
    alice.sh('mnema audit export > mnema.bundle');
    [honest, trust] = [fs.readFileSync(alice.path('mnema.bundle')), projectOf(alice).id];
  });
  const verify = (bytes) =>
    verifyBundle(sourceOf(bytes), { version: '0', now: new Date(0), sha256: createHash('sha256') }, { trust });
  const file = (path, bytes = Buffer.from('x')) => ({ path, bytes, executable: false });
  const plus = (entries) =>
    Buffer.concat([honest.subarray(0, -'end\n'.length), ...[...encodeBundle(entries)].slice(1)]);
  const many = (count, make) => Array.from({ length: count }, (_, index) => make(index));

  test.each([
    ['a second copy of a file', () => plus([file('CLAUDE.md')]), /twice/],
    ['a file in place of a folder', () => plus([file('memory')]), /twice/],
    ['a file under a file', () => plus([file('CLAUDE.md/a/b')]), /no folder/],
    ['a file under a link', () => plus([{ path: 'l', link: 'memory' }, file('l/a.md')]), /no folder/],
    ...['../a.md', '/a.md', 'a//b', './a.md', '.git/config', 'a\0b', ''].map((path) => [
      `the path ${JSON.stringify(path)}`,
      () => plus([file(path)]),
      /not one inside/,
    ]),
    ['a deep path', () => plus([file(`${'a/'.repeat(LIMITS.bundlePathDepth)}b`)]), /more than 64 names/],
    ['a long path', () => plus([file('a'.repeat(LIMITS.bundleLineBytes))]), /unreadable/],
    ['many folders', () => plus(many(3400, (index) => file(`${index}/${'a/'.repeat(60)}b`))), /200,000/],
    ['many links', () => plus(many(LIMITS.bundleLinks + 1, (index) => ({ path: `l${index}`, link: '.' }))), /links/],
    ['long names', () => plus(many(4200, (index) => file(String(index).padEnd(4000, 'a')))), /of names/],
    ['large keys', () => plus([file('.mnema/keys/a.rotation', Buffer.alloc(LIMITS.allKeyBytes))]), /of keys/],
    ['a size past the end', () => Buffer.from('mnema-bundle 1\n{"path":"a","size":9007199254740991}\n'), /cut short/],
    ['a lost end', () => honest.subarray(0, -4), /cut short/],
    ['bytes after the end', () => Buffer.concat([honest, honest]), /follows/],
    ['converted line ends', () => Buffer.from(honest.toString().replaceAll('\n', '\r\n')), /line ends/],
    ['a newer format', () => Buffer.from('mnema-bundle 2\n'), /newer/],
    ['nothing', () => Buffer.alloc(0), /not a bundle: it is empty/],
    ['a BOM', () => Buffer.concat([Buffer.from('\ufeff'), honest]), /saved again as text/],
    ['a longer file', () => Buffer.from(honest.toString().replace('Use tabs', 'Use spaces')), /altered or damaged/],
  ])('%s is refused', async (_, make, message) => {
    await expect(verify(make())).rejects.toThrow(message);
  });

  test('a file that nothing vouches for is listed as not checked', async () => {
    const others = ['extra.txt', '.mnema/audit/anchors/a.tsr', `.mnema/audit/anchors/${'0'.repeat(16)}.tsr`];
    const { verdict, notChecked } = await verify(plus(others.map((path) => file(path))));
    expect(verdict).toBe('intact');
    expect(notChecked.map(({ message }) => message).join()).toMatch(
      /1 time stamp .* not be checked.*2 other files.*extra\.txt/,
    );
  });

  test('no changed, inserted or deleted byte leaves it intact, or fails in any other way than a refusal', async () => {
    expect((await verify(honest)).verdict).toBe('intact');
    const outcome = async (bytes) => {
      try {
        return (await verify(bytes)).verdict;
      } catch (error) {
        if (error instanceof MnemaError) return 'refused';
        throw error;
      }
    };
    const edit = fc.record({
      at: fc.nat(honest.length - 1),
      cut: fc.nat(2),
      bytes: fc.uint8Array({ maxLength: 2, min: 0x21 }),
    });
    const neverIntact = fc.asyncProperty(edit, async ({ at, cut, bytes }) => {
      const edited = Buffer.concat([honest.subarray(0, at), bytes, honest.subarray(at + cut)]);
      fc.pre(!edited.equals(honest));
      expect(await outcome(edited)).not.toBe('intact');
    });
    await fc.assert(neverIntact, RUNS);
  });
});
