// Every kind of provider, on loopback: git over HTTP, `openssl ts`, a calendar, Bitcoin headers, GitHub's gist API and a proxy.
// It runs in its own process, in a folder whose file `mode` says how it misbehaves.
import { execFileSync, spawnSync } from 'node:child_process';
import { hash } from 'node:crypto';
import fs from 'node:fs';
import http from 'node:http';
import https from 'node:https';
import net from 'node:net';
import { buffer } from 'node:stream/consumers';

const sha256 = (data) => hash('sha256', data, 'buffer');
const bytes = (...parts) => Buffer.concat(parts.map((part) => Buffer.from(part, 'hex')));
const blocks = [];
const hanging = [];
let base;

function gitBackend(request, response, body, { pathname, search }) {
  const env = {
    PATH: process.env.PATH,
    GIT_PROJECT_ROOT: process.cwd(),
    GIT_HTTP_EXPORT_ALL: '1',
    REMOTE_USER: 'tester',
    REQUEST_METHOD: request.method,
    PATH_INFO: pathname,
    QUERY_STRING: search.slice(1),
    CONTENT_TYPE: request.headers['content-type'],
    HTTP_CONTENT_ENCODING: request.headers['content-encoding'],
    GIT_PROTOCOL: request.headers['git-protocol'],
  };
  const { stdout } = spawnSync('git', ['http-backend'], { env, input: body, maxBuffer: 2 ** 28 });
  const end = stdout.indexOf('\r\n\r\n');
  const lines = stdout.subarray(0, end).toString().split('\r\n');
  const headers = Object.fromEntries(lines.map((line) => line.split(': ')));
  response.writeHead(Number.parseInt(headers.Status ?? '200', 10), headers).end(stdout.subarray(end + 4));
}

function authority(query, mode) {
  fs.writeFileSync('query.tsq', query);
  // The query ends in its nonce, then three bytes that ask for certificates.
  if (mode === 'other-nonce') fs.writeFileSync('query.tsq', query.with(-4, query.at(-4) ^ 1));
  const form = mode === 'bare' ? ['-token_out'] : [];
  const args = ['ts', '-reply', '-config', 'openssl.cnf', '-queryfile', 'query.tsq', ...form];
  return execFileSync('openssl', args, { stdio: 'pipe' });
}

/** Appends two bytes, hashes, and promises. */
function promise() {
  const uri = Buffer.from(`${base}/calendar`);
  return bytes('f002abcd08', '0083dfe30d2ef90c8e', [uri.length + 1, uri.length], uri);
}

/** Prepends a byte, hashes, and makes the result the Merkle root of a new block. */
function mine(commitment, mode) {
  const header = Buffer.alloc(80);
  sha256(bytes(mode === 'other-root' ? '02' : '01', commitment)).copy(header, 36);
  header.writeUInt32LE(Math.floor(Date.now() / 1000), 68);
  const height = blocks.push({ id: sha256(sha256(header)).reverse().toString('hex'), header: header.toString('hex') });
  return bytes('f1010108', '000588960d73d71901', [1, height]);
}

const idAt = (height) => blocks[height - 1]?.id;
const headerOf = (id) => blocks.find((block) => block.id === id)?.header;

function reply(request, body, path, mode) {
  const [, service, action, argument] = path.split('/');
  if (service === 'tsa') return authority(body, mode);
  if (service === 'webhook') return '';
  if (action === 'digest') return promise();
  if (action === 'timestamp') return ['mined', 'other-root'].includes(mode) ? mine(argument, mode) : undefined;
  if (action === 'block-height') return idAt(argument);
  if (action === 'block') return headerOf(argument);
  if (service === 'node' && request.headers.authorization === `Basic ${btoa('user:word')}`) {
    const { method, params } = JSON.parse(body);
    return JSON.stringify({ result: method === 'getblockhash' ? idAt(params[0]) : headerOf(params[0]) });
  }
  if (path !== '/api/v3/gists') return undefined;
  fs.writeFileSync('gist.json', body);
  execFileSync('git', ['init', '-q', '--bare', 'gist.git']);
  return JSON.stringify({ git_push_url: `${base}/gist.git` });
}

function flood(response) {
  const chunk = Buffer.alloc(2 ** 20, 'x');
  const more = (error) => error || response.destroyed || response.write(chunk, more);
  more();
}

async function serve(request, response) {
  const url = new URL(request.url, base);
  const mode = fs.readFileSync('mode', 'utf8');
  fs.appendFileSync('requests', `${url.pathname}\n`);
  const body = await buffer(request);
  if (url.pathname === '/hang-up') for (const socket of hanging.splice(0)) socket.destroy();
  if (mode === 'hang') return hanging.push(request.socket);
  if (mode === 'down') return request.socket.destroy();
  if (mode === 'garbage') return response.end('<html>\n<p>Please\tsign in</p>\n</html>\n');
  if (mode === 'huge') return flood(response);
  if (url.pathname.includes('.git/')) return gitBackend(request, response, body, url);
  const answer = reply(request, body, url.pathname, mode);
  response.writeHead(answer === undefined ? 404 : mode === 'created' ? 201 : 200).end(answer);
}

const listen = (server) => new Promise((done) => server.listen(0, '127.0.0.1', () => done(server.address().port)));
base = `http://127.0.0.1:${await listen(http.createServer(serve))}`;
const tls = fs.existsSync('tls.key') && { key: fs.readFileSync('tls.key'), cert: fs.readFileSync('tls.pem') };
const tlsPort = tls && (await listen(https.createServer(tls, serve)));

/** Whatever host it is asked for, the proxy leads to this process's own servers. */
function noteProxied({ method, url, headers }) {
  fs.appendFileSync(
    'proxied',
    `${method} ${url} ${atob(headers['proxy-authorization']?.slice('Basic '.length) ?? '')}\n`,
  );
}
const proxy = http.createServer((request, response) => {
  noteProxied(request);
  serve(request, response);
});
proxy.on('connect', (request, socket) => {
  noteProxied(request);
  socket.on('error', () => {});
  if (fs.readFileSync('mode', 'utf8') === 'hang') return;
  socket.write('HTTP/1.1 200 OK\r\n\r\n');
  socket.pipe(net.connect(tlsPort, '127.0.0.1').on('error', () => {})).pipe(socket);
});
console.log(JSON.stringify({ base, tlsPort, proxy: `127.0.0.1:${await listen(proxy)}` }));
process.stdin.resume().on('end', () => process.exit());
