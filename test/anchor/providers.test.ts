import { spawnSync } from 'node:child_process';
import fs from 'node:fs';
import { describe, expect, test } from 'vitest';
import { shellBlocks } from '../support/docs.ts';
import { gitProject, Person, plainProject, teammate } from '../support/world.ts';
import { anchors, authority, change, issue, receipts, serve } from './support.ts';

const operator = authority();
operator.sh(`git init -q --bare witness.git
  openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -keyout tls.key -out tls.pem -subj /CN=api \
    -addext subjectAltName=IP:127.0.0.1`);
const server = await serve(operator);
const { base } = server;
const has = (program, ...args) => spawnSync(program, args).status === 0;

const ADD = {
  'git-signed': `git-signed --url ${base}/witness.git`,
  gist: `gist --url ${base}/witness.git`,
  rfc3161: `rfc3161 --url ${base}/tsa --ca ${operator.path('root.pem')}`,
  opentimestamps: `opentimestamps --url ${base}/calendar`,
};
const FAULTS = {
  down: /./,
  hang: /no answer within 0.5 s/,
  garbage: /refused|not valid/,
  huge: /larger than|over limit/,
};

function withProvider(provider, shell = plainProject()) {
  server.mode('up');
  shell.sh(`mnema anchor-add ${ADD[provider]}`);
  return shell;
}

function within(shell, mode) {
  server.mode(mode);
  return mode === 'hang' ? shell.with({ MNEMA_NETWORK_SECONDS: '0.5' }) : shell;
}

test.each(Object.keys(ADD))(
  '%s: an outage, a hang, garbage and an oversized reply leave the stamp queued',
  (provider) => {
    const shell = withProvider(provider);
    for (const [mode, problem] of Object.entries(FAULTS)) {
      const { status, stdout } = within(shell, mode).run('mnema anchor --json');
      expect([status, JSON.parse(stdout).results]).toMatchObject([
        3,
        [{ outcome: 'queued', problem: expect.stringMatching(problem) }],
      ]);
    }
    expect(receipts(shell)).toEqual([]);
    anchors(shell, provider.startsWith('gi') ? 'unknown' : 'none');
    const asked = server.requests().length;
    expect(shell.report('doctor')).toMatchObject({
      status: 0,
      advice: [{ code: 'unanchored', message: expect.stringMatching(/^5 events/) }, { code: 'anchor-queued' }],
    });
    expect(server.requests()).toHaveLength(asked);

    within(shell, 'up').sh('mnema anchor');
    expect(shell.report('doctor').advice).toEqual([]);
    anchors(shell, provider === 'opentimestamps' ? 'pending' : 'match');
  },
);

test('rfc3161: openssl accepts the receipts, which verify with no network and show by when events existed', () => {
  const alice = withProvider('rfc3161', gitProject());
  expect(within(alice, 'other-nonce').run('mnema anchor').stdout).toMatch(/nonce/);
  within(alice, 'bare').sh('mnema anchor');
  within(alice, 'up').sh('mnema anchor && git add -A && git commit -qm stamped');
  expect(receipts(alice)).toHaveLength(4);
  const [script] = shellBlocks('docs/anchors.md', 'Check a receipt with stock tools');
  fs.copyFileSync(operator.path('root.pem'), alice.path('root.pem'));
  expect(alice.sh(script).match(/Verification: OK/g)).toHaveLength(2);

  const asked = server.requests().length;
  const stranger = new Person('stranger').clone(alice).green();
  const { newest } = anchors(stranger, 'match').anchors.providers[0];
  for (const { existedBy } of stranger.report('audit verify').segments) {
    expect(existedBy).toMatchObject({ provider: 'rfc3161', at: expect.toSatisfy((at) => at <= newest) });
  }
  expect(JSON.parse(stranger.sh('mnema log --json -n 1')).existedBy).toSatisfy((at) => at <= newest);
  expect(stranger.sh('mnema log')).toMatch(/existed by/);
  expect(server.requests()).toHaveLength(asked);

  const [statement, reply, , otherReply] = receipts(stranger).map((name) => `.mnema/audit/anchors/${name}`);
  stranger.sh(`cp ${otherReply} ${reply}`);
  expect(anchors(stranger, 'mismatch').findings).toMatchObject([{ code: 'bad-anchor', where: reply }]);
  stranger.sh(`git checkout -q . && sed -i s/main/mine/ ${statement}`);
  expect(anchors(stranger, 'mismatch').findings).toMatchObject([{ code: 'bad-anchor', where: statement }]);
});

