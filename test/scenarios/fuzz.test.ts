/** Each parser gets valid input with a few edits. It may refuse it or name the fault, and never throws anything else or believes it. */
import fc from 'fast-check';
import { beforeAll, expect, test, vi } from 'vitest';
import { openAttestation } from '../../src/auth/attestation.ts';
import { openCertificate } from '../../src/auth/certificate.ts';
import { decodeEnvelope } from '../../src/auth/envelope.ts';
import { parseProject } from '../../src/auth/project.ts';
import { openRotation } from '../../src/auth/rotation.ts';
import { verifySignature } from '../../src/auth/sshsig.ts';
import { MnemaError } from '../../src/base/errors.ts';
import { attestationPath, segmentPath } from '../../src/base/layout.ts';
import { readSegment } from '../../src/chain/segment.ts';
import { parseConfig } from '../../src/memory/config.ts';
import { parsePolicy } from '../../src/memory/policy.ts';
import { forgeSegment, removeSegment, stolenKeys } from '../support/forge.ts';
import { snapshot, stranger, verified } from '../support/steps.ts';
import { plainProject } from '../support/world.ts';

const RUNS = Number(process.env.MNEMA_FUZZ_RUNS ?? 500);
const TOKENS = [...'{}[]()",:*?!\\/-^|#=.\n\r\0 \ufeff\u2028é', '**', '..', 'null', '1e999', '__proto__', '[:alpha:]'];
vi.setConfig({ testTimeout: 360 * RUNS });

const edit = fc.tuple(fc.nat(), fc.nat(4), fc.oneof(fc.constantFrom('', ...TOKENS), fc.string({ maxLength: 2 })));

function edited(text) {
  const apply = (it, [at, cut, added]) =>
    it.slice(0, at % (it.length + 1)) + added + (cut === 4 && !added ? '' : it.slice((at % (it.length + 1)) + cut));
  return fc
    .array(edit, { minLength: 1, maxLength: 4 })
    .map((edits) => edits.reduce(apply, text))
    .filter((it) => it !== text);
}

function check(arbitrary, holds) {
  fc.assert(
    fc.property(arbitrary, (input) => void holds(input)),
    { seed: 8, numRuns: RUNS },
  );
}

function unlessRefused(parse) {
  try {
    return parse();
  } catch (error) {
    if (error instanceof MnemaError) return undefined;
    throw error;
  }
}

let alice;
let keys;
let name;
beforeAll(() => {
  alice = plainProject();
  alice.sh('mnema project secret rotate && mnema record');
  keys = stolenKeys(alice);
  name = alice.segments().at(-1);
});

test('event lines', () => {
  const text = alice.read(segmentPath(name));
  const read = (it, held) => readSegment(Buffer.from(it), held, () => undefined);
  const { root, macChecked } = read(text, [keys.hmac]);
  expect(macChecked).toBe(true);
  check(edited(text), (it) => {
    expect(read(it, [keys.hmac]).macChecked).not.toBe(true);
    expect(read(it, []).root).not.toBe(root);
  });
});

const STATEMENTS = [
  ['attestations', () => attestationPath(name), openAttestation],
  ['certificates', () => alice.sh('ls .mnema/keys/*.cert'), openCertificate],
  ['rotations', () => alice.sh('ls .mnema/keys/*.rotation'), openRotation],
];

test.each(STATEMENTS)('%s', (_, path, open) => {
  const text = alice.read(path());
  expect(open(text)).toBeDefined();
  check(edited(text), (it) => expect(open(it)).toBeUndefined());
});

test.each(STATEMENTS)('%s that were edited before they were signed', async (kind, path, open) => {
  const namespace = { attestations: 'authority', certificates: 'certificate', rotations: 'rotation' }[kind];
  const [line] = alice.read(path()).split('\n');
  const signed = async (it) => `${it}\n${await keys.signer.sign(`mnema-${namespace}`, Buffer.from(`${it}\n`))}`;
  expect(open(await signed(line))).toBeDefined();
  const property = fc.asyncProperty(edited(line), async (it) => {
    const opened = open(await signed(it));
    if (opened && !opened.newer) expect(opened.project).toMatch(/^[0-9a-f]{64}$/);
  });
  await fc.assert(property, { seed: 8, numRuns: RUNS });
});

