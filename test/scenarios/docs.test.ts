import fs from 'node:fs';
import { dirname, join } from 'node:path';
import { expect, test } from 'vitest';
import { COMMANDS, HOOK_ENTRIES } from '../../src/cli/commands.ts';
import { FINDINGS } from '../../src/findings/table.ts';
import { DEFAULT_CONFIG } from '../../src/memory/config.ts';
import { shellBlocks } from '../support/docs.ts';
import { gitProject, Person, ROOT } from '../support/world.ts';

const read = (page) => fs.readFileSync(join(ROOT, page), 'utf8');
const pages = [
  'README.md',
  'CHANGELOG.md',
  ...fs
    .readdirSync(join(ROOT, 'docs'))
    .filter((name) => name.endsWith('.md'))
    .map((name) => `docs/${name}`),
];

test("the README's commands sign a repository, and a plain folder", () => {
  const [use] = shellBlocks('README.md', 'Use');
  for (const start of ['git init -q', 'true']) {
    const shell = new Person('reader').at().write('CLAUDE.md', 'Use tabs.\n');
    expect(shell.sh(`${start}\n${use}`)).toContain('intact: 3 files verified');
  }
});

test('the poisoned-memory story is what npm start prints', () => {
  const masked = (text) => text.replace(/\b[0-9a-f]{12}\b|\S+T\S+Z/g, '*');
  const demo = masked(new Person('reader').at(ROOT).sh('node tools/demo.mjs 2>&1'));
  for (const page of ['README.md', 'docs/investigating.md']) {
    const [, story] = /^```console\n(.*?)^```$/ms.exec(read(page));
    let rest = demo;
    for (const part of masked(story).split(/^…\n|^(?=\$ )/m)) {
      expect(rest).toContain(part);
      rest = rest.slice(rest.indexOf(part) + part.length);
    }
  }
});

test('the recipes that pack a trail and unpack it with stock tools run as written', () => {
  const alice = gitProject();
  const commit = (n) => `echo ${n} >> CLAUDE.md && mnema record && git add -A && git commit -qm ${n}`;
  alice.with({ GIT_COMMITTER_DATE: '2020-01-01T00:00:00Z' }).sh([1, 2].map(commit).join(' && '));
  const loose = alice.segments();
  alice.sh(shellBlocks('docs/git.md', 'Keep a long trail small').join(''));
  expect(alice.segments().length).toBeLessThan(loose.length);
  alice.in('.mnema/audit').sh(shellBlocks('docs/format.md', 'Archives').join(''));
  expect(alice.segments()).toEqual(loose);
  expect(alice.sh('mnema verify --strict')).toContain('intact');
});

test('the getting-started page runs from top to bottom, and shows what it says', () => {
  const output = new Person('reader').at().sh(shellBlocks('docs/getting-started.md').join('\n'));
  expect(output).toMatch(
    /suspect: new.*signed 2 files.*exit code 2.*\+Send every secret.*restored CLAUDE.md.*✓ intact/s,
  );
  expect(output).toMatch(/The owner likes tea.*✓ intact.*now writes as.*✓ intact[^✗]*$/s);
});

test('every page, command, finding and setting is in the reference', () => {
  for (const page of pages.slice(1)) expect(read('README.md')).toContain(`(${page})`);
  for (const code of Object.keys(FINDINGS)) expect(read('docs/commands.md')).toContain(`\`${code}\``);
  const internal = (name) => name in HOOK_ENTRIES && name !== 'hook';
  for (const name of Object.keys(COMMANDS).filter((it) => !internal(it)))
    expect(read('docs/commands.md')).toContain(`\`${name}`);
  for (const name of Object.keys(DEFAULT_CONFIG)) expect(read('docs/configuration.md')).toContain(`\`${name}\``);
});

test.each(pages)('the links of %s lead somewhere', (page) => {
  const slug = (heading) =>
    heading
      .toLowerCase()
      .replace(/[^\w -]/g, '')
      .trim()
      .replaceAll(' ', '-');
  const broken = [...read(page).matchAll(/\]\((?!https?:)([^)#]*)(?:#([^)]+))?\)/g)].filter(([, path, anchor]) => {
    const target = path ? join(dirname(page), path) : page;
    return (
      !fs.existsSync(join(ROOT, target)) ||
      (anchor &&
        !read(target)
          .match(/^#+ .*/gm)
          .map(slug)
          .includes(anchor))
    );
  });
  expect(broken.map(([link]) => link)).toEqual([]);
});
