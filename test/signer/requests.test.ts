import { once } from 'node:events';
import { createServer } from 'node:http';
import fc from 'fast-check';
import { expect, onTestFinished, test, vi } from 'vitest';
import { AUTHOR, anchorMessage } from '../../src/anchor/anchor-commit.ts';
import { certificateBody } from '../../src/auth/certificate.ts';
import { verifySignature } from '../../src/auth/sshsig.ts';
import { statementLine } from '../../src/auth/statement.ts';
import { LIMITS } from '../../src/base/limits.ts';
import { hmacKey } from '../../src/chain/event.ts';
import { random } from '../../src/crypto/node.ts';
import { decodeRequest, encodeRequest, parseAuthorization, SIGN, STATUS } from '../../src/identity/signer-protocol.ts';
import { Authenticator } from '../../src/signer/authenticate.ts';
import { Nonces } from '../../src/signer/nonces.ts';
import { tokenSecret } from '../../src/signer/token.ts';
import { scratch } from '../support/world.ts';
import { Caller, decisions, isolated, signing, startSigner } from './rig.ts';

const OTHER = 'ab'.repeat(32);
const note = [{ kind: 'note' }];

test('a request counts only with the token, unaltered, in time, and once, also across a restart', async () => {
  const { owner, address, envelope } = isolated();
  const signer = await startSigner(owner, ['--socket', address]);
  const caller = new Caller(envelope);
  const fields = caller.segment('activity', note);
  const first = caller.prepare(fields, { time: Date.now() + 30_000 });
  const { signature } = await caller.send(first);
  expect(verifySignature(signature, fields.namespace, fields.message).text).toBe(caller.key.text);

  const other = caller.prepare(caller.segment('activity', note));
  const { authorization } = caller.prepare(fields).headers;
  const refusals = [
    [first, 401, 'replayed'],
    [caller.prepare(fields, { token: OTHER }), 401, 'unauthenticated'],
    [caller.prepare(fields, { route: STATUS }), 401, 'unauthenticated'],
    [{ ...first, headers: {} }, 401, 'unauthenticated'],
    [
      { ...first, headers: { authorization: authorization.replace(/ \w{32} /, ` ${'0'.repeat(32)} `) } },
      401,
      'unauthenticated',
    ],
    [{ ...caller.prepare(fields), body: other.body }, 401, 'unauthenticated'],
    [caller.prepare(fields, { time: Date.now() - 120_000 }), 401, 'expired'],
    [caller.prepare(fields, { time: Date.now() + 600_000 }), 401, 'expired'],
    [{ headers: { 'content-length': LIMITS.signerRequestBytes + 1 } }, 413, 'too-large'],
  ];
  for (const [request, status, refused] of refusals)
    expect(await caller.send(request), request.headers.authorization).toMatchObject({ status, refused });

  await signer.stop('SIGKILL');
  await startSigner(owner, ['--socket', address]);
  expect((await caller.send(first)).refused).toBe('replayed');
  expect(decisions(owner).map(({ decision, reason }) => reason ?? decision)).toEqual([
    'signed',
    ...refusals.map(([, , reason]) => reason),
    'replayed',
  ]);
});

test('it signs by itself only what it has checked, and what an agent may sign', async () => {
  const { owner, address, envelope } = isolated();
  await startSigner(owner, ['--socket', address]);
  const caller = new Caller(envelope);
  const authority = (...events) => caller.segment('authority', events);
  const unattended = (path, more) => signing(path, 'x', { unattended: true, ...more });
  const normal = unattended('memory/a.md');
  const activity = caller.segment('activity', note);
  const certificate = (role) => ({
    namespace: 'mnema-certificate',
    message: statementLine(certificateBody({ project: caller.project, key: caller.key, actor: 'x', role })),
  });
  const anchor = (project) => {
    const heads = [`1-${OTHER}`];
    const position = { branch: null, default: false, pushed: false, heads };
    const message = anchorMessage(
      { v: 1, project, provider: OTHER.slice(0, 16), ...position, nonce: OTHER.slice(0, 32) },
      'c',
    );
    const tree = owner.sh(
      'git init -q --bare ../$$.git && cd ../$$.git && printf "100644 blob %s\\tanchor.json\\n" $(git hash-object -w --stdin) | git mktree',
      `${message.split('\n')[2]}\n`,
    );
    const who = `${AUTHOR.name} <${AUTHOR.email}> 1 +0000`;
    return { namespace: 'git', message: `tree ${tree}\nauthor ${who}\ncommitter ${who}\n\n${message}` };
  };
  // Any evidence will do to get past the request for it.
  const evidence = new Map([['x', Buffer.from('x')]]);
  const expected = {
    signed: [authority(normal), caller.segment('local', [normal]), anchor(caller.project)],
    declined: [
      authority(signing('memory/a.md', 'x')),
      ...['CLAUDE.md', 'claude.MD', 'untracked.txt'].map((path) => authority(normal, unattended(path))),
      caller.segment('local', [unattended('CLAUDE.md')]),
      authority(unattended('.mnema/policy', { text: 'x' })),
      authority(normal, { kind: 'revoke', data: { key: OTHER, keep: [] } }),
      authority(normal, { kind: 'accept', data: { finding: 'f', code: 'c', subjects: ['s'], reason: 'r' } }),
      certificate('agent'),
    ],
    unsignable: [
      { ...activity, segment: new Uint8Array() },
      { ...activity, message: authority(signing('CLAUDE.md', 'x')).message },
      { ...activity, namespace: 'mnema-authority' },
      { ...activity, segment: Buffer.from(activity.segment.toString().replace('note', 'nope')) },
      caller.segment('activity', note, { hmac: hmacKey(random(32)) }),
      caller.segment('activity', note, { key: OTHER }),
      caller.segment('activity', note, { project: OTHER }),
      authority(normal, ...note),
      authority({ kind: 'rotate', data: { rotation: OTHER } }),
      authority(unattended('memory/a.md', { later: true })),
      authority(unattended('memory/a.md', { text: 'x' })),
      authority(unattended('memory/e\u0301.md')),
      authority(unattended('memory/../CLAUDE.md')),
      authority(signing('.mnema/policy', 'shown', { text: 'in force' })),
      certificate('member'),
      anchor(OTHER),
      { namespace: 'git', message: `tree ${'0'.repeat(40)}\n\ncode\n` },
      { namespace: 'mnema-rotation', message: '{}\n' },
    ],
  };
  for (const [outcome, requests] of Object.entries(expected)) {
    const outcomes = [];
    for (const request of requests) {
      const { signature, refused } = await caller.ask({ ...request, evidence });
      outcomes.push(signature ? 'signed' : refused);
    }
    expect(outcomes).toEqual(requests.map(() => outcome));
  }
});

