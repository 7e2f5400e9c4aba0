import http from 'node:http';
import https from 'node:https';
import { messageOf } from '../base/errors.ts';
import { LIMITS } from '../base/limits.ts';
import { isOutage, networkSeconds, noAnswer, outage, oversized } from '../git/network.ts';

export interface HttpRequest {
  /** With a body it is a POST. */
  body?: Uint8Array | string;
  headers?: Record<string, string>;
}

export function under(base: string, path: string): string {
  return `${base.replace(/\/+$/, '')}/${path}`;
}

/** The body of a reply with status 200. */
export async function ask(url: string, env: NodeJS.ProcessEnv, question: HttpRequest = {}): Promise<Buffer> {
  const body = await askIfThere(url, env, question);
  if (!body) throw outage('it answered with HTTP status 404');
  return body;
}

/** Undefined for status 404. A redirect is not followed: only addresses that the user named are contacted. */
export async function askIfThere(
  url: string,
  env: NodeJS.ProcessEnv,
  { body, headers }: HttpRequest,
): Promise<Buffer | undefined> {
  const seconds = networkSeconds(env);
  const signal = AbortSignal.timeout(Math.ceil(1000 * seconds));
  const options = {
    method: body ? 'POST' : 'GET',
    headers: { 'user-agent': 'mnema', ...headers },
    agent: false,
    signal,
  };
  let request: http.ClientRequest | undefined;
  try {
    const response = await new Promise<http.IncomingMessage>((resolve, reject) => {
      request = (/^https:/i.test(url) ? https : http).request(url, options, resolve).on('error', reject).end(body);
    });
    if (response.statusCode === 404) return undefined;
    if (response.statusCode !== 200) throw outage(`it answered with HTTP status ${response.statusCode}`);
    return await readBody(response);
  } catch (error) {
    throw isOutage(error) ? error : signal.aborted ? noAnswer(seconds) : outage(messageOf(error), error);
  } finally {
    request?.destroy();
  }
}

async function readBody(response: http.IncomingMessage): Promise<Buffer> {
  const parts: Buffer[] = [];
  let length = 0;
  for await (const part of response) {
    length += part.length;
    if (length > LIMITS.receiptBytes) throw oversized(LIMITS.receiptBytes);
    parts.push(part);
  }
  return Buffer.concat(parts);
}
