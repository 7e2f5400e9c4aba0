/** Starts `mnema serve` for a test, and ends it afterwards. */
import { request } from 'node:http';
import { afterEach, expect } from 'vitest';

const servers = [];

afterEach(async () => {
  for (const { child, done } of servers.splice(0)) {
    child.kill('SIGKILL');
    await done;
  }
});

export async function serve(shell, ...flags) {
  const server = shell.start(['serve', ...flags]);
  servers.push(server);
  await expect.poll(() => server.said.stdout + server.said.stderr, { timeout: 60_000 }).toMatch(/token=\w+\n/);
  const [url, port, token] = /http:\/\/127\.0\.0\.1:(\d+)\/memory-signing\.html#token=(\w+)/.exec(server.said.stdout);
  const get = (path, { method = 'GET', ...headers } = { authorization: `Bearer ${token}` }) =>
    new Promise((resolve, reject) => {
      const sent = request({ host: '127.0.0.1', port, path, method, headers, agent: false }, async (response) =>
        resolve({ status: response.statusCode, headers: response.headers, body: (await response.toArray()).join('') }),
      );
      sent.on('error', reject).end();
    });
  return { ...server, url, port, token, get };
}

export const rowsOf = (page, selector) => page.locator(`${selector} tbody tr`).allTextContents();
export const eventually = (look) => expect.poll(look, { timeout: 60_000 });
