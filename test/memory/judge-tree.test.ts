import { expect, test } from 'vitest';
import { sha256 } from '../../src/crypto/node.ts';
import { DiskTree } from '../../src/disk/disk-tree.ts';
import { judgeTree } from '../../src/memory/judge-tree.ts';
import { Ledger } from '../../src/memory/ledger.ts';
import { parsePolicy } from '../../src/memory/policy.ts';
import { Person } from '../support/world.ts';

const TEXT = '@a.txt\n';

test.each([
  ['has no list, as in release 0.1', { role: 'member' }, 'uncovered'],
  ['lists it', { role: 'member', imports: ['a.txt'] }, 'new'],
  ["is an agent's, whose list is not believed", { role: 'agent', imports: [] }, 'new'],
])("an imported file is no green where the importer's signature %s", (_, signature, reason) => {
  const { dir } = new Person('alice').at().write('CLAUDE.md', TEXT).write('a.txt', '');
  const ledger = new Ledger(() => false);
  ledger.addSignature({ id: '1', segment: 's', path: 'CLAUDE.md', digest: sha256(TEXT), replaces: [], ...signature });
  const { files } = judgeTree(new DiskTree(dir), { policy: parsePolicy('[normal]\nCLAUDE.md'), ledger });
  expect(files.map((file) => [file.path, file.state, file.reason])).toEqual([
    ['CLAUDE.md', 'verified', undefined],
    ['a.txt', 'suspect', reason],
  ]);
});
