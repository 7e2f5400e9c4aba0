import fc from 'fast-check';
import { expect, test } from 'vitest';
import { FileList } from '../../src/git/file-list.ts';
import { GitTree } from '../../src/git/git-tree.ts';
import { scannableFiles } from '../../src/git-hooks/scannable-files.ts';
import { parsePolicy } from '../../src/memory/policy.ts';
import { listTracked } from '../../src/memory/scan.ts';

const NAMES = ['a', 'b', 'skills', 'x.md', 'e\u0301', 'a\tsub', '.mnema'];
const paths = (names) => fc.array(fc.constantFrom(...names), { minLength: 1, maxLength: 3 }).map((it) => it.join('/'));
const entries = fc.array(fc.tuple(paths(NAMES), fc.option(paths([...NAMES, '..', '..', '.']), { freq: 2 })), {
  maxLength: 25,
  size: 'max',
});

test('the part of a listing within reach has the tracked files that the whole has', () => {
  const policy = parsePolicy('skills/\n**/x.md\n\u00e9/a\n!b/b');
  const repository = { prefix: 'sub/' };
  const agrees = (drawn) => {
    // As in git, no path is both a file and a folder.
    const targets = new Map(drawn.filter(([path]) => !drawn.some(([other]) => other.startsWith(`${path}/`))));
    const records = [...targets.keys()]
      .sort()
      .map((path) => `${targets.get(path) ? '120000' : '100644'} blob ${'1'.repeat(40)}\tsub/${path}\0`);
    const list = new FileList(repository, records.join(''));
    const asTree = (files) => Object.assign(new GitTree(repository, files), { targetOf: (it) => targets.get(it) });
    const tracked = (tree) => listTracked(tree, policy).sort((a, b) => a.path.localeCompare(b.path));

    const whole = list.where(() => true);
    expect([...whole.keys()]).toEqual([...targets.keys()].sort());
    expect([...list.under('.mnema').keys()]).toEqual([...whole.keys()].filter((path) => path.startsWith('.mnema')));
    expect(tracked(scannableFiles(list, policy.classOf, asTree))).toEqual(tracked(asTree(whole)));
  };
  fc.assert(fc.property(entries, agrees), { seed: 1, numRuns: Number(process.env.MNEMA_FUZZ_RUNS ?? 1000) });
});
