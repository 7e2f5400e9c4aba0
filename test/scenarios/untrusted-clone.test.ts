/** Whoever made a clone may hold its keys too. Each case ends in a finding, within a memory cap, and writes nothing outside. */
import { spawnSync } from 'node:child_process';
import fs from 'node:fs';
import { beforeAll, beforeEach, expect, test } from 'vitest';
import { attestationPath, segmentPath } from '../../src/base/layout.ts';
import { attested, forgeSegment, signEvent, stolenKeys } from '../support/forge.ts';
import { project, refused, snapshot, stranger } from '../support/steps.ts';
import { BIN, scratch } from '../support/world.ts';

const MiB = 2 ** 20;
let alice;
let name;
let outside;
let reset;
beforeAll(() => {
  alice = project();
  name = alice.segments().at(-1);
  outside = scratch('outside');
  reset = snapshot(alice.dir, alice.person.home, outside);
});
beforeEach(() => reset());

/** Newer versions of Node set 512 MB aside for compiled code as they start, which the kernel counts though it is not used. */
const RESERVED =
  spawnSync('sh', ['-c', 'ulimit -d 524288; exec "$0" -e 0', process.execPath]).status === 0 ? 0 : 524288;

/** The kernel ends a run that takes more than 512 MB of data, or that spins for half a minute. */
const capped = (args) => `ulimit -d ${RESERVED + 524288}; ulimit -t 30; exec ${BIN} ${args}`;

/** A stranger's verification gives this status and these words; a member's writes and repairs stay inside. */
function survives(status, words, flags = '') {
  const listing = () => alice.sh(`find ${outside} -printf '%p %s %T@\\n'`);
  const before = listing();
  refused(stranger(alice), capped(`verify --strict ${flags}`), status, words);
  for (const command of ['record', 'doctor --fix']) {
    const run = alice.run(capped(command));
    expect(run.output).not.toMatch(/fault in mnema|heap|FATAL/);
    expect([0, 1, 2, 3, 4]).toContain(run.status);
  }
  expect(listing()).toBe(before);
}

const sparse = (path, size) => fs.truncateSync(alice.write(path, '').path(path), size);

test.each([
  ['a segment', () => segmentPath(name), 1, /larger than/],
  ['an attestation', () => attestationPath(name), 1, /larger than/],
  ['a rotation', () => '.mnema/keys/0.rotation', 1, /larger than/],
  ['the project key', () => '.mnema/keys/project.pub', 1, /not a project key/],
  ['the policy', () => '.mnema/policy', 3, /larger than 64 MiB/],
  ['a tracked file', () => 'CLAUDE.md', 3, /larger than 64 MiB/],
])('%s of 2 GB', (_, path, status, words) => {
  sparse(path(), 2048 * MiB);
  survives(status, words);
});

test.each(['rotation', 'cert'])('a thousand .%s files of 16 MB', (ending) => {
  for (let n = 0; n < 1000; n++) sparse(`.mnema/keys/${n}.${ending}`, 16 * MiB);
  survives(1, /larger than/);
});

test.runIf(process.env.MNEMA_EXHAUSTIVE)('a commit with more broken segments than a call can take arguments', () => {
  const entries = `seq -f "100644 $(git rev-parse HEAD:CLAUDE.md) 0\t.mnema/audit/%g-a.jsonl" 100000 230000`;
  alice.sh(`${entries} | git update-index --index-info && git commit -qm many && git read-tree HEAD^`);
  const { status, stdout } = stranger(alice).run(capped('verify --rev HEAD'));
  expect([status, stdout.slice(-400)]).toEqual([1, expect.stringContaining('broken: 130,001 findings')]);
});

const inData = (json) => (lines) => lines.with(0, lines[0].replace('"data":{}', `"data":{"x":${json}}`));

test.each([
  ['nests a million levels', `${'['.repeat(1e6)}${']'.repeat(1e6)}`],
  ['holds five million objects', `[${'{},'.repeat(5e6)}{}]`],
])('an attested event that %s', async (_, json) => {
  await forgeSegment(alice, stolenKeys(alice), [{ kind: 'note' }], { edit: inData(json) });
  survives(1, /line 1 is not a well-formed event/);
});

test('a cycle of parents, as near as hashes allow: each names the other by the start of its root', async () => {
  const keys = stolenKeys(alice);
  const [a, b] = ['a', 'b'].map((digit) => ({ to: 9, root: digit.repeat(64) }));
  await forgeSegment(alice, keys, [{ kind: 'note' }], { parents: [a], body: b });
  await forgeSegment(alice, keys, [{ kind: 'note' }], { parents: [b], body: a });
  await forgeSegment(alice, keys, [{ kind: 'note' }], { parents: [a, attested(alice, name)] });
  survives(1, /not the ones that were signed/);
});

