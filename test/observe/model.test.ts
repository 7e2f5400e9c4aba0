/** Random days of an agent, an owner, git and an intruder, against the two promises. */
import fs from 'node:fs';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { record } from '../../src/approve/record.ts';
import { checkFolder } from '../../src/check/check.ts';
import { closeCall, observe, openCall } from '../../src/observe/tool-calls.ts';
import { openWorkspace } from '../../src/workspace/find-trail.ts';
import { sealJournal } from '../../src/write/seal.ts';
import { gitProject } from '../support/world.ts';

const NOTE = 'memory/user.md';
const ACTS = ['tool', 'shell', 'overlap', 'silent', 'watch', 'record', 'commit', 'switch', 'stash', 'refused'];

async function play(acts) {
  const shell = gitProject(undefined, { init: '--no-hooks' });
  shell.sh('git branch other');
  const workspace = () => openWorkspace(shell.dir, shell.options);
  let count = 0;
  const append = (word = 'logged') => fs.appendFileSync(shell.path(NOTE), `${word} ${++count}\n`);
  const open = (id, paths) => openCall(workspace(), { id, operation: 'tool', session: 'session', paths });
  const call = async (work, paths) => {
    const id = `call-${++count}`;
    await open(id, paths);
    await work();
    await closeCall(workspace(), id, 'ok');
  };
  const commit = async () => {
    await sealJournal(workspace());
    shell.sh('git add -A && git commit -q --allow-empty -m more');
  };
  const signed = new Set();

  for (const [act, byAgent] of acts) {
    const run = (work) => (byAgent ? call(work) : work());
    const git = (command) => run(() => shell.sh(`git ${command}`));
    if (act === 'tool') await call(append, [NOTE]);
    if (act === 'shell') await call(append);
    if (act === 'overlap') await call(() => call(append, byAgent ? [NOTE] : undefined).then(append));
    if (act === 'silent') append('silent');
    if (act === 'watch') await observe(workspace());
    if (act === 'record') {
      await run(() => record(workspace()));
      for (const line of shell.read(NOTE).split('\n')) signed.add(line);
    }
    if (act === 'commit' || act === 'switch') await run(commit);
    if (act === 'switch') await git(`switch -q ${shell.sh('git branch --show-current') === 'main' ? 'other' : 'main'}`);
    if (act === 'stash' && shell.run(`git diff --quiet ${NOTE}`).status) {
      await git('stash -q');
      await git('stash pop -q');
    }
    if (act === 'refused') {
      await open(`call-${++count}`, byAgent ? [NOTE] : undefined);
      append('silent');
      await call(append);
      await observe(workspace(), () => true);
    }
    const tainted = shell
      .read(NOTE)
      .split('\n')
      .some((line) => line.startsWith('silent') && !signed.has(line));
    const { state } = (await checkFolder(workspace())).files.find(({ path }) => path === NOTE);
    expect(state === 'suspect', `after ${act} it is ${state}`).toBe(tainted);
  }
}

test('a file is suspect exactly while it holds a silent edit that nobody has signed', async () => {
  const days = fc.array(fc.tuple(fc.constantFrom(...ACTS), fc.boolean()), { minLength: 8, maxLength: 8 });
  await fc.assert(fc.asyncProperty(days, play), {
    seed: 5,
    numRuns: Number(process.env.MNEMA_MODEL_SEEDS ?? 5),
    endOnFailure: true,
  });
});
