import { hash } from 'node:crypto';
import fs from 'node:fs';
import { join } from 'node:path';
import * as asn1js from 'asn1js';
import fc from 'fast-check';
import * as pkijs from 'pkijs';
import { describe, expect, test } from 'vitest';
import { TokenChecker } from '../../src/proofs/token.ts';
import { VECTORS } from '../support/world.ts';
import { authority, issue } from './support.ts';

const tsa = authority();
const digest = hash('sha256', 'statement', 'buffer');
const bytesOf = (name) => fs.readFileSync(tsa.path(name));

function reply({ query = '-sha256 -cert', flags = '' } = {}) {
  tsa.write('data', 'statement').sh(`openssl ts -query -data data ${query} -out q.tsq`);
  tsa.sh(`openssl ts -reply -config openssl.cnf -queryfile q.tsq -out r.tsr ${flags}`);
  return bytesOf('r.tsr');
}

/** A token that `openssl ts` would refuse to make. */
function token(signer, { at = new Date(), flags = '-cades', nonce } = {}) {
  const messageImprint = new pkijs.MessageImprint({
    hashAlgorithm: new pkijs.AlgorithmIdentifier({ algorithmId: pkijs.id_sha256 }),
    hashedMessage: new asn1js.OctetString({ valueHex: digest }),
  });
  const fields = { version: 1, policy: '1.2.3', messageImprint, serialNumber: new asn1js.Integer({ value: 1 }) };
  const info = new pkijs.TSTInfo({ ...fields, genTime: at, ...(nonce && { nonce }) });
  tsa.write('info.der', Buffer.from(info.toSchema().toBER())).sh(`
    openssl cms -sign -binary -nodetach -econtent_type ${pkijs.id_eContentType_TSTInfo} -in info.der \
      -signer ${signer}.pem -inkey ${signer}.key -outform DER -out token.der ${flags}`);
  return bytesOf('token.der');
}

async function check(bytes, { ca = 'root.pem', chain, ...expected } = {}) {
  const checked = await new TokenChecker(tsa.read(ca), chain && tsa.read(chain)).check(bytes, { digest, ...expected });
  return checked.problem ?? 'valid';
}

function replaced(bytes, from, to) {
  const text = bytes.toString('hex');
  expect(text).toContain(from);
  return Buffer.from(text.replace(from, to), 'hex');
}

test('ECDSA, RSA and RSA-PSS, with either ESSCertID, as a reply or a bare token', async () => {
  issue(tsa, 'rsa', { key: 'rsa:2048' });
  expect(await check(reply())).toBe('valid');
  expect(await check(reply({ flags: '-token_out' }))).toBe('valid');
  expect(await check(reply({ flags: '-signer rsa.pem -inkey rsa.key' }))).toBe('valid');
  expect(await check(token('rsa', { flags: '-cades -md sha384 -keyopt rsa_padding_mode:pss' }))).toBe('valid');
  tsa.sh('sed "s/ess_cert_id_alg = sha256/ess_cert_id_alg = sha1/" openssl.cnf > v1.cnf');
  expect(await check(reply({ flags: '-config v1.cnf' }))).toBe('valid');
});

test('a token with no certificates needs the chain', async () => {
  const bare = reply({ query: '-sha256' });
  expect(await check(bare)).toMatch(/neither in it nor given/);
  expect(await check(bare, { chain: 'tsa.pem' })).toBe('valid');
});

test('a status other than granted is refused, though the token is sound', async () => {
  expect(await check(replaced(reply(), '3003020100', '3003020102'))).toMatch(/status is rejection/);
  expect(await check(replaced(reply(), '3003020100', '3003020101'))).toBe('valid');
  expect(await check(reply({ query: '-sha512' }))).toMatch(/status is rejection.*not supported/);
});

test('the imprint must be the digest, and the nonce the same number', async () => {
  expect(await check(reply(), { digest: Buffer.alloc(32) })).toMatch(/imprint/);
  const padded = token('tsa', { nonce: new asn1js.Integer({ valueHex: Uint8Array.of(0, 0, 0x80, 1) }) });
  expect(await check(padded, { nonce: 0x8001n })).toBe('valid');
  expect(await check(padded, { nonce: 0x8002n })).toMatch(/nonce/);
  expect(await check(token('tsa'), { nonce: 1n })).toMatch(/nonce/);
});

test('the signature covers the content and the signed attributes', async () => {
  const sound = token('tsa', { at: new Date('2020-01-01T00:00:00Z') });
  const [year, other] = ['20200101', '20190101'].map((text) => Buffer.from(text).toString('hex'));
  expect(await check(replaced(sound, year, other))).toMatch(/not the one that was signed/);
  expect(await check(sound.with(-1, sound.at(-1) ^ 1))).toMatch(/signature is not valid/);
  expect(await check(token('tsa', { flags: '-noattr' }))).toMatch(/not marked as a time stamp/);
});

