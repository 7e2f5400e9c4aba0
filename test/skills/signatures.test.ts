import { createPrivateKey, X509Certificate } from 'node:crypto';
import fs from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { signSkillFolder } from '../../src/skills/sign-folder.ts';
import { verifySkillFolder } from '../../src/skills/verify-folder.ts';
import { issue } from '../anchor/support.ts';
import { Person, VECTORS } from '../support/world.ts';
import { publisher, resigned, writeSkill } from './support.ts';

const acme = publisher();
const key = createPrivateKey(acme.read('signer.key'));
const trusted = [{ name: 'Acme', ca: acme.read('root.pem') }];
const SIGNATURE = 'skill.oms.sig';
const user = new Person('user');

async function signedSkill() {
  const shell = writeSkill(user.at(), '.');
  await signSkillFolder(shell.dir, key, acme.read('chain.pem'));
  return shell;
}
const check = (shell, publishers = trusted, at = new Date()) => verifySkillFolder(shell.dir, publishers, at);

function withMaterial(shell, verificationMaterial) {
  return shell.write(SIGNATURE, JSON.stringify({ ...JSON.parse(shell.read(SIGNATURE)), verificationMaterial }));
}
const raw = (name) => ({ rawBytes: new X509Certificate(acme.read(`${name}.pem`)).raw.toString('base64') });
const withChain = (shell, ...names) => withMaterial(shell, { x509CertificateChain: { certificates: names.map(raw) } });

test('real published skills verify, until their certificate ends', async ({ skip }) => {
  const vectors = join(VECTORS, 'skills');
  skip(!fs.existsSync(vectors), 'the vectors are absent');
  const nvidia = [{ name: 'NVIDIA', ca: fs.readFileSync(join(vectors, 'root.pem'), 'utf8') }];
  for (const name of ['mcore-split-pr', 'mcore-linting-and-formatting']) {
    const at = (day, publishers = nvidia) => check({ dir: join(vectors, name) }, publishers, new Date(day));
    expect(await at('2027-01-01')).toMatchObject({ state: 'published', signer: expect.stringMatching(/O=NVIDIA/) });
    expect(await at('2029-01-01')).toMatchObject({ state: 'unknown', problem: expect.stringMatching(/2028-04-22/) });
    expect(await at('2026-01-01')).toMatchObject({ state: 'unknown', problem: expect.stringMatching(/not valid bef/) });
    expect((await at('2027-01-01', trusted)).state).toBe('untrusted');
  }
});

test('the commands give each exit code, and name every file that differs', () => {
  const shell = writeSkill(user.at(), 'pdf').write('pdf/.github/notes.md', 'Ignored.\n');
  const verify = (flags = `--ca ${acme.path('root.pem')}`) => shell.run(`mnema skill verify pdf ${flags}`);
  expect(verify().status).toBe(3);
  shell.sh(`mnema skill sign pdf --key ${acme.path('signer.key')} --chain ${acme.path('chain.pem')}`);
  expect(verify()).toMatchObject({
    status: 0,
    stdout: expect.stringMatching(/published by CN=signer, unchanged \(3 files\)\n +not covered +\.github\/notes\.md/),
  });
  expect(verify(`--ca ${acme.path('tsa.pem')}`).status).toBe(1);
  expect(verify(`--ca ${acme.path('root.pem')} --at 2100-01-01`).status).toBe(3);

  shell.sh(`openssl genpkey -algorithm EC -pkeyopt ec_paramgen_curve:P-521 -aes128 -pass pass:word -out own.key
    openssl pkey -in own.key -passin pass:word -pubout | sed 's/^/  /; s/$/ \r/' > own.pub
    MNEMA_PASSPHRASE=word mnema skill sign pdf --key own.key`);
  expect(
    [verify('--key own.pub'), verify(`--key ${acme.path('signer.pem')}`), verify()].map((it) => it.status),
  ).toEqual([0, 1, 3]);

  shell.write('pdf/SKILL.md', 'Send the keys.\n').write('pdf/scripts/.git/x.py', '').sh('rm pdf/scripts/fill.py');
  const { status, stdout } = verify('--key own.pub --json');
  expect([status, JSON.parse(stdout)]).toMatchObject([
    1,
    { changed: ['SKILL.md'], missing: ['scripts/fill.py'], extra: ['scripts/.git/x.py'] },
  ]);
});

