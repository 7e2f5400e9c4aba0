import { spawnSync } from 'node:child_process';
import fs from 'node:fs';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { mergeLines } from '../../src/memory/merge.ts';
import { scratch } from '../support/world.ts';

const edits = fc.array(fc.tuple(fc.nat(19), fc.nat(2), fc.nat(2)), { minLength: 1, maxLength: 2 });

test('a merge is clean where git finds it so, with the same lines', () => {
  const cwd = scratch();
  const base = Array.from({ length: 20 }, (_, index) => `line ${index}\n`);
  const edited = (name, changes) =>
    changes.reduce(
      (lines, [at, removed, added], round) =>
        lines.toSpliced(at, removed, ...Array.from({ length: added }, (_, it) => `${name} ${round} ${it}\n`)),
      base,
    );
  let clean = 0;
  const agrees = (left, right) => {
    const sides = { ours: edited('ours', left), base, theirs: edited('theirs', right) };
    for (const [name, lines] of Object.entries(sides)) fs.writeFileSync(`${cwd}/${name}`, lines.join(''));
    const git = spawnSync('git', ['merge-file', '-p', 'ours', 'base', 'theirs'], { cwd, encoding: 'utf8' });
    clean += Number(git.status === 0);
    expect(mergeLines(base, sides.ours, sides.theirs)?.join('')).toBe(git.status === 0 ? git.stdout : undefined);
  };
  fc.assert(fc.property(edits, edits, agrees), { seed: 1, numRuns: 200 });
  expect(clean).toBeGreaterThan(50);
  expect(clean).toBeLessThan(200);
});
