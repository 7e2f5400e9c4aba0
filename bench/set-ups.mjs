// Jobs that need a set-up of their own: bulk ingest, a long history of one file, the signer, and anchors.
import { spawn } from 'node:child_process';
import { hash, randomUUID } from 'node:crypto';
import { once } from 'node:events';
import fs from 'node:fs';
import { createServer } from 'node:net';
import { join } from 'node:path';
import { BIN, here, job, run, site, time } from './measure.mjs';
import { eventLines, project, write } from './samples.mjs';
import { row } from './table.mjs';

const mnema = (where, ...args) => run(where, ['mnema', ...args], { capture: true }).stdout;

/** A folder with no git and a new trail. */
function emptyTrail(name) {
  fs.rmSync(site(name).base, { recursive: true });
  const where = site(name);
  mnema(where, 'init');
  return where;
}

function ingest({ floorOf }) {
  for (const count of [100_000, 1_000_000]) {
    for (const withPayload of [false, true]) {
      const where = emptyTrail('ingest');
      const taken = time(where, ['mnema', 'ingest'], {
        stdin: eventLines(count, withPayload),
        before: () => emptyTrail('ingest'),
      });
      const sample = `${count.toLocaleString('en')} events`;
      row(sample, `\`ingest\` of them all${withPayload ? ', with payloads' : ''}`, taken, {
        base: floorOf(where),
        most: 4,
      });
    }
  }
}

function blame() {
  const where = emptyTrail('blame');
  const script = `
    import fs from 'node:fs';
    const trail = await (await import(${JSON.stringify(here('../dist/lib/index.js'))})).openTrail();
    const lines = Array.from({ length: 500 }, (_, n) => 'Line ' + n + ' of what the agent has learnt.\\n');
    for (let version = 0; version < 1000; version++) {
      lines[(version * 37) % 500] = 'Edit ' + version + ' of what the agent has learnt.\\n';
      await trail.audit({ operation: 'edit', files: ['MEMORY.md'] }, async () => fs.writeFileSync('MEMORY.md', lines.join('')));
    }
    await trail.close();`;
  run(where, ['node', '--input-type=module', '--eval', script]);
  row('1,000 versions', '`blame`, 500 lines', time(where, ['mnema', 'blame', 'MEMORY.md']), { mostMs: 1000 });
}

async function signer() {
  const [keyFile, owner] = [emptyTrail('key-file'), emptyTrail('signer')];
  const socket = join(owner.base, 'socket');
  const agent = site('signer', 'agent-home');
  run(agent, ['mnema', 'project', 'secret', 'import'], {
    input: mnema(owner, 'project', 'secret', 'export', '--signer', socket),
  });
  const server = spawn(process.execPath, [BIN, 'signer', 'serve', '--socket', socket], {
    ...owner,
    stdio: ['ignore', 'pipe', 'ignore'],
  });
  await once(server.stdout, 'data');
  try {
    const [small, large] = [2, 100_000].map((count) => {
      const options = { stdin: eventLines(count) };
      return time(agent, ['mnema', 'ingest'], {
        ...options,
        baseline: { name: 'key file', once: job(keyFile, ['mnema', 'ingest'], options) },
      });
    });
    row('signer', 'a small seal', small, { mostMs: small.base.ms + 10 });
    row('signer', '`ingest`, 100,000 events', large, { most: 2 });
  } finally {
    server.kill();
  }
}

/** Beside a witness on loopback that accepts connections and never answers. */
async function anchors({ node }) {
  const silent = createServer((socket) => socket.on('error', () => {}).unref()).listen(0, '127.0.0.1');
  await once(silent, 'listening');
  const [plain, hanging, working] = ['plain', 'hanging', 'working'].map((name) =>
    project(`anchors-${name}-${randomUUID()}`),
  );
  run(working, ['git', 'init', '-q', '--bare', '../witness']);
  for (const [where, url] of [
    [hanging, `http://127.0.0.1:${silent.address().port}/witness.git`],
    [working, join(working.base, 'witness')],
  ]) {
    mnema(where, 'anchor-add', 'git-signed', '--url', url);
    run(where, ['sh', '-c', 'git add -A && git commit -qm anchor && git push -q']);
  }
  const edit = (where) => write(where, 'CLAUDE.md', randomUUID());
  for (const [name, argv, before] of [
    ['`record`', ['mnema', 'record'], edit],
    ['a commit', ['git', 'commit', '-qam', 'work'], (where) => [edit(where), mnema(where, 'record')]],
  ]) {
    const baseline = { name: 'no provider', once: job(plain, argv, { before: () => before(plain) }) };
    row(
      'anchors',
      `${name}, while a provider hangs`,
      time(hanging, argv, { before: () => before(hanging), baseline }),
      { most: 1.1 },
    );
  }
  silent.close();
  for (const name of ['anchor', 'anchor-verify'])
    row('anchors', `\`${name}\`, a witness by path`, time(working, ['mnema', name], { baseline: node }));
}

/** 1,000 replies of an RSA authority that OpenSSL plays, each to a statement of its own. */
function receipts() {
  const where = emptyTrail('receipts');
  const tsa = { ...where, cwd: where.base };
  write(
    tsa,
    'tsa.cnf',
    '[tsa]\ndefault_tsa = it\n[it]\nserial = serial\nsigner_cert = tsa.pem\nsigner_key = tsa.key\nsigner_digest = sha256\n' +
      'default_policy = 1.2.3.4\ndigests = sha256\ness_cert_id_alg = sha256\n',
  );
  const issue = 'openssl req -x509 -newkey rsa:2048 -nodes -days 2';
  run(tsa, [
    'sh',
    '-ec',
    `${issue} -subj /CN=root -keyout root.key -out root.pem
     ${issue} -subj /CN=tsa -keyout tsa.key -out tsa.pem -CA root.pem -CAkey root.key \
       -addext basicConstraints=CA:false -addext extendedKeyUsage=critical,timeStamping`,
  ]);
  const url = 'http://127.0.0.1:1/tsa';
  mnema(where, 'anchor-add', 'rfc3161', '--url', url, '--ca', join(where.base, 'root.pem'));
  const { project: id, segments } = JSON.parse(mnema(where, 'audit', 'verify', '--json'));
  const heads = segments.slice(-1).map(({ name, root }) => `${Number.parseInt(name, 10)}-${root}`);
  const provider = hash('sha256', `rfc3161 ${url}`).slice(0, 16);
  for (let n = 0; n < 1000; n++) {
    const nonce = String(n).padStart(32, '0');
    const text = `${JSON.stringify({ v: 1, project: id, provider, branch: '', default: true, pushed: false, heads, nonce })}\n`;
    write(where, `.mnema/audit/anchors/${hash('sha256', text).slice(0, 16)}.json`, text);
  }
  const stamp =
    'openssl ts -query -data "$f" -sha256 -cert -out query; openssl ts -reply -config tsa.cnf -queryfile query -out "$(dirname "$f")/$(basename "$f" .json).tsr"';
  run(tsa, ['sh', '-ec', `for f in work/.mnema/audit/anchors/*.json; do ${stamp}; done 2>openssl.log`]);
  row(
    'anchors',
    '`audit verify --verify-anchors`, 1,000 receipts',
    time(where, ['mnema', 'audit', 'verify', '--verify-anchors']),
    { mostMs: 5000 },
  );
}

export const SET_UPS = { ingest, blame, signer, anchors, receipts };
