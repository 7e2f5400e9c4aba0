// Jobs that need a set-up of their own: bulk ingest, a long history of one file, skills, bisect, the signer, and anchors.
import { spawn } from 'node:child_process';
import { hash, randomUUID } from 'node:crypto';
import { once } from 'node:events';
import fs from 'node:fs';
import { createServer } from 'node:net';
import { dirname, join } from 'node:path';
import { BIN, here, job, median, mnema, run, runtime, site, time } from './measure.mjs';
import { row } from './results.mjs';
import { bundled, emptyTrail, eventLines, largeRepository, project, write } from './samples.mjs';

const ANCHORS = '.mnema/audit/anchors';

function ingest({ floorOf, thorough }) {
  if (!thorough) return;
  for (const [count, withPayload] of [
    [100_000, false],
    [100_000, true],
    [1_000_000, true],
  ]) {
    const where = emptyTrail('ingest');
    const baseline = floorOf(where);
    const taken = time(where, ['mnema', 'ingest'], {
      stdin: eventLines(count, withPayload),
      before: () => emptyTrail('ingest'),
      baseline,
    });
    const name = `\`ingest\` of them all${withPayload ? ', with payloads' : ''}`;
    row(`${count.toLocaleString('en')} lines`, name, taken, { most: baseline && 4 });
  }
}

/** Logs one-line edits of a file through the library. The first is by the session `first`. */
function editMany(where, path, lines, versions) {
  const script = `
    import fs from 'node:fs';
    import { randomUUID } from 'node:crypto';
    const trail = await (await import(${JSON.stringify(here('../dist/lib/index.js'))})).openTrail();
    const lines = Array.from({ length: ${lines} }, (_, n) => 'Line ' + n + ': ' + randomUUID() + '\\n');
    for (let version = 0; version <= ${versions}; version++) {
      lines[version === 1 ? 0 : 5 + ((version * 37) % (lines.length - 5))] = 'Edit ' + version + ': ' + randomUUID() + '\\n';
      const call = { operation: 'edit', files: ['${path}'], session: version === 1 ? 'first' : 'other' };
      await trail.audit(call, async () => fs.writeFileSync('${path}', lines.join('')));
    }
    await trail.close();`;
  run(where, ['node', '--input-type=module', '--eval', script]);
}

function versions() {
  const many = emptyTrail('blame');
  editMany(many, 'MEMORY.md', 500, 1000);
  row('1,000 versions', '`blame`, 500 lines', time(many, ['mnema', 'blame', 'MEMORY.md']), { limit: 1000 });
  const undo = time(many, ['mnema', 'undo', '--session', 'first', '--dry-run']);
  row('1,000 versions', '`undo --dry-run` of the first', undo, { limit: 1000 });

  const [sample, large] = ['50 edits of 200 KB', emptyTrail('versions')];
  editMany(large, 'MEMORY.md', 4200, 50);
  const content = join(large.env.MNEMA_HOME, 'projects', mnema(large, 'project', 'id'), 'content');
  const kilobytes = Number.parseInt(run(large, ['du', '-sk', content], { capture: true }).stdout, 10);
  row(sample, 'kept versions on disk', { ms: (kilobytes * 1024) / 1e6 }, { limit: 1.5, unit: 'MB' });
  row(sample, '`diff`', time(large, ['mnema', 'diff', 'MEMORY.md']));
}

/** The prose is this project's manual, less the lines that would be flagged. */
async function flags() {
  const [where, script] = [site('flags'), await bundled('flags.mjs')];
  const pages = fs.readdirSync(here('../docs')).filter((name) => name.endsWith('.md'));
  const manual = pages.map((name) => fs.readFileSync(here(`../docs/${name}`), 'utf8')).join('');
  write(where, 'MEMORY.md', manual.replace(/.*(curl|wget).*/g, '').slice(0, 200_000));
  for (const [which, name] of [
    ['edit', 'flags, for an edit'],
    ['first', 'flags, for the first write seen'],
  ]) {
    const once = () => Number(run(where, ['node', script, 'MEMORY.md', which], { capture: true }).stdout);
    row('200 KB of prose', name, { ms: median(Array.from({ length: 11 }, once)) }, { limit: 5 });
  }
  fs.rmSync(dirname(script), { recursive: true });
}

function skills() {
  const where = emptyTrail('skills');
  const pem = (name) => join(where.base, `${name}.pem`);
  const issue = 'openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 2';
  const certificates = `${issue} -subj /CN=root -keyout root-key.pem -out root.pem
    ${issue} -subj /CN=publisher -keyout key.pem -out leaf.pem -CA root.pem -CAkey root-key.pem \
      -addext basicConstraints=CA:false -addext keyUsage=digitalSignature -addext extendedKeyUsage=codeSigning`;
  run({ ...where, cwd: where.base }, ['sh', '-ec', certificates]);
  const skill = '.claude/skills/skill-0';
  write(
    where,
    `${skill}/SKILL.md`,
    `---\nname: skill\ndescription: Reads forms\n---\n${'Fill the form in.\n'.repeat(100)}`,
  );
  const command = (name, ...args) =>
    row('one skill', `\`skill ${name}\``, time(where, ['mnema', 'skill', name, ...args]));
  command('sign', skill, '--key', pem('key'), '--chain', pem('leaf'));
  command('verify', skill, '--ca', pem('root'));
  mnema(where, 'record');
  command('trust', 'publisher', '--ca', pem('root'));
  for (let n = 1; n < 300; n++)
    fs.cpSync(join(where.cwd, skill), join(where.cwd, `.claude/skills/skill-${n}`), { recursive: true });
  mnema(where, 'record');
  row('300 signed skills', '`skill list`', time(where, ['mnema', 'skill', 'list']), { limit: 2000 });
}

