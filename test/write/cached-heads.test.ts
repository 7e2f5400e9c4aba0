import fs from 'node:fs';
import { expect, test } from 'vitest';
import { attested } from '../support/forge.ts';
import { gitProject, teammate } from '../support/world.ts';

const INGEST = `echo '{"type":"intent","operation":"create","call_id":"c"}' | mnema ingest`;

test('a seal that follows its own reads no other segment, and one that follows a pull takes in its heads', () => {
  const alice = gitProject();
  const bob = teammate('bob', alice);
  alice.sh(INGEST);
  // With no cache and a damaged first segment, a look at the trail would refuse to seal.
  const first = `.mnema/audit/${alice.segments()[0]}.jsonl`;
  const bytes = alice.read(first);
  alice.sh('rm -r "$MNEMA_HOME"/projects/*/cache');
  fs.appendFileSync(alice.path(first), '\n');
  alice.sh(INGEST);
  expect(alice.report().codes).toEqual(['altered']);
  alice.write(first, bytes).sh('git add -A && git commit -qm two');

  bob.sh(`${INGEST} && git add -A && git commit -qm one`);
  alice.sh(`git pull -q --no-rebase '${bob.dir}' main && ${INGEST}`);
  expect(attested(alice, alice.segments().at(-1)).parents).toHaveLength(2);
  alice.green();
});