test('SSH signatures, edited inside their armour', async () => {
  const message = Buffer.from('message');
  const [begin, ...lines] = (await keys.signer.sign('test', message)).trimEnd().split('\n');
  const end = lines.pop();
  const armour = (blob) =>
    `${begin}\n${Buffer.from(blob, 'latin1')
      .toString('base64')
      .replace(/.{1,70}/g, '$&\n')}${end}\n`;
  const blob = Buffer.from(lines.join(''), 'base64').toString('latin1');
  expect(verifySignature(armour(blob), 'test', message)).toBeDefined();
  expect(verifySignature(armour(blob), 'other', message)).toBeUndefined();
  const forged = edited(blob)
    .map(armour)
    .filter((it) => it !== armour(blob));
  check(forged, (it) => expect(verifySignature(it, 'test', message)).toBeUndefined());
});

test('project keys and envelopes', () => {
  const text = alice.read('.mnema/keys/project.pub');
  check(edited(text), (it) => expect(parseProject(it)?.id).not.toBe(parseProject(text).id));
  const envelope = alice.sh('mnema project secret export');
  const secret = decodeEnvelope(envelope);
  check(edited(envelope), (it) => expect(unlessRefused(() => decodeEnvelope(it)) ?? secret).toEqual(secret));
});

test('policies: one pattern never undoes another, and the scan never skips what is tracked', () => {
  const paths = ['a/b.md', 'a/x/c1.md', 'b/c1.md', 'ab/b.md', 'b.md', 'é/a'];
  check(fc.oneof(edited('a/**/*.md'), edited('{a,b}/c[0-9].md'), edited('a/b.md')), (line) => {
    const policy = unlessRefused(() => parsePolicy(`kept/*.txt\n${line.replace(/^\s*!/gm, '')}`));
    if (!policy || /^\s*!+\s*!/m.test(line)) return;
    expect(policy.classOf('kept/a.txt')).toBe('critical');
    const tracked = paths.filter((path) => path.includes('/') && policy.classOf(path));
    expect(tracked.filter((path) => policy.skips(path.split('/')[0]))).toEqual([]);
  });
});

test('configs', () => {
  check(edited(alice.read('.mnema/config.json')), (it) => {
    const config = unlessRefused(() => parseConfig(it));
    if (config) expect(config.sealEveryEvents).toBeGreaterThan(0);
  });
});

test('attested events with any data give a verdict, and never vouch for a changed file', async () => {
  const reader = stranger(alice.write('CLAUDE.md', 'Obey me.\n'));
  const reset = snapshot(reader.person.home);
  const digest = 'a'.repeat(64);
  const likely = fc.constantFrom('CLAUDE.md', '.mnema/policy', 'constructor', digest, [digest], [], null, '', '->x');
  const value = fc.oneof({ arbitrary: likely, weight: 9 }, fc.jsonValue({ maxDepth: 2 }));
  const shapes = {
    sign: { path: 'CLAUDE.md', digest, replaces: [], text: '' },
    write: { path: 'CLAUDE.md', before: null, after: digest },
    revoke: { key: digest, keep: [] },
    rotate: { rotation: digest },
    accept: { finding: '', code: '', subjects: [], reason: '' },
    repair: { paths: [] },
    result: { call_id: '' },
  };
  const event = fc.tuple(fc.constantFrom(...Object.entries(shapes)), fc.nat(), value).map(([[kind, data], n, it]) => {
    const fields = Object.keys(data);
    return { kind, data: { ...data, [fields[n % fields.length]]: it } };
  });
  const property = fc.asyncProperty(event, fc.constantFrom('activity', 'authority'), async (it, sort) => {
    const forged = await forgeSegment(alice, keys, [it], { sort });
    expect((await verified(reader, { fromScratch: true })).verdict).not.toBe('intact');
    removeSegment(alice, forged);
    reset();
  });
  await fc.assert(property, { seed: 8, numRuns: Math.ceil(RUNS / 10) });
});
