/** Import this before any SDK. It turns their telemetry off, and lets sockets reach only the servers of these tests. */
import http from 'node:http';
import net from 'node:net';
import { afterAll, afterEach, expect } from 'vitest';
import { scratch } from '../../support/world.ts';

for (const name of Object.keys(process.env))
  if (/_proxy$|^(ANTHROPIC|LETTA|MEM0|OPENAI|LANGCHAIN|LANGSMITH|MASTRA|OTEL)_/i.test(name)) delete process.env[name];
Object.assign(process.env, {
  DO_NOT_TRACK: '1',
  OTEL_SDK_DISABLED: 'true',
  MEM0_TELEMETRY: 'false',
  MEM0_DIR: scratch('mem0'),
  MASTRA_TELEMETRY_DISABLED: '1',
  MASTRA_OFFLINE: '1',
  MASTRA_AUTO_REFRESH_PROVIDERS: 'false',
  LANGSMITH_TRACING: 'false',
  LANGCHAIN_TRACING_V2: 'false',
});

const servers = new Map();
const refused = [];
const { connect } = net.Socket.prototype;
net.Socket.prototype.connect = function (...args) {
  const { host, port } = args.flat()[0];
  const server = host === '127.0.0.1' && servers.get(Number(port));
  if (server) {
    server.allowed++;
    return connect.apply(this, args);
  }
  refused.push(`${host}:${port}`);
  throw new Error(`${host}:${port} is no server of these tests`);
};

afterEach(() => expect(refused).toEqual([]));
afterAll(() => {
  for (const { server, allowed, requests } of servers.values()) {
    server.close().closeAllConnections();
    // Requests that got past the check above would mean that it checks nothing.
    expect(allowed > 0).toBe(requests.length > 0);
  }
});

/** A loopback server. `answer` gives the JSON for a request, with its HTTP status as `httpStatus` if that is not 200. */
export async function serve(answer) {
  const requests = [];
  const server = http.createServer(async (request, response) => {
    const body = Buffer.concat(await request.toArray()).toString();
    requests.push({ method: request.method, url: request.url, body });
    const json = await answer(requests.at(-1));
    response.writeHead(json.httpStatus ?? 200, { 'content-type': 'application/json' }).end(JSON.stringify(json));
  });
  await new Promise((listening) => server.listen(0, '127.0.0.1', listening));
  servers.set(server.address().port, { server, requests, allowed: 0 });
  return { url: `http://127.0.0.1:${server.address().port}`, requests };
}
