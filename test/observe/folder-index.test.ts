import fs from 'node:fs';
import { dirname, join } from 'node:path';
import fc from 'fast-check';
import { expect, test, vi } from 'vitest';
import { systemCode } from '../../src/base/errors.ts';
import { DiskTree } from '../../src/disk/disk-tree.ts';
import { parsePolicy } from '../../src/memory/policy.ts';
import { listTracked } from '../../src/memory/scan.ts';
import { FolderIndex } from '../../src/observe/folder-index.ts';
import { scratch } from '../support/world.ts';

const runs = (usual) => ({ seed: 5, numRuns: Number(process.env.MNEMA_FUZZ_RUNS ?? usual) });

test('the folder index finds what a plain walk finds, whatever happens to the folders', () => {
  const policy = parsePolicy('**/x.md\nc/\n!b/b/');
  const path = fc.array(fc.constantFrom('a', 'b', 'c'), { minLength: 1, maxLength: 3 }).map((names) => names.join('/'));
  const changes = {
    tracked: (at) => fs.writeFileSync(join(at, 'x.md'), ''),
    other: (at) => fs.writeFileSync(join(at, 'y.txt'), ''),
    remove: (at) => fs.rmSync(at, { recursive: true }),
    rename: (at, to) => fs.renameSync(at, to),
    link: (at, to) => fs.symlinkSync(at, to),
  };
  const change = fc.tuple(fc.constantFrom(...Object.values(changes)), path, path);
  const tick = () => Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 11);
  // With the clock set ahead no folder is too fresh to be remembered; the pause stands in for that rule.
  vi.setSystemTime(Date.now() + 3_600_000);
  fc.assert(
    fc.property(fc.array(fc.array(change, { maxLength: 4 }), { minLength: 6, maxLength: 6 }), (rounds) => {
      const [root, state] = [scratch(), scratch()];
      for (const round of rounds) {
        for (const [apply, at, to] of round) {
          try {
            for (const folder of [at, dirname(to)]) fs.mkdirSync(join(root, folder), { recursive: true });
            apply(join(root, at), join(root, to));
          } catch (error) {
            if (!systemCode(error)) throw error;
          }
        }
        const index = new FolderIndex(
          new DiskTree(root),
          root,
          state,
          'key',
          (file) => policy.classOf(file) !== undefined,
        );
        const paths = (tree) =>
          listTracked(tree, policy)
            .map((file) => file.path)
            .sort();
        expect(paths(index)).toEqual(paths(new DiskTree(root)));
        index.save();
        tick();
      }
    }),
    // Each run pauses six times.
    { seed: 5, numRuns: Math.ceil(runs(500).numRuns / 20) },
  );
  vi.useRealTimers();
});