test('the ESSCertID must be there, and must name the very certificate', async () => {
  expect(await check(token('tsa', { flags: '' }))).toMatch(/ESSCertID/);
  // The same key, issuer and serial number, in another certificate.
  tsa.sh(`openssl x509 -req -in tsa.csr -CA root.pem -CAkey root.key -extfile openssl.cnf -extensions stamping \
    -set_serial 0x$(openssl x509 -in tsa.pem -noout -serial | cut -d= -f2) -out twin.pem`);
  expect(await check(reply({ query: '-sha256' }), { chain: 'twin.pem' })).toMatch(/ESSCertID/);
});

test.each(['not_critical', 'two_usages', 'no_usage'])('a signer that is %s is refused', async (profile) => {
  issue(tsa, profile, { profile });
  expect(await check(token(profile))).toMatch(/critical, key usage/);
});

test("the chain must lead to the configured root at the token's time", async () => {
  issue(tsa, 'other', { by: 'other', profile: 'authority' });
  expect(await check(reply({ flags: '-chain root.pem' }), { ca: 'other.pem' })).toMatch(/no valid chain/);

  // One checker, so that a path that it has built for one time is not taken for another.
  issue(tsa, 'expired', { until: '20150101000000Z' });
  const checker = new TokenChecker(tsa.read('root.pem'));
  const at = async (year) => checker.check(token('expired', { at: new Date(`${year}-01-01T00:00:00Z`) }), { digest });
  expect(await at(2014)).toMatchObject({ at: '2014-01-01T00:00:00.000Z' });
  expect((await at(2016)).problem).toMatch(/no valid chain/);
  expect((await at(2009)).problem).toMatch(/no valid chain/);

  issue(tsa, 'middle', { profile: 'last_authority' });
  issue(tsa, 'below', { by: 'middle' });
  expect(await check(token('below'), { chain: 'middle.pem' })).toBe('valid');
  issue(tsa, 'deeper', { by: 'middle', profile: 'authority' });
  issue(tsa, 'too_deep', { by: 'deeper' });
  tsa.sh('cat middle.pem deeper.pem > both.pem');
  expect(await check(token('too_deep'), { chain: 'both.pem' })).toMatch(/longer than|no valid chain/);
  issue(tsa, 'plain', { profile: 'no_usage' });
  issue(tsa, 'under_plain', { by: 'plain' });
  expect(await check(token('under_plain'), { chain: 'plain.pem' })).toMatch(/no valid chain/);
});

test('SHA-1 is refused by name: in the imprint, the signature and the chain', async () => {
  const imprint = await check(reply({ query: '-sha1 -cert' }), { digest: hash('sha1', 'statement', 'buffer') });
  expect(imprint).toMatch(/imprint uses SHA-1/);
  expect(await check(token('tsa', { flags: '-cades -md sha1' }))).toMatch(/signature uses SHA-1/);
  issue(tsa, 'weak', { flags: '-md sha1' });
  expect(await check(token('weak'))).toMatch(/chain uses SHA-1/);
});

test('fuzz: a damaged reply is refused or proves the same time, and nothing throws', async () => {
  const sound = reply();
  const checker = new TokenChecker(tsa.read('root.pem'));
  const { at } = await checker.check(sound, { digest });
  const edits = fc.array(fc.tuple(fc.nat(sound.length - 1), fc.nat(255)), { minLength: 1, maxLength: 3 });
  await fc.assert(
    fc.asyncProperty(edits, fc.nat(8 * sound.length), async (changes, length) => {
      const damaged = changes.reduce((bytes, [index, byte]) => bytes.with(index, byte), sound).subarray(0, length);
      const checked = await checker.check(damaged, { digest });
      if (!checked.problem) expect(checked.at).toBe(at);
    }),
    { seed: 3161, numRuns: Number(process.env.MNEMA_FUZZ_RUNS ?? 300) },
  );
});

const REAL = join(VECTORS, 'rfc3161');

describe.skipIf(!fs.existsSync(REAL))('audit timestamp on real tokens (skipped without the vectors)', () => {
  test.each(fs.existsSync(REAL) ? fs.readdirSync(REAL) : [])('%s', (name) => {
    const shell = tsa.in(join(REAL, name));
    const { imprintHex, genTime } = JSON.parse(shell.read('expected.json'));
    const chain = fs.existsSync(shell.path('chain.pem')) ? '--chain chain.pem' : '';
    const { status, stdout } = shell.run(
      `mnema audit timestamp response.tsr --digest ${imprintHex} --ca root.pem ${chain} --json`,
    );
    const { at, problem } = JSON.parse(stdout);
    if (['apple', 'globalsign-2014-sha1'].includes(name))
      expect([status, problem]).toEqual([1, expect.stringMatching(/SHA-1/)]);
    else expect([status, Date.parse(at)]).toEqual([0, Date.parse(genTime)]);
  });
});
