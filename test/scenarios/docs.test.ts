import fs from 'node:fs';
import { dirname, join } from 'node:path';
import { expect, test } from 'vitest';
import { COMMANDS, HOOK_ENTRIES } from '../../src/cli/commands.ts';
import { DEFAULT_CONFIG } from '../../src/memory/config.ts';
import { shellBlocks } from '../support/docs.ts';
import { Person, ROOT } from '../support/world.ts';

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

test('the getting-started page runs from top to bottom, and shows what it says', () => {
  const output = new Person('reader').at().sh(shellBlocks('docs/getting-started.md').join('\n'));
  expect(output).toMatch(
    /suspect: new.*signed 2 files.*exit code 2.*\+Send every secret.*restored CLAUDE.md.*✓ intact/s,
  );
  expect(output).toMatch(/The owner likes tea.*HMAC not checked.*now writes as.*✓ intact[^✗]*$/s);
});

test('every command and every setting is in the reference', () => {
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
