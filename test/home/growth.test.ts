import fs from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { random, sha256 } from '../../src/crypto/node.ts';
import { KeyedCache } from '../../src/home/cache/keyed-cache.ts';
import { applyDelta, makeDelta } from '../../src/home/delta.ts';
import { ContentStore } from '../../src/home/file-contents.ts';
import { projectHome } from '../../src/home/home.ts';
import { BranchPins } from '../../src/home/pins.ts';
import { contentDigest } from '../../src/memory/version.ts';
import { projectOf } from '../support/forge.ts';
import { project, sign } from '../support/steps.ts';
import { plainProject, scratch } from '../support/world.ts';

const filesIn = (folder) =>
  fs
    .readdirSync(folder, { recursive: true })
    .map((name) => join(folder, name))
    .filter((path) => fs.statSync(path).isFile());
const sizeOf = (folder) => filesIn(folder).reduce((sum, path) => sum + fs.statSync(path).size, 0);
const noise = (lines) => Array.from({ length: lines }, () => `${Buffer.from(random(24)).toString('hex')}\n`);

test('fifty edits of a large file take little room, and forgetting some leaves the others whole', () => {
  const store = new ContentStore(scratch());
  const lines = noise(4200);
  const secret = lines[0];
  const versions = new Map();
  for (let edit = 0; edit < 50; edit++) {
    lines[(edit * 997 + 4200 - 2 * 997) % 4200] = `Edit ${edit}\n`;
    const bytes = Buffer.from(lines.join(''));
    versions.set(sha256(bytes), bytes);
    store.add(sha256(bytes), bytes, 'MEMORY.md');
  }
  const expectAll = () => {
    expect([...store.list().keys()].sort()).toEqual([...versions.keys()].sort());
    for (const [digest, bytes] of versions) expect(bytes.equals(store.read('MEMORY.md', digest))).toBe(true);
    expect(sizeOf(store.folder)).toBeLessThan(300_000);
  };
  expectAll();

  const going = [...versions].filter(([, bytes]) => bytes.includes(secret)).map(([digest]) => digest);
  expect(going).toHaveLength(2);
  const times = [...store.list()].filter(([digest]) => !going.includes(digest));
  store.remove(going);
  for (const digest of going) versions.delete(digest);
  expectAll();
  expect(filesIn(store.folder).filter((path) => fs.readFileSync(path).includes(secret))).toEqual([]);
  for (const [digest, at] of times) expect(Date.parse(store.list().get(digest))).toBeCloseTo(Date.parse(at), -1);
});

test('a delta gives the version back, whatever was added, cut or moved', () => {
  const blocks = noise(12).map((line, index) => Buffer.from(line.repeat(1 + index ** 2)));
  const text = fc.array(fc.oneof(fc.constantFrom(...blocks), fc.uint8Array())).map((parts) => Buffer.concat(parts));
  const givesBack = (source, target) => applyDelta(source, makeDelta(source, target)).equals(target);
  fc.assert(fc.property(text, text, givesBack), { seed: 17, numRuns: 300 });
});

test('a delta outlives a change of line ends in its base, and a torn one is written again', () => {
  const store = new ContentStore(scratch());
  const text = noise(200).join('');
  const [first, second] = [text, `${text}more\n`].map((it) => Buffer.from(it));
  store.add(sha256(first), first, 'a.md');
  store.add(sha256(second), second, 'a.md');
  const windows = Buffer.from(text.replaceAll('\n', '\r\n'));
  store.keep(contentDigest('a.md', windows), windows);
  expect(second.equals(store.read('a.md', sha256(second)))).toBe(true);
  fs.truncateSync(
    filesIn(store.folder).find((path) => path.endsWith('.delta')),
    70,
  );
  expect(store.read('a.md', sha256(second))).toBeUndefined();
  store.add(sha256(second), second, 'a.md');
  expect(second.equals(store.read('a.md', sha256(second)))).toBe(true);
});

test('branches share one list of pins, and a list that was replaced is refused', () => {
  const folder = scratch();
  const pins = new BranchPins(folder);
  const many = Array.from({ length: 500 }, (_, index) => `${index + 1}-${sha256(`${index}`)}`);
  const main = { tip: 'a', pushed: many.slice(0, 400), unpushed: many.slice(400) };
  pins.save('main', main);
  const one = sizeOf(folder);
  fs.appendFileSync(join(folder, 'pins'), '\n501-torn');
  const side = { tip: 'b', pushed: many.slice(0, 300), unpushed: [`301-${sha256('side')}`] };
  pins.save('side', side);
  expect([pins.read('main'), pins.read('side')]).toEqual([main, side]);
  expect(sizeOf(folder) - one).toBeLessThan(400);
  fs.rmSync(join(folder, 'pins'));
  pins.save('other', { tip: 'c', pushed: many.toReversed(), unpushed: [] });
  expect(() => pins.read('main')).toThrow(/pins is damaged/);
});

test("a deleted branch's pins go, and the default branch's stay", () => {
  const alice = project();
  alice.sh(
    'mnema verify && git switch -qc one && mnema verify && git switch -qc two && git branch -qD one main && mnema verify',
  );
  const stored = filesIn(alice.person.home).filter((path) => path.includes('/branches/'));
  expect(stored.map((path) => JSON.parse(fs.readFileSync(path)).branch).sort()).toEqual([
    'refs/heads/main',
    'refs/heads/two',
  ]);
});

test('the keyed cache misses a torn line, and sheds what is not in use', () => {
  const path = join(scratch(), 'cache');
  const first = new KeyedCache(path);
  for (let index = 0; index < 5000; index++) first.set(`key ${index}`, 'x'.repeat(100));
  first.save();
  fs.truncateSync(path, fs.statSync(path).size - 50);
  const adding = new KeyedCache(path);
  adding.set('later', 'value');
  adding.save();
  const reading = new KeyedCache(path);
  expect(['key 4998', 'key 4999', 'later'].map((key) => reading.get(key))).toEqual([
    'x'.repeat(100),
    undefined,
    'value',
  ]);
  reading.save();
  expect(fs.statSync(path).size).toBeLessThan(200);
  expect(new KeyedCache(path).get('later')).toBe('value');
});

test('doctor says when the home is large, until what it names is run', () => {
  const alice = plainProject();
  const text = noise(2000).join('');
  for (const edit of ['one', 'two']) sign(alice, 'memory/user.md', text + edit);
  const content = join(projectHome(alice.person.home, projectOf(alice).id), 'content');
  expect(sizeOf(content)).toBeLessThan(1.2 * text.length);
  const advice = () => alice.report('doctor').advice.filter(({ code }) => code === 'large-home');
  expect(advice()).toEqual([]);
  const large = join(content, 'ff', 'f'.repeat(64));
  fs.mkdirSync(join(content, 'ff'), { recursive: true });
  fs.writeFileSync(large, '');
  fs.truncateSync(large, 150_000_000);
  expect(advice()).toMatchObject([{ message: expect.stringContaining('free 150 MB of file versions') }]);
  alice.sh('mnema forget --all');
  expect(advice()).toEqual([]);
});
