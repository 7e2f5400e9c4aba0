/** The rules of docs/architecture.md. The order of the folders is read from its table. */
import fs from 'node:fs';
import { dirname, join } from 'node:path';
import { expect, test } from 'vitest';
import { groupBy } from '../../src/base/collections.ts';
import { ROOT } from '../support/world.ts';

const page = fs.readFileSync(join(ROOT, 'docs/architecture.md'), 'utf8');
const order = [...page.matchAll(/^\| `([\w-]+)\/` \|/gm)].map(([, folder]) => folder);
const pure = order.slice(0, order.indexOf('report') + 1);
const frontEnds = order.slice(order.indexOf('library'));
const machinery = ['disk', 'home', 'git', 'anchor'];

const sources = fs
  .readdirSync(join(ROOT, 'src'), { recursive: true })
  .filter((path) => /\.tsx?$/.test(path))
  .map((path) => ({ path, text: fs.readFileSync(join(ROOT, 'src', path), 'utf8') }));
const folderOf = (path) => path.split('/')[0];
const imports = sources.flatMap(({ path, text }) =>
  [...text.matchAll(/(?:from |import\()'(\.[^']+)'/g)].map(([, target]) => ({
    path,
    target: join(dirname(path), target),
  })),
);

test('the table names every folder', () => {
  expect(order.toSorted()).toEqual(fs.readdirSync(join(ROOT, 'src')).sort());
});

test('a folder imports only from those above it', () => {
  const rank = (path) => order.indexOf(folderOf(path));
  expect(imports.filter(({ path, target }) => rank(target) > rank(path))).toEqual([]);
});

test('the verifier uses no module of Node, no clock and no environment', () => {
  const impure = sources.filter(
    ({ path, text }) =>
      pure.includes(folderOf(path)) &&
      !['crypto/node.ts', 'base/gunzip-node.ts'].includes(path) &&
      /'node:|\bprocess\.|Date\.now\(|new Date\(\)/.test(text),
  );
  expect(impure.map(({ path }) => path)).toEqual([]);
});

test('front ends do not reach into the disk, the home, git or a provider', () => {
  const reaches = ({ path, target }) => frontEnds.includes(folderOf(path)) && machinery.includes(folderOf(target));
  expect(imports.filter(reaches)).toEqual([]);
});

test('no folder has more than 25 files', () => {
  const crowded = [...groupBy(sources, ({ path }) => dirname(path))].filter(([, files]) => files.length > 25);
  expect(crowded.map(([folder]) => folder)).toEqual([]);
});

test('no two exported types share a name', () => {
  const types = sources.flatMap(({ path, text }) =>
    [...text.matchAll(/^export (?:interface|type|class) (\w+)/gm)].map(([, name]) => ({ name, path })),
  );
  // The Anthropic adapter's options are a public name, in an entry of their own.
  const own = types.filter(({ name, path }) => name !== 'WrapOptions' || path !== 'adapters/anthropic.ts');
  expect([...groupBy(own, ({ name }) => name).values()].filter((same) => same.length > 1)).toEqual([]);
});
