/** One HTTP request, through the proxy that the environment names for its address. */
import http from 'node:http';
import https from 'node:https';
import { urlToHttpOptions } from 'node:url';
import { getProxyForUrl } from 'proxy-from-env';

export interface HttpRequest {
  /** With a body it is a POST. */
  body?: Uint8Array | string;
  headers?: Record<string, string>;
}

const LOOPBACK = /^(localhost|127(\.\d+){3}|\[::1\])$/;

/** Gives what `read` makes of the response. A redirect is not followed: only addresses that the user named are contacted. */
export async function request<Value>(
  address: string,
  { body, headers }: HttpRequest,
  signal: AbortSignal,
  read: (response: http.IncomingMessage) => Value | Promise<Value>,
): Promise<Value> {
  const route = await routeTo(new URL(address), signal);
  const options = {
    ...route,
    method: body ? 'POST' : 'GET',
    headers: { 'user-agent': 'mnema', ...route.headers, ...headers },
    signal,
  };
  let sent: http.ClientRequest | undefined;
  try {
    return await read(
      await new Promise<http.IncomingMessage>((resolve, reject) => {
        sent = (route.protocol === 'https:' ? https : http).request(options, resolve).on('error', reject).end(body);
      }),
    );
  } finally {
    sent?.destroy();
  }
}

async function routeTo(
  url: URL,
  signal: AbortSignal,
): Promise<http.RequestOptions & { headers?: Record<string, string> }> {
  const direct = { ...urlToHttpOptions(url), headers: {} };
  const proxy = proxyFor(url);
  if (!proxy) return { ...direct, agent: false };
  if (url.protocol === 'https:') {
    const { HttpsProxyAgent } = await import('https-proxy-agent');
    // The signal also ends a connection to a proxy that never answers.
    return { ...direct, agent: new HttpsProxyAgent(proxy, { signal }) };
  }
  // Proxies seldom open tunnels to port 80, so plain HTTP is handed over whole (RFC 9112, section 3.2.2).
  const { protocol, hostname, port, auth } = urlToHttpOptions(proxy);
  const login = auth && { 'proxy-authorization': `Basic ${Buffer.from(auth).toString('base64')}` };
  const path = `${url.origin}${direct.path}`;
  return { protocol, hostname, port, path, auth: direct.auth, headers: { host: url.host, ...login }, agent: false };
}

/** Plain HTTP to this machine stays on it: it can hold the password of a Bitcoin node. */
function proxyFor(url: URL): URL | undefined {
  const named = url.protocol === 'http:' && LOOPBACK.test(url.hostname) ? '' : getProxyForUrl(url.href);
  if (named.trim() === '') return undefined;
  // A proxy that is given as `host:port` speaks plain HTTP, as it does for git and curl. The library assumes otherwise.
  const isSpeltOut = Object.entries(process.env).some(([name, value]) => /_proxy$/i.test(name) && value === named);
  const proxy = URL.parse((isSpeltOut ? named : named.replace(/^https:\/\/\s*/, 'http://')).trim());
  if (proxy?.protocol === 'http:' || proxy?.protocol === 'https:') return proxy;
  // The value is not shown, since it can hold a password.
  throw new Error('the proxy in HTTPS_PROXY, HTTP_PROXY or ALL_PROXY is not an http or https address');
}