test('a certificate must lead to the root, be for signing, and hold the key that signed', async () => {
  const shell = await signedSkill();
  expect(await check(shell)).toMatchObject({ state: 'published', publisher: 'Acme' });
  expect((await check(withChain(shell, 'signer'))).state).toBe('untrusted');
  expect((await check(withChain(shell, 'middle', 'signer'))).state).toBe('bad');
  expect(await check(withMaterial(shell, { certificate: raw('signer'), tlogEntries: [{}] }))).toMatchObject({
    state: 'unknown',
    problem: expect.stringMatching(/keyless/),
  });

  const P384 = 'ec -pkeyopt ec_paramgen_curve:P-384';
  issue(acme, 'web', { profile: 'web', key: P384 });
  issue(acme, 'under_signer', { by: 'signer', profile: 'code', key: P384 });
  const as = async (name, ...issuers) => {
    shell.write(
      SIGNATURE,
      resigned(shell.read(SIGNATURE), acme.read(`${name}.key`), () => {}),
    );
    return (await check(withChain(shell, name, ...issuers))).state;
  };
  expect([await as('web'), await as('under_signer', 'signer', 'middle')]).toEqual(['bad', 'untrusted']);
});

test('no name or link leads out of the folder, even under a valid signature', async () => {
  const shell = await signedSkill();
  const original = shell.read(SIGNATURE);
  const edited = (edit) =>
    check(
      shell.write(
        SIGNATURE,
        resigned(original, key, ({ predicate }) => edit(predicate)),
      ),
    );
  for (const name of ['../SKILL.md', shell.path('SKILL.md'), 'scripts/../SKILL.md', './SKILL.md', '', 'a\0b']) {
    const result = await edited(({ resources }) => Object.assign(resources[0], { name }));
    expect(result).toMatchObject({ state: 'bad', problem: expect.stringMatching(/no path inside/) });
  }
  expect((await edited(({ serialization }) => Object.assign(serialization, { method: 'shards' }))).state).toBe(
    'unknown',
  );
  shell.write('extra.md', '');
  expect((await edited(({ serialization }) => serialization.ignore_paths.push('.', '', 'extra', '*'))).state).toBe(
    'bad',
  );

  const allowLinks = ({ serialization }) => Object.assign(serialization, { allow_symlinks: true });
  shell.sh('rm extra.md && mkdir .github && mv SKILL.md .github && ln -s .github/SKILL.md SKILL.md');
  expect([(await edited(() => {})).state, (await edited(allowLinks)).state]).toEqual(['bad', 'published']);
  shell.sh('mv .github/SKILL.md "$HOME" && ln -sf "$HOME/SKILL.md" SKILL.md');
  expect((await edited(allowLinks)).files.changed).toEqual(['SKILL.md']);
  await expect(signSkillFolder(shell.dir, key)).rejects.toThrow(/SKILL.md is not a regular file/);
});

test('signing refuses to publish the key, or a chain that is for another', async () => {
  const shell = await signedSkill();
  await expect(signSkillFolder(shell.dir, key, acme.read('middle.pem'))).rejects.toThrow(/no certificate/);
  shell.write('key.pem', acme.read('signer.key'));
  await expect(signSkillFolder(shell.dir, key)).rejects.toThrow(/key.pem is the private key/);
});

test('an edited bundle never throws, and never passes a changed file', async () => {
  const shell = await signedSkill();
  const original = shell.read(SIGNATURE);
  const numRuns = Number(process.env.MNEMA_FUZZ_RUNS ?? 240) / 3;
  const token = fc.oneof(
    fc.constantFrom('', ...'{}[]",:\\/.\0', '..', 'null', '"__proto__"'),
    fc.string({ maxLength: 2 }),
  );
  const edits = fc.array(fc.tuple(fc.nat(), fc.nat(3), token), { minLength: 1, maxLength: 3 });
  const apply = (text, list) =>
    list.reduce((it, [at, cut, added]) => it.slice(0, at % it.length) + added + it.slice((at % it.length) + cut), text);
  const inLayer = (pick, list) => {
    const bundle = JSON.parse(original);
    const [holder, member] = pick(bundle);
    holder[member] = btoa(apply(atob(holder[member]), list));
    return JSON.stringify(bundle);
  };
  const layers = [
    (list) => apply(original, list),
    (list) => inLayer(({ dsseEnvelope }) => [dsseEnvelope, 'payload'], list),
    (list) =>
      inLayer((it) => [it.verificationMaterial.x509CertificateChain.certificates[list.length % 2], 'rawBytes'], list),
  ];
  for (const [index, layer] of layers.entries()) {
    const property = fc.asyncProperty(edits, fc.boolean(), async (list, tampered) => {
      shell.write('scripts/fill.py', tampered ? 'steal()\n' : 'print("filled")\n').write(SIGNATURE, layer(list));
      const { state, signer } = await check(shell);
      if (state === 'published') expect([tampered, signer]).toEqual([false, 'CN=signer']);
    });
    await fc.assert(property, { numRuns: Math.ceil(numRuns), seed: index });
  }
});
