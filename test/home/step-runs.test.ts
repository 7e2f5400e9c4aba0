import fs from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { sha256 } from '../../src/crypto/node.ts';
import { unbrokenRuns } from '../../src/home/cache/step-runs.ts';
import { projectHome } from '../../src/home/home.ts';
import { judgeVersion } from '../../src/memory/judge-version.ts';
import { buildLedger } from '../../src/verify/build-ledger.ts';
import { projectOf } from '../support/forge.ts';
import { append, refused } from '../support/steps.ts';
import { gitProject } from '../support/world.ts';

const VERSIONS = [null, 'a', 'b', 'c', 'd'];
const version = fc.constantFrom(...VERSIONS);
/** Most writes go on from the one before; the rest name another version as their start. */
const writes = fc.array(fc.tuple(fc.constantFrom('x', 'x', 'y'), fc.option(fc.tuple(version), { freq: 2 }), version), {
  maxLength: 6,
});
const segments = fc.array(
  fc.record({ writes, signs: fc.option(version, { freq: 2, nil: undefined }), side: fc.nat(2) }),
  {
    maxLength: 5,
  },
);

test('a file is judged the same by runs of steps as by each step', () => {
  const agrees = (drawn) => {
    const last = { x: null, y: null };
    const sealed = drawn.map(({ writes, signs }, index) => {
      const steps = writes.map(([path, from, after]) => {
        const step = [path, from ? from[0] : last[path], after];
        last[path] = after;
        return step;
      });
      const signature = { path: 'x', digest: signs, id: index, replaces: [...Array(index).keys()] };
      return { root: String(index), steps, signs: signs === undefined || index % 2 ? [] : [signature] };
    });
    // Side 0 is the trunk, and the other two do not see each other.
    const sides = (...roots) => roots.reduce((product, root) => product * drawn[root].side, 1);
    const graph = { reaches: (later, earlier) => later >= earlier && sides(later, earlier) !== 2 };
    const verdicts = (arrange) => {
      const attested = sealed.map(({ root, signs, steps }) => ({
        root,
        certificate: { role: 'member' },
        contents: { signs, ...arrange(steps) },
      }));
      const history = buildLedger({ attested, graph, waiting: new Set() }).history('x', 'normal');
      return VERSIONS.map((found) => judgeVersion(history, found, graph.reaches));
    };
    const folded = (steps) => ({ steps: unbrokenRuns(steps).map(({ whole }) => whole), stepsInFull: () => steps });
    expect(verdicts(folded)).toEqual(verdicts((steps) => ({ steps })));
  };
  fc.assert(fc.property(segments, agrees), { seed: 1, numRuns: Number(process.env.MNEMA_FUZZ_RUNS ?? 6000) });
});

test('a long run of writes is committed, a step back into it is seen, and a damaged cache says nothing', async () => {
  const alice = gitProject();
  const text = (index) => (index === 0 ? 'Likes tea.\n' : `Version ${index}.\n`);
  const write = (_, index) => ({
    kind: 'write',
    data: { path: 'memory/user.md', before: sha256(text(index)), after: sha256(text(index + 1)) },
  });
  await append(alice, ...Array.from({ length: 100 }, write));
  alice.write('memory/user.md', text(100)).sh('git commit -qam writes');
  expect(alice.state('memory/user.md')).toBe('unreviewed');
  refused(alice.write('memory/user.md', text(50)), 'git commit -qam back', 1, /\[suspect: rolled-back\]/);

  const cache = join(projectHome(alice.person.home, projectOf(alice).id), 'cache');
  const folder = join(
    cache,
    fs.readdirSync(cache).find((name) => name.startsWith('steps')),
  );
  fs.truncateSync(join(folder, fs.readdirSync(folder)[0]), 100);
  refused(alice, 'mnema verify', 4, /was damaged, and has been dropped/);
  expect(alice.state('memory/user.md')).toBe('suspect: rolled-back');
});
