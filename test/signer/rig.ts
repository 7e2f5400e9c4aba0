/** A signer with a home of its own, an agent that holds only its envelope, and requests made by hand. */
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { request } from 'node:http';
import { join } from 'node:path';
import { expect, onTestFinished, vi } from 'vitest';
import { attestationBody } from '../../src/auth/attestation.ts';
import { openCertificate } from '../../src/auth/certificate.ts';
import { decodeEnvelope } from '../../src/auth/envelope.ts';
import { statementLine } from '../../src/auth/statement.ts';
import { hmacKey } from '../../src/chain/event.ts';
import { MerkleTree } from '../../src/chain/merkle.ts';
import { random, sha256 } from '../../src/crypto/node.ts';
import { authorization, encodeRequest, parseAddress, SIGN } from '../../src/identity/signer-protocol.ts';
import { chained } from '../support/forge.ts';
import { Person, scratch } from '../support/world.ts';

export const until = (check) => vi.waitFor(check, { timeout: 60_000, interval: 10 });

export const INTENT = '{"type":"intent","operation":"create","call_id":"c1"}\n';

function project() {
  const owner = new Person('owner').at().write('CLAUDE.md', 'Use tabs.\n').write('memory/user.md', 'Likes tea.\n');
  owner.write('.mnema/policy', 'CLAUDE.md\n[normal]\nmemory/\n').sh('mnema init && mnema record');
  return owner;
}

/** `owner` holds the keys. `agent` works in a folder that the owner's commands never see again. */
export function isolated(owner = project(), address = join(scratch('run'), 's')) {
  const agent = new Person('agent').at();
  agent.sh(`cp -R '${owner.dir}/.' .`);
  const envelope = owner.sh(`mnema project secret export --signer ${address}`);
  agent.sh('mnema project secret import', envelope);
  return { owner, agent, address, envelope };
}

/** A signer with no terminal, started outside any trail. */
export async function startSigner(owner, flags) {
  const signer = owner.in(owner.person.base).start(['signer', 'serve', ...flags], '');
  onTestFinished(() => signer.child.kill('SIGKILL'));
  await until(() => expect(signer.said.stdout + signer.said.stderr).toContain('mnema log'));
  const stop = (signal = 'SIGTERM') => signer.child.kill(signal) && signer.done;
  return { ...signer, stop, address: /listening at (\S+)/.exec(signer.said.stdout)[1] };
}

/** A signer under a real pseudo-terminal. Each `until` returns what came on the screen since the last. */
export async function startAtTerminal(owner, address) {
  const command = `stty cols 200; exec mnema signer serve --socket ${address}`;
  const env = { ...owner.env, TERM: 'xterm', NO_COLOR: '1', SHELL: '/bin/sh' };
  const child = spawn('script', ['-qefc', command, '/dev/null'], { cwd: owner.person.base, env });
  const closed = once(child, 'close');
  onTestFinished(() => child.kill('SIGKILL') && closed);
  let screen = '';
  child.stdout.setEncoding('utf8').on('data', (text) => {
    screen += text;
  });
  const terminal = {
    closed,
    type: (text) => child.stdin.write(text),
    async until(pattern) {
      await until(() => expect(screen).toMatch(pattern));
      const shown = screen.replaceAll('\r', '');
      screen = '';
      return shown;
    },
  };
  await terminal.until(/mnema log/);
  return terminal;
}

/** The data of the events in the signer's own trail, oldest first. */
export function decisions(owner) {
  const lines = owner.sh(`mnema log '${owner.person.home}/signer' --json --limit 0`).split('\n');
  const events = lines.map((line) => JSON.parse(line)).filter(({ kind }) => kind === 'request');
  return events.map(({ data }) => data).reverse();
}

/** All that the agent's side can do with its envelope, without the command. */
export class Caller {
  constructor(envelope) {
    const { project, hmac, signer, certificate } = decodeEnvelope(envelope);
    Object.assign(this, { project, ...signer, key: openCertificate(certificate).key });
    this.hmac = hmacKey(Buffer.from(hmac.at(-1), 'hex'));
  }

  /** The request for the attestation of a segment of these events. */
  segment(sort, events, { hmac = this.hmac, key = this.key.fingerprint, project = this.project } = {}) {
    const data = { sort, key, hmac: hmac.fingerprint, parents: [] };
    const lines = chained([...events, { kind: 'checkpoint', data }], hmac);
    const tree = new MerkleTree();
    for (const line of lines) tree.add(Buffer.from(line));
    const body = attestationBody(project, events.length, { ...data, root: tree.root(), count: events.length });
    const segment = Buffer.from(`${lines.join('\n')}\n`);
    return { namespace: `mnema-${sort}`, message: Buffer.from(statementLine(body)), segment };
  }

  prepare(fields, { token = this.token, time = Date.now(), route = SIGN } = {}) {
    const body = Buffer.from(encodeRequest({ segment: new Uint8Array(), evidence: new Map(), ...fields }));
    const claim = { project: this.project, time, nonce: random(16).toString('hex'), digest: sha256(body) };
    return { body, headers: { authorization: authorization(token, route, claim) } };
  }

  async send({ body, headers }) {
    const { path: socketPath, ...rest } = parseAddress(this.address);
    const sent = request({ socketPath, ...rest, method: 'POST', path: '/sign', headers, agent: false }).end(body);
    const [response] = await once(sent, 'response');
    return { status: response.statusCode, ...JSON.parse(Buffer.concat(await response.toArray())) };
  }

  ask(fields, options) {
    return this.send(this.prepare(fields, options));
  }
}

export function signing(path, content, more = {}) {
  return { kind: 'sign', data: { path, digest: sha256(content), replaces: [], ...more } };
}
