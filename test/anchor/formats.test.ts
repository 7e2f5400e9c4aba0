import fs from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { readAnchorCommit, splitCommit } from '../../src/anchor/anchor-commit.ts';
import { parseConfig } from '../../src/memory/config.ts';
import { parseProof, proofFile } from '../../src/proofs/ots-proof.ts';
import { plainProject, VECTORS } from '../support/world.ts';
import { bareRepository } from './support.ts';

const fuzz = { seed: 4, numRuns: Number(process.env.MNEMA_FUZZ_RUNS ?? 500) };
const OTS = join(VECTORS, 'ots');

describe.skipIf(!fs.existsSync(OTS))('real OpenTimestamps proofs (skipped without the vectors)', () => {
  test('each leads to the blocks and promises that it should', () => {
    const expected = JSON.parse(fs.readFileSync(join(OTS, 'expected.json'), 'utf8'));
    for (const [name, { digestHex, attestations }] of Object.entries(expected)) {
      const proof = fs.readFileSync(join(OTS, `${name}.ots`));
      const { leaves } = parseProof(proof, Buffer.from(digestHex, 'hex'));
      const found = leaves.map(
        ({ height, message }) => height && [height, Buffer.from(message).reverse().toString('hex')],
      );
      const known = attestations.filter(({ type }) => type === 'bitcoin' || type === 'pending');
      expect(found, name).toEqual(known.map(({ height, merkleRoot }) => height && [height, merkleRoot]));
      expect(parseProof(proof, Buffer.alloc(32)).problem).toMatch(/something else/);
    }
  });
});

test('a proof that is too deep, grows too long or passes through SHA-1 proves nothing', () => {
  const digest = Buffer.alloc(32);
  const parse = (hex) => parseProof(proofFile(digest, [], Buffer.from(`${hex}000588960d73d719010105`, 'hex')), digest);
  expect(parse('08').leaves).toMatchObject([{ height: 5 }]);
  expect(parse('0208').leaves).toEqual([]);
  expect(parse('08'.repeat(300)).problem).toMatch(/too deep/);
  expect(parse('f3'.repeat(20)).problem).toMatch(/too long/);
});

test('fuzz: any proof parses or names its problem', () => {
  const digest = Buffer.alloc(32);
  const pieces = ['08', '03', '67', 'ff', 'f2', 'f3', 'f00101', 'f1', '000588960d73d719010105', '0083dfe30d2ef90c8e00'];
  const piece = fc.oneof(
    fc.constantFrom(...pieces).map((hex) => Buffer.from(hex, 'hex')),
    fc.uint8Array({ maxLength: 3 }),
  );
  fc.assert(
    fc.property(fc.array(piece), (parts) => {
      expect(Object.keys(parseProof(proofFile(digest, parts, Buffer.alloc(0)), digest)).join()).toMatch(
        /^(leaves|problem)$/,
      );
    }),
    fuzz,
  );
});

test('only the exact form is an anchor commit, and fuzz: no edit changes its statement', () => {
  const witness = bareRepository();
  plainProject().sh(`mnema anchor-add git-signed --url ${witness.dir} && mnema anchor`);
  const { payload } = splitCommit(`${witness.sh('git cat-file commit $(git rev-list --all)')}\n`);
  const { statement } = readAnchorCommit(payload);
  expect(statement).toMatchObject({ branch: null, default: true });
  expect(readAnchorCommit(payload.replace(/^tree \w+/, `tree ${'0'.repeat(40)}`))).toBeUndefined();
  expect(readAnchorCommit(`${payload}Also: this\n`)).toBeUndefined();
  fc.assert(
    fc.property(fc.nat(payload.length), fc.nat(3), fc.string({ maxLength: 3 }), (at, cut, text) => {
      const read = readAnchorCommit(splitCommit(payload.slice(0, at) + text + payload.slice(at + cut)).payload);
      expect(read?.statement ?? statement).toEqual(statement);
    }),
    fuzz,
  );
});

test('the config takes plain addresses only', () => {
  const withUrl = (url) => () => parseConfig(JSON.stringify({ anchors: [{ provider: 'git-signed', url }] }));
  const good = [
    '/srv/w.git',
    'file:///srv/w.git',
    'git@host.test:a/w.git',
    'ssh://git@host.test:22/w',
    'https://host.test/w',
  ];
  for (const url of good) expect(withUrl(url), url).not.toThrow();
  const bad = [
    '--upload-pack=x',
    'ext::sh -c x',
    'ext::x',
    'fd::3',
    'helper://host.test/w',
    'ssh://-oProxyCommand=x/w',
    '-oProxyCommand=x:w',
    'host.test:-w',
    'https://token@host.test/w',
    'https://user:word@host.test/w',
    'origin',
    '../w.git',
    '/srv/a\nb',
    '',
  ];
  for (const url of bad) expect(withUrl(url), url).toThrow(/anchors\.0\.url must be/);
});