test.each(['../outside.md', '/outside.md', 'memory/../../outside.md', '.git/hooks/CLAUDE.md', '.GIT/CLAUDE.md'])(
  'a recorded path of %s',
  async (path) => {
    const write = { kind: 'write', data: { path, before: null, after: 'a'.repeat(64) } };
    await forgeSegment(alice, stolenKeys(alice), [write], { sort: 'activity' });
    expect(stranger(alice).report().files).toHaveLength(4);
    await forgeSegment(alice, stolenKeys(alice), [signEvent(alice, path, 'x')]);
    survives(1, /such as a path outside the folder/);
  },
);

const FILES = { segment: () => segmentPath(name), attestation: () => attestationPath(name) };
const FIXED = ['', '/keys', '/keys/project.pub', '/audit', '/audit/attest', '/policy', '/config.json'];
test.each([...Object.keys(FILES), ...FIXED.map((path) => `.mnema${path}`)])('a link or a pipe as %s', (what) => {
  const path = FILES[what]?.() ?? what;
  const [status, words] = /policy|config/.test(path) ? [2, /suspect: modified/] : [1, /special file|not a project key/];
  alice.sh(`mv ${path} ${outside}/it && ln -s ${outside}/it ${path}`);
  survives(status, words);
  reset();
  alice.sh(`rm -r ${path} && mkfifo ${path}`);
  survives(status, words);
});

test('links wait where a repair would write', () => {
  const paths = [segmentPath(name), attestationPath(name)];
  alice.sh(paths.map((path) => `rm ${path}; ln -s ${outside}/it ${path}.tmp`).join('\n'));
  survives(1, /is missing/);
  alice.green();
});

test.each([
  ['stars', '*a*a*a*a*a*a*b\n'],
  ['a few stars, many times', '*a*a*b\n'.repeat(2000)],
  ['depths', '**/a/**/a/**/a/**/b\n'],
  ['choices', `${`{${'a,'.repeat(50)}a}`.repeat(4)}b\n`],
])('a signed policy that backtracks on %s', async (_, policy) => {
  alice.write('.mnema/policy', policy).write('a'.repeat(250), '');
  await forgeSegment(alice, stolenKeys(alice), [signEvent(alice, '.mnema/policy', policy)]);
  survives(3, /too many wildcards/);
});

test('the costliest policy that is allowed, on the names that are worst for it', () => {
  alice.write('.mnema/policy', `[only]\n(a+)+b\n*a*a*b\n${'**/a/**/b\n!*a*b\n'.repeat(49)}`).sh('mnema record');
  alice.write('a'.repeat(250), '').write(`${'a/'.repeat(99)}${'a'.repeat(250)}`, '');
  survives(0, /intact/);
  alice.write(`${'a/'.repeat(1500)}b`, '');
  survives(3, /more than 100 folders deep/);
});

test('a commit with a name that no disk could hold', () => {
  const entry = `100644 $(git rev-parse HEAD:CLAUDE.md) 0\tmemory/${'a'.repeat(50_000)}`;
  alice.sh(`echo "${entry}" | git update-index --index-info && git commit -qm long`);
  survives(3, /name that is too long/, '--rev HEAD');
});

test('links that loop, or that multiply', () => {
  alice.sh('ln -s AGENTS.md GEMINI.md && ln -s GEMINI.md AGENTS.md && mkdir docs && ln -s .. docs/up');
  survives(2, /AGENTS.md is new.*GEMINI.md is new.*drift: 2 files/s);
  alice.sh('for n in $(seq 1 30); do mkdir $n; ln -s ../$((n+1)) $n/a; ln -s ../$((n+1)) $n/b; done; git add -A');
  alice.sh('git commit -qm links');
  survives(3, /beyond links that lead to more than 100,000/, '--rev HEAD');
});

test("a clone's text reaches the terminal as text", async () => {
  const hostile = '\u001b]0;x\u0007\u001b[2K\r\u202e';
  const data = { finding: hostile, code: hostile, subjects: [], reason: hostile };
  await forgeSegment(alice, stolenKeys(alice), [{ kind: 'accept', data }]);
  alice.write(`.mnema/audit/${hostile}.jsonl`, '').write(`memory/${hostile}`, '');
  const { output } = stranger(alice).run('set +e; mnema doctor; mnema status; mnema audit verify --json');
  expect(output).toContain('<U+001B>]0;x<U+0007>');
  expect([...hostile].filter((char) => /\p{C}/u.test(char) && output.includes(char))).toEqual([]);
});