test('rfc3161: the pins outlast a rewrite that drops the receipts, and a new root must be confirmed', () => {
  const alice = withProvider('rfc3161', gitProject(undefined, { init: '--no-hooks' }));
  change(alice, 'Early.');
  const thief = teammate('thief', alice, alice, '--no-hooks');
  alice.write('memory/user.md', 'Late.\n').sh('mnema record && mnema anchor && git add -A && git commit -qm late');
  const auditor = new Person('auditor');
  anchors(auditor.clone(alice), 'match');
  thief.sh('git remote remove origin');
  change(thief, 'Other.');
  thief.sh('mnema anchor && git add -A && git commit -qm stamped');
  for (const _ of [1, 2]) anchors(auditor.clone(thief), 'mismatch');

  issue(operator, 'second', { by: 'second', profile: 'authority' });
  operator.sh('cat second.key second.pem > with-key.pem');
  alice.sh(`mnema anchor-add rfc3161 --offline --url ${base}/tsa --ca ${operator.path('with-key.pem')}`);
  expect(alice.read('.mnema/config.json')).not.toMatch(/PRIVATE/);
  change(alice, 'Later.');
  anchors(alice, 'ahead');
  const clone = auditor.clone(alice);
  const [{ id, message }] = anchors(clone, 'unknown').findings;
  expect(message).toMatch(/another root/);
  anchors(clone, 'ahead', `--confirm ${id}`);
});

test('rfc3161: a signed root that is no certificate fails its receipts, and stops no command', () => {
  const alice = withProvider('rfc3161');
  alice.sh('mnema anchor');
  const [{ ca, ...rest }] = JSON.parse(alice.read('.mnema/config.json')).anchors;
  const junk = { ...rest, ca, chain: ca.replace(/\n.{8}/, '\nAAAAAAAA') };
  alice.write('.mnema/config.json', JSON.stringify({ anchors: [junk] })).sh('mnema record && mnema log');
  expect(anchors(alice, 'mismatch').findings[0].message).toMatch(/holds no valid certificate/);
});

test('a receipt that strays to another branch raises no alarm, and two clones never write the same file', () => {
  const alice = withProvider('opentimestamps', withProvider('rfc3161', gitProject()));
  alice.sh('mnema anchor && git add -A && git commit -qm stamped && git branch other');
  change(alice, 'On main.');
  alice.sh('mnema anchor && git switch -q other && git add -A && git commit -qm stray');
  anchors(alice, 'match');
  alice.sh('git switch -q main && git merge -q --no-edit other');
  const bob = teammate('bob', alice);
  within(alice, 'mined').sh('mnema anchor && git add -A && git commit -qm upgraded');
  bob.sh('mnema anchor && git pull -q && git add -A && git commit -qm upgraded');
  bob.green();
});

test('a provider that is gone for good is given up on the record', () => {
  const shell = withProvider('rfc3161', withProvider('git-signed'));
  const config = JSON.parse(shell.read('.mnema/config.json'));
  shell
    .write('.mnema/config.json', JSON.stringify({ anchors: config.anchors.slice(1) }))
    .sh('mnema record && mnema anchor');
  const [{ id }] = anchors(within(shell, 'down'), 'unknown').findings;
  shell.sh(`mnema audit accept ${id} --reason closed`);
  anchors(shell, 'ahead');
});