test('the rate is limited, and a flood of refusals is recorded as a count', async () => {
  const { owner, address, envelope } = isolated();
  const caller = new Caller(envelope);
  const fields = caller.segment('activity', note);
  const clock = vi.spyOn(performance, 'now').mockReturnValue(0);
  const { home } = owner.person;
  const gate = new Authenticator(home, await tokenSecret(home), new Nonces(`${scratch()}/nonces`));
  const admit = (options) => () => gate.admit(SIGN, caller.prepare(fields, options).headers.authorization);
  for (let count = 0; count < 2 * LIMITS.signerRequestsPerSecond; count++) {
    expect(admit({ token: OTHER })).toThrow('token is wrong');
    admit()();
  }
  expect(admit()).toThrow('more requests than it takes');
  clock.mockReturnValue(1000 / LIMITS.signerRequestsPerSecond);
  admit()();
  expect(admit()).toThrow('more requests than it takes');
  clock.mockRestore();

  const signer = await startSigner(owner, ['--socket', address]);
  await Promise.all(Array.from({ length: 100 }, () => caller.ask(fields, { token: OTHER })));
  await signer.stop();
  expect(decisions(owner).reduce((sum, { requests = 1 }) => sum + requests, 0)).toBe(100);
});

test('what is not the signer gets no content, and its signature is not taken', async () => {
  const { agent, address } = isolated();
  const bodies = [];
  const answers = [{ refused: 'too-fast', message: '', remedy: '' }, { challenge: OTHER }, { signature: 'x' }];
  const server = createServer(async (request, response) => {
    bodies.push(Buffer.concat(await request.toArray()));
    response.end(JSON.stringify(answers.shift()));
  });
  onTestFinished(() => server.close());
  await once(server.listen(address), 'listening');
  agent.write('CLAUDE.md', 'Private words.\n');
  expect((await agent.start(['record'], '').done).stderr).toContain('is not the signer');
  expect((await agent.start(['record'], '').done).stderr).toContain('did not sign with the key');
  expect(bodies.map((body) => body.includes('Private words'))).toEqual([false, false, false]);
  expect(agent.state('CLAUDE.md')).toBe('suspect: modified');
});

test('the parsers of a request take one spelling, and never throw', () => {
  const runs = { seed: 6, numRuns: Number(process.env.MNEMA_FUZZ_RUNS ?? 300) };
  const bytes = fc.uint8Array({ maxLength: 20 });
  const name = fc.string({ minLength: 1 });
  const evidence = fc.array(fc.tuple(name, bytes), { maxLength: 3 }).map((pairs) => new Map(pairs));
  const request = fc.record({ namespace: name, message: bytes, segment: bytes, evidence });
  fc.assert(
    fc.property(request, fc.nat(), fc.nat(3), bytes, (sent, at, cut, junk) => {
      const body = encodeRequest(sent);
      expect(decodeRequest(body)).toEqual(sent);
      const damaged = Uint8Array.from([...body].toSpliced(at % body.length, cut, ...junk));
      const read = decodeRequest(damaged);
      if (read) expect(encodeRequest(read)).toEqual(damaged);
    }),
    runs,
  );
  const header = `Mnema ${OTHER} 17 ${OTHER.slice(32)} ${OTHER} ${OTHER}`;
  fc.assert(
    fc.property(fc.nat(header.length), fc.nat(2), fc.string({ maxLength: 2 }), (at, cut, junk) => {
      const damaged = header.slice(0, at) + junk + header.slice(at + cut);
      const read = parseAuthorization(damaged);
      if (read) expect(`Mnema ${Object.values(read).join(' ')}`).toBe(damaged);
    }),
    runs,
  );
});