/** The test notes when it starts, so the gaps between its runs are what `bisect` adds. */
function bisect({ thorough }) {
  if (!thorough) return;
  const where = largeRepository();
  const [note, starts] = ['memory/0/note-2.md', join(where.base, 'starts')];
  const test = ['--', 'sh', '-c', `date +%s%3N >> "${starts}"; ! grep -q wrong ${note}`];
  for (let n = 0; n < 16; n++) {
    write(where, note, `Version ${randomUUID()} is ${n < 11 ? 'right' : 'wrong'}.\n`);
    mnema(where, 'record');
    if (n === 0) mnema(where, 'test', ...test);
  }
  fs.rmSync(starts);
  mnema(where, 'bisect', '--yes', ...test);
  const times = fs.readFileSync(starts, 'utf8').trim().split('\n').map(Number);
  const gaps = times.slice(1).map((start, index) => start - times[index]);
  row('large repository', '`bisect`, between two runs', { ms: median(gaps) }, { limit: 200 });
}

async function signer() {
  const [keyFile, owner] = [emptyTrail('key-file'), emptyTrail('signer')];
  const socket = join(owner.base, 'socket');
  const agent = site('signer', 'agent-home');
  run(agent, ['mnema', 'project', 'secret', 'import'], {
    input: mnema(owner, 'project', 'secret', 'export', '--signer', socket),
  });
  const server = spawn(runtime.path, [BIN, 'signer', 'serve', '--socket', socket], {
    ...owner,
    stdio: ['ignore', 'pipe', 'ignore'],
  });
  await once(server.stdout, 'data');
  try {
    const [small, large] = [2, 100_000].map((count) => {
      const options = { stdin: eventLines(count), closely: count === 2 };
      return time(agent, ['mnema', 'ingest'], {
        ...options,
        baseline: { name: 'key file', once: job(keyFile, ['mnema', 'ingest'], options) },
      });
    });
    row('signer', 'a small seal', small, { limit: 10, over: true });
    row('signer', '`ingest`, 100,000 events', large, { most: 2 });
  } finally {
    server.kill();
  }
}

/** A server on loopback that accepts connections and never answers. It lasts until the run ends, as background stamps may. */
async function silentAddress() {
  const server = createServer((socket) => socket.on('error', () => {}).unref())
    .listen(0, '127.0.0.1')
    .unref();
  await once(server, 'listening');
  return `http://127.0.0.1:${server.address().port}`;
}

async function anchors({ node, thorough }) {
  if (!thorough) return;
  const [plain, hanging, working] = ['plain', 'hanging', 'working'].map((name) =>
    project(`anchors-${name}-${randomUUID()}`),
  );
  run(working, ['git', 'init', '-q', '--bare', '../witness']);
  for (const [where, url] of [
    [hanging, `${await silentAddress()}/witness.git`],
    [working, join(working.base, 'witness')],
  ]) {
    mnema(where, 'anchor-add', 'git-signed', '--url', url, '--offline');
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
      time(hanging, argv, { before: () => before(hanging), baseline, closely: true }),
      { most: 1.1 },
    );
  }
  for (const name of ['anchor', 'anchor-verify'])
    row('anchors', `\`${name}\`, a witness by path`, time(working, ['mnema', name], { baseline: node }));
}

/** 1,000 replies of an RSA authority that OpenSSL plays, each to a statement of its own. */
async function receipts({ thorough }) {
  if (!thorough) return;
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
  const url = `${await silentAddress()}/tsa`;
  mnema(where, 'anchor-add', 'rfc3161', '--url', url, '--ca', join(where.base, 'root.pem'), '--offline');
  const { project: id, segments } = JSON.parse(mnema(where, 'audit', 'verify', '--json'));
  const heads = segments.slice(-1).map(({ name, root }) => `${Number.parseInt(name, 10)}-${root}`);
  const provider = hash('sha256', `rfc3161 ${url}`).slice(0, 16);
  let last;
  for (let n = 0; n < 1000; n++) {
    const nonce = String(n).padStart(32, '0');
    const text = `${JSON.stringify({ v: 1, project: id, provider, branch: '', default: true, pushed: false, heads, nonce })}\n`;
    last = hash('sha256', text).slice(0, 16);
    write(where, `${ANCHORS}/${last}.json`, text);
  }
  const stamp =
    'openssl ts -query -data "$f" -sha256 -cert -out query; openssl ts -reply -config tsa.cnf -queryfile query -out "$(dirname "$f")/$(basename "$f" .json).tsr"';
  run(tsa, ['sh', '-ec', `for f in work/.mnema/audit/anchors/*.json; do ${stamp}; done 2>openssl.log`]);
  row(
    'anchors',
    '`audit verify --verify-anchors`, 1,000 receipts',
    time(where, ['mnema', 'audit', 'verify', '--verify-anchors']),
    { limit: 5000 },
  );
  const [statement, reply] = ['.json', '.tsr'].map((ending) => join(where.cwd, ANCHORS, last + ending));
  const digest = hash('sha256', fs.readFileSync(statement));
  row(
    'anchors',
    '`audit timestamp`',
    time(where, ['mnema', 'audit', 'timestamp', reply, '--digest', digest, '--ca', join(where.base, 'root.pem')]),
  );
}

export const SET_UPS = { ingest, versions, flags, skills, bisect, signer, anchors, receipts };
