import { describe, expect, test } from 'vitest';
import { DEFAULT_CONFIG, parseConfig } from '../../src/memory/config.ts';
import { literalPattern } from '../../src/memory/patterns.ts';
import { parsePolicy } from '../../src/memory/policy.ts';
import { AGENT_FILES, starterPolicy } from '../../src/memory/starter-policy.ts';
import { drifted, refused } from '../support/steps.ts';
import { Person, plainProject } from '../support/world.ts';

const foldersAbove = (path) => [...path.matchAll(/\//g)].map(({ index }) => path.slice(0, index));

test.each([
  ['', ['a.md', 'x/y/.B.MD'], ['a.txt', 'a.mdx', '.mnema/notes.md']],
  ['!drafts', ['a.md', 'x/drafts/a.md'], ['drafts/a.md', 'Drafts/x/a.md']],
  ['SOUL.md', ['soul.MD'], ['x/SOUL.md', 'SOULxmd', 'SOUL.md.bak']],
  ['**/AGENTS.md', ['AGENTS.md', '.x/y/agents.md', 'a\nb/AGENTS.md'], ['MY-AGENTS.md']],
  ['skills/', ['skills/a', 'Skills/.x/y', 'skills/a\nb'], ['skills2/a', 'x/skills/a']],
  ['./skills/**\n/rules', ['skills/a/b', 'rules/a'], ['x/rules/a']],
  ['docs/*.md', ['docs/a.md', 'DOCS/.md', 'docs/a\nb.md'], ['docs/x/a.md', 'a.md']],
  ['a/**/*.test.*', ['a/b.test.ts', 'a/x/y/b.test.js'], ['b/b.test.ts']],
  ['{a,b/c}/n?te[0-9].md', ['a/note1.md', 'b/c/nate2.md'], ['c/note1.md', 'a/note.md']],
  ['**/.rules-*\nnotes*', ['a/.rules-', '.Rules-x/y', 'notes2/a'], ['.rules', 'a/notes']],
  ['n[!0-9].md', ['na.md'], ['n1.md']],
  ['notes (old)/*.md\na+b|c$.md', ['notes (old)/a.md', 'a+b|c$.md'], ['notes old/a.md', 'aab', 'c']],
  ['cafe\u0301/*\nÄ.md', ['caf\u00e9/a', 'CAF\u00c9/a', 'ä.md'], ['cafe/a']],
  ['c#/ # a comment\n\\#x\n\\!y\n\\[z\\]', ['c#/a', '#x', '!y', '[z]'], ['z', 'a comment']],
  ['**\n!.mnema\n!**/tmp', ['a', 'x/.y', '.mnema/policy', '.mnema/config.json'], ['x/tmp/a', '.mnema/keys/a.pub']],
])('the policy %j', (text, tracked, untracked) => {
  const policy = parsePolicy(text);
  expect([...tracked, ...untracked].filter((path) => policy.classOf(path))).toEqual(tracked);
  const entered = tracked.flatMap(foldersAbove).filter((folder) => folder !== '.mnema');
  expect(entered.filter((folder) => policy.skips(folder))).toEqual([]);
});

test('critical wins over normal, and the starter leaves ordinary files and folders alone', () => {
  const policy = parsePolicy(starterPolicy(AGENT_FILES));
  const paths = ['memory/a.md', 'memory/CLAUDE.md', 'skills/build/x', 'README.md', '.github/workflows/ci.yml'];
  expect(paths.map(policy.classOf)).toEqual(['normal', 'critical', 'critical', undefined, undefined]);
  expect(['docs', 'src'].map(parsePolicy('docs/*.md').skips)).toEqual([false, true]);
});

test.each(['a*b', '[x]', '{a,b}', '#a', '!a', ' a', 'a #b', 'a\\b', '(a|b)', 'a?', '@(a)', 'a.b-c'])(
  'the folder %j can be excluded by its name, and nothing else with it',
  (name) => {
    const policy = parsePolicy(`!${literalPattern(name)}/`);
    expect([name, 'a', 'ab', 'x'].filter((folder) => !policy.classOf(`${folder}/n.md`))).toEqual([name]);
  },
);

test.each([
  ['[urgent]', /\[urgent\] is not a class/],
  ['skills\\review', /backslash/],
  ['../memory', /nothing inside this folder/],
  ['!', /nothing inside this folder/],
  ['notes/[a.md', /not closed/],
  ['{a,b.md', /not closed/],
  ['{a,{b,c}}', /not closed/],
  ['x[z-a]', /holds what it cannot/],
  ['a'.repeat(513), /longer than 512/],
  ['*a*a*a*', /too many wildcards/],
])('a policy is refused, by line, for %j', (line, words) => {
  expect(() => parsePolicy(`# first\n${line}\n`)).toThrow(words);
  expect(() => parsePolicy(`# first\n${line}\n`)).toThrow('line 2');
});

test('a policy has at most 2,000 patterns', () => {
  const patterns = (count) => Array.from({ length: count }, (_, n) => `**/${n}/*.md`).join('\n');
  expect(parsePolicy(patterns(2000)).classOf('a/1999/b.md')).toBe('critical');
  expect(() => parsePolicy(patterns(2001))).toThrow(/line 2001: more than 2000/);
});

test.each([
  ['{"sealEveryEvents":0}', /sealEveryEvents must be a whole number from 1/],
  ['{"sealEveryMinutes":"60"}', /sealEveryMinutes must be a whole number/],
  ['{"capture":"all"}', /capture must be/],
  ['{"sealEveryEvent":1}', /there is no setting "sealEveryEvent"/],
  ['{"capture":"off",}', /not a JSON object/],
  ['[]', /not a JSON object/],
])('the config %s is refused', (text, words) => {
  expect(() => parseConfig(text, 'refuse')).toThrow(words);
});

test('a signed config of a later release is read as far as it is known', () => {
  expect(parseConfig('{"later":true}')).toEqual(DEFAULT_CONFIG);
});

describe.each([
  ['a BOM', (text) => `\ufeff${text}`],
  ['CRLF', (text) => text.replaceAll('\n', '\r\n')],
  ['lone CRs', (text) => text.replaceAll('\n', '\r')],
  ['blank lines', (text) => `\n${text.replaceAll('\n', '\n\n')}`],
  ['stray spaces', (text) => text.replace(/^.*$/gm, ' \t$& ')],
  ['no last line feed', (text) => text.trimEnd()],
])('saved with %s', (_, save) => {
  test('the policy and the config mean the same', () => {
    const alice = new Person('alice').at().write('a.txt', '').write('notes/b.md', '').write('notes/old/c.md', '');
    alice.write('.mnema/policy', save('a.txt\n# notes\n[Normal]\nnotes/\n!notes/old\n'));
    alice.write('.mnema/config.json', save('{\n"capture": "off"\n}\n')).sh('mnema init && mnema record');
    const { status, files } = alice.report();
    expect([status, ...files.slice(2).map((file) => `${file.class} ${file.path}`)]).toEqual([
      0,
      'critical a.txt',
      'normal notes/b.md',
    ]);
    expect(alice.sh(`ls ${alice.person.home}/projects/*`)).not.toContain('content');
  });
});

test('settings that cannot be put in force are not signed', () => {
  const alice = plainProject().write('.mnema/policy', Buffer.from('\ufeff*.md\n', 'utf16le'));
  refused(alice, 'mnema record', 4, /Save it as UTF-8/);
  refused(alice.write('.mnema/policy', '[a.md'), 'mnema record', 4, /policy, line 1/);
  drifted(alice, { '.mnema/policy': 'modified' });
});

test('what git ignores is tracked like any other file', () => {
  const alice = new Person('alice').at().write('.gitignore', 'cache/\nmemory/\n.claude/\n');
  for (const path of ['cache/CLAUDE.md', 'memory/a.md', '.claude/rules/a.md']) alice.write(path, '');
  alice.sh('git init -q && mnema init --no-hooks');
  drifted(alice, { '.claude/rules/a.md': 'new', 'cache/CLAUDE.md': 'new', 'memory/a.md': 'new' });
});
