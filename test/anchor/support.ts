import { spawn } from 'node:child_process';
import { once } from 'node:events';
import fs from 'node:fs';
import { fileURLToPath } from 'node:url';
import { afterAll, expect } from 'vitest';
import { Person } from '../support/world.ts';

const OPENSSL = `
[ca]
default_ca = issuing
[issuing]
database = index.txt
new_certs_dir = .
rand_serial = yes
unique_subject = no
default_md = sha256
policy = names
[names]
commonName = supplied
[authority]
basicConstraints = critical,CA:true
keyUsage = critical,keyCertSign
[last_authority]
basicConstraints = critical,CA:true,pathlen:0
keyUsage = critical,keyCertSign
[stamping]
keyUsage = critical,digitalSignature
extendedKeyUsage = critical,timeStamping
[not_critical]
extendedKeyUsage = timeStamping
[two_usages]
extendedKeyUsage = critical,timeStamping,serverAuth
[no_usage]
basicConstraints = CA:false
[tsa]
default_tsa = server
[server]
serial = serial
signer_cert = tsa.pem
signer_key = tsa.key
signer_digest = sha256
default_policy = 1.2.3.4
digests = sha1,sha256
ess_cert_id_alg = sha256
`;

/** A folder with a root, and a time-stamping certificate under it. */
export function authority() {
  const shell = new Person('operator')
    .at()
    .write('openssl.cnf', OPENSSL)
    .write('index.txt', '')
    .write('serial', '01\n');
  issue(shell, 'root', { by: 'root', profile: 'authority' });
  issue(shell, 'tsa');
  return shell;
}

export function issue(shell, name, options = {}) {
  const { by = 'root', profile = 'stamping', key = 'ec -pkeyopt ec_paramgen_curve:P-256', flags = '' } = options;
  shell.sh(`
    openssl req -new -newkey ${key} -nodes -keyout ${name}.key -subj /CN=${name} -out ${name}.csr
    openssl ca -batch -notext -config openssl.cnf -in ${name}.csr -out ${name}.pem -extensions ${profile} \
      -keyfile ${by}.key ${by === name ? '-selfsign' : `-cert ${by}.pem`} \
      -startdate 20100101000000Z -enddate ${options.until ?? '20990101000000Z'} ${flags}`);
}

const servers = [];
afterAll(() => {
  for (const child of servers) child.stdin.end();
});

/** Starts `server.mjs` in a folder. */
export async function serve(shell = authority()) {
  shell.write('mode', 'up').write('requests', '');
  const script = fileURLToPath(new URL('server.mjs', import.meta.url));
  const child = spawn(process.execPath, [script], {
    cwd: shell.dir,
    env: shell.env,
    stdio: ['pipe', 'pipe', 'inherit'],
  });
  servers.push(child);
  const [line] = await once(child.stdout, 'data');
  return {
    ...JSON.parse(line),
    shell,
    mode: (mode) => fs.renameSync(shell.write('next', mode).path('next'), shell.path('mode')),
    requests: () => shell.read('requests').split('\n').filter(Boolean),
  };
}

export function bareRepository() {
  const shell = new Person('host').at();
  shell.sh('git init -q --bare');
  return shell;
}

const STATUS = { match: 0, ahead: 0, mismatch: 1, behind: 3, pending: 3, none: 3, unknown: 3 };

/** `anchor-verify` must give this state, with its exit code. */
export function anchors(shell, state, flags = '') {
  const report = shell.report(`anchor-verify ${flags}`);
  expect([report.state, report.status], JSON.stringify(report.findings)).toEqual([state, STATUS[state]]);
  return report;
}

export function receipts(shell) {
  const folder = shell.path('.mnema/audit/anchors');
  return fs.existsSync(folder) ? fs.readdirSync(folder).sort() : [];
}

export function change(shell, text) {
  shell.write('memory/user.md', `${text}\n`).sh('mnema record && git add -A && git commit -qm change');
}
