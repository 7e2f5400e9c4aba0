/** The readers of a log's cursor and of a container's pending file, given damaged ones. */
import fs from 'node:fs';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { openTrail } from '../../dist/lib/index.js';
import { MnemaError } from '../../src/base/errors.ts';
import { Cursor } from '../../src/query/cursor.ts';
import { EventLog } from '../../src/query/event-log.ts';
import { Workspace } from '../../src/workspace/workspace.ts';
import { logged } from '../support/agent.ts';
import { Person, plainProject } from '../support/world.ts';

const RUNS = { seed: 17, numRuns: 200 };

/** The text with one run of letters or digits replaced, or with a few characters cut out. */
function damaged(text) {
  const words = [...text.matchAll(/\w+/g)];
  const other = fc.oneof(fc.nat(2000).map(String), fc.constantFrom('', '-1', '1e999', 'null', '../..', '__proto__'));
  return fc
    .oneof(
      fc.tuple(fc.constantFrom(...words), other).map(([{ 0: word, index }, it]) => [index, word.length, it]),
      fc.tuple(fc.nat(text.length - 1), fc.integer({ min: 1, max: 9 }), fc.constant('')),
    )
    .map(([at, cut, added]) => text.slice(0, at) + added + text.slice(at + cut))
    .filter((it) => it !== text);
}

test('a damaged cursor is refused, or gives only events of the trail, and leaves it sound', async () => {
  const shell = plainProject();
  const trail = await openTrail(shell.dir, shell.options);
  const path = `${shell.person.base}/cursor`;
  await trail.append({ kind: 'note' });
  shell.sh(`mnema log --cursor '${path}'`);
  await trail.append({ kind: 'note' });
  const macs = logged(shell).map(({ mac }) => mac);
  const property = fc.asyncProperty(damaged(fs.readFileSync(path, 'utf8')), async (text) => {
    fs.writeFileSync(path, text);
    const log = await EventLog.open(new Workspace(shell.dir, shell.options));
    try {
      const events = [...Cursor.load(path, log).advance(log, {})];
      expect(macs).toEqual(expect.arrayContaining(events.map(({ mac }) => mac)));
      expect(log.findings).toEqual([]);
    } catch (error) {
      if (!(error instanceof MnemaError)) throw error;
    }
  });
  await fc.assert(property, RUNS);
});

test('a damaged pending file adds nothing to the trail, and is no finding', async () => {
  const owner = plainProject();
  const box = new Person('box')
    .at(owner.dir)
    .with({ MNEMA_SECRET: owner.sh('mnema project secret export --agent bot') });
  await (await openTrail(box.dir, box.options)).append({ kind: 'note' });
  const path = owner.sh('ls .mnema/pending/*');
  const [text, before] = [owner.read(path), owner.segments()];
  const trail = await openTrail(owner.dir, owner.options);
  const property = fc.asyncProperty(damaged(text), async (it) => {
    owner.write(path, it);
    expect([(await trail.verify()).verdict, owner.segments()]).toEqual(['intact', before]);
  });
  await fc.assert(property, RUNS);
  expect(logged(owner.write(path, text), '--kind note')).toHaveLength(1);
});