describe('opentimestamps', () => {
  const esplora = { MNEMA_ESPLORA: `${base}/esplora` };

  test('a proof is pending, then upgraded, and verified only against a header from a named source', () => {
    const shell = withProvider('opentimestamps');
    shell.sh('mnema anchor');
    anchors(shell.with(esplora), 'pending');
    expect(within(shell, 'other-root').with(esplora).sh('mnema anchor')).toMatch(/not upgraded.*Merkle root/);
    const pending = receipts(shell);
    expect(pending).toHaveLength(4);

    expect(within(shell, 'mined').sh('mnema anchor')).toMatch(/upgraded 3 pending proofs/);
    expect(receipts(shell)).toEqual(expect.arrayContaining(pending));
    expect(anchors(shell, 'unknown').findings[0].message).toMatch(/MNEMA_ESPLORA/);
    for (const mode of Object.keys(FAULTS)) anchors(within(shell, mode).with(esplora), 'unknown');
    server.mode('up');
    anchors(shell.with({ MNEMA_BITCOIN_RPC: `${base.replace('//', '//user:word@')}/node` }), 'match');

    shell.sh(`mnema anchor-add ${ADD.opentimestamps} --esplora ${base}/esplora`);
    anchors(shell, 'ahead');
    expect(within(shell, 'down').report('audit verify').segments[0].existedBy.provider).toBe('opentimestamps');
  });

  test('a stored proof that leads to another root is a finding', () => {
    const shell = withProvider('opentimestamps');
    within(shell, 'other-root').sh('mnema anchor');
    expect(anchors(shell.with(esplora), 'mismatch').codes).toEqual(['bad-anchor']);
  });

  test.skipIf(!has('/usr/bin/python3', '-c', 'import opentimestamps'))(
    'python3-opentimestamps reads the proofs',
    () => {
      const shell = within(withProvider('opentimestamps'), 'mined');
      shell.sh('mnema anchor');
      const script = `
import glob, hashlib
from opentimestamps.core.serialize import BytesDeserializationContext
from opentimestamps.core.timestamp import DetachedTimestampFile
for name in glob.glob('*.ots'):
    proof = DetachedTimestampFile.deserialize(BytesDeserializationContext(open(name, 'rb').read()))
    assert proof.file_digest == hashlib.sha256(open(name[:16] + '.json', 'rb').read()).digest()
    for _, attestation in proof.timestamp.all_attestations():
        print(type(attestation).__name__)`;
      const read = shell.in('.mnema/audit/anchors').sh('/usr/bin/python3 - | sort', script);
      expect(read).toBe('BitcoinBlockHeaderAttestation\nPendingAttestation');
    },
  );
});

test.skipIf(!has('gh', '--version'))('gist: gh creates a secret gist, which is then a witness with no folders', () => {
  const shell = plainProject().with({
    GH_HOST: `127.0.0.1:${server.tlsPort}`,
    GH_ENTERPRISE_TOKEN: 'test',
    GH_TELEMETRY: 'false',
    DO_NOT_TRACK: '1',
    SSL_CERT_FILE: operator.path('tls.pem'),
  });
  for (const mode of Object.keys(FAULTS)) {
    const failed = within(shell, mode).run('mnema anchor-add gist');
    expect(failed).toMatchObject({ status: 3, stderr: expect.stringMatching(/no gist was created/) });
  }
  within(shell, 'up').green().sh('mnema anchor-add gist && mnema anchor');
  expect(JSON.parse(operator.read('gist.json')).public).toBe(false);
  expect(anchors(shell, 'match').anchors.providers).toMatchObject([{ provider: 'gist', address: `${base}/gist.git` }]);
  expect(operator.in('gist.git').sh('git ls-tree -r --name-only $(git rev-list --all)')).toBe('anchor.json');
});
