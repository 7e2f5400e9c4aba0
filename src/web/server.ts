/**
 * The read-only server of the local page. Other users of the machine and other sites in the browser
 * can reach a loopback port, so data needs the token, and a name that is not loopback's own is refused.
 */
import { randomBytes, timingSafeEqual } from 'node:crypto';
import { once } from 'node:events';
import fs from 'node:fs';
import { createServer, type IncomingMessage, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { sha256 } from '#crypto';
import { MnemaError, problemOf, systemCode } from '../base/errors.ts';
import { packageFile } from '../workspace/package-files.ts';
import type { Workspace } from '../workspace/workspace.ts';
import { HEARTBEAT_MS, type Notice } from './api.ts';
import { type ServedTrail, ServedTrails } from './served-trails.ts';
import { snapshotOf } from './snapshot.ts';

const LOOPBACK = '127.0.0.1';
const PAGE = '/memory-signing.html';
/** With any port, so that a forwarded one works. */
const OWN_HOST = /^(127\.0\.0\.1|localhost|\[::1\])(:\d{1,5})?$/i;
const MOST_CONNECTIONS = 128;
/** A page that has left this much unread is dropped. It connects again when it wakes. */
const MOST_UNREAD_BYTES = 16 * 1024 * 1024;

export interface ServeOptions {
  /** 0 takes any free one. */
  port: number;
}

export interface Serving {
  /** The page's address. The token is in its fragment, which a browser sends to nobody. */
  url: string;
  token: string;
  port: number;
  close(): void;
}

export async function serve(workspace: Workspace, { port }: ServeOptions): Promise<Serving> {
  const trails = new ServedTrails(workspace);
  // What keeps a verification from running is said at the terminal, and the first page finds the cache warm.
  await trails.at().monitor.checkNow();
  const token = randomBytes(32).toString('hex');
  const handle = handler(trails, token);
  const server = createServer((request, response) => {
    handle(request, response).catch((error: unknown) => refuse(response, statusOf(error), error));
  });
  server.maxConnections = MOST_CONNECTIONS;
  await once(server.listen(port, LOOPBACK), 'listening').catch((error: unknown) => {
    const problem = systemCode(error) === 'EADDRINUSE' ? 'is in use' : `cannot be used (${systemCode(error)})`;
    throw new MnemaError('usage', `port ${port} ${problem}`, 'Name another, or leave out --port for a free one', error);
  });
  const bound = (server.address() as AddressInfo).port;
  const close = (): void => server.close().closeAllConnections();
  return { url: `http://${LOOPBACK}:${bound}${PAGE}#token=${token}`, token, port: bound, close };
}

function handler(
  trails: ServedTrails,
  token: string,
): (request: IncomingMessage, response: ServerResponse) => Promise<void> {
  const page = fs.readFileSync(packageFile(`dist${PAGE}`), 'utf8');
  const headers = securityHeaders(page);
  return async (request, response) => {
    for (const [name, value] of Object.entries(headers)) response.setHeader(name, value);
    if (!OWN_HOST.test(request.headers.host ?? ''))
      return refuse(response, 403, 'this server answers to loopback names only');
    if (request.method !== 'GET' && request.method !== 'HEAD')
      return refuse(response.setHeader('Allow', 'GET, HEAD'), 405, 'this server only reads');
    const [, path = '', query] = /^([^?]*)\??(.*)$/s.exec(request.url ?? '') ?? [];
    if (path === '/' || path === PAGE) return send(response, 200, 'text/html', page);
    if (!path.startsWith('/api/')) return refuse(response, 404, 'there is nothing here');
    if (!bears(request, token))
      return refuse(response.setHeader('WWW-Authenticate', 'Bearer'), 401, 'the token is missing or wrong');
    const parameters = new URLSearchParams(query);
    const trail = trails.at(parameters.get('trail') || undefined);
    if (path === '/api/live') return stream(trail, request, response);
    const answer = trail.answers.get(path.slice('/api/'.length));
    if (!answer) return refuse(response, 404, 'there is nothing here');
    send(response, 200, 'application/json', JSON.stringify(await answer(parameters)));
  };
}

/** The page carries its own policy, with the digests of its script and styles. Only a header can forbid framing. */
function securityHeaders(page: string): Record<string, string> {
  const policy = /<meta http-equiv="Content-Security-Policy" content="([^"]+)">/.exec(page)?.[1];
  return {
    'Content-Security-Policy': `${policy}; frame-ancestors 'none'`,
    'Cache-Control': 'no-store',
    'Cross-Origin-Opener-Policy': 'same-origin',
    'Cross-Origin-Resource-Policy': 'same-origin',
    'Referrer-Policy': 'no-referrer',
    'X-Content-Type-Options': 'nosniff',
  };
}

/** Digests are compared, so that the time it takes tells nothing of the token. */
function bears({ headers }: IncomingMessage, token: string): boolean {
  const given = /^Bearer +(\S+)$/i.exec(headers.authorization ?? '')?.[1] ?? '';
  return timingSafeEqual(Buffer.from(sha256(given)), Buffer.from(sha256(token)));
}

function stream({ monitor, related }: ServedTrail, request: IncomingMessage, response: ServerResponse): void {
  response.writeHead(200, { 'Content-Type': 'application/x-ndjson' });
  if (request.method === 'HEAD') {
    response.end();
    return;
  }
  const tell = (notice: Notice): void => {
    if (response.writableLength > MOST_UNREAD_BYTES) response.destroy();
    else response.write(`${JSON.stringify(notice)}\n`);
  };
  tell({ type: 'checking' });
  const heartbeat = setInterval(tell, HEARTBEAT_MS, { type: 'heartbeat' });
  const stop = monitor.listen({
    changed: () => tell({ type: 'checking' }),
    checked: async (check) => tell({ type: 'snapshot', snapshot: snapshotOf(check, related()) }),
    failed: (error) => tell({ type: 'failure', failure: problemOf(error, 'See what is wrong: mnema doctor') }),
  });
  response.on('close', () => {
    clearInterval(heartbeat);
    stop();
  });
}

function statusOf(error: unknown): number {
  if (!(error instanceof MnemaError)) return 500;
  if (error.code === 'busy') return 503;
  return error.code === 'usage' ? 400 : error.code === 'not-allowed' ? 403 : 409;
}

function refuse(response: ServerResponse, status: number, error: unknown): void {
  const remedy = status >= 500 ? 'See what is wrong: mnema doctor' : 'Open the address that `mnema serve` printed';
  send(response, status, 'application/json', JSON.stringify(problemOf(error, remedy)));
}

function send(response: ServerResponse, status: number, type: string, body: string): void {
  response.writeHead(status, { 'Content-Type': `${type}; charset=utf-8`, 'Content-Length': Buffer.byteLength(body) });
  response.end(body);
}
