/** Questions to a provider over HTTP, held to a time and a size. */
import type { IncomingMessage } from 'node:http';
import { messageOf } from '../base/errors.ts';
import { LIMITS } from '../base/limits.ts';
import { isOutage, networkSeconds, noAnswer, outage, oversized } from '../git/network.ts';
import { type HttpRequest, request } from './request.ts';

export function under(base: string, path: string): string {
  return `${base.replace(/\/+$/, '')}/${path}`;
}

/** The body of a reply that succeeded. Some authorities answer 201. */
export async function ask(url: string, env: NodeJS.ProcessEnv, question: HttpRequest = {}): Promise<Buffer> {
  const body = await askIfThere(url, env, question);
  if (!body) throw outage('it answered with HTTP status 404');
  return body;
}

/** Undefined for status 404. */
export async function askIfThere(
  url: string,
  env: NodeJS.ProcessEnv,
  question: HttpRequest,
): Promise<Buffer | undefined> {
  const seconds = networkSeconds(env);
  const signal = AbortSignal.timeout(Math.ceil(1000 * seconds));
  try {
    return await request(url, question, signal, (response) => {
      const status = response.statusCode ?? 0;
      if (status === 404) return undefined;
      if (status !== 200 && status !== 201) throw outage(`it answered with HTTP status ${status}`);
      return readBody(response);
    });
  } catch (error) {
    throw isOutage(error) ? error : signal.aborted ? noAnswer(seconds) : outage(messageOf(error), error);
  }
}

async function readBody(response: IncomingMessage): Promise<Buffer> {
  const parts: Buffer[] = [];
  let length = 0;
  for await (const part of response) {
    length += part.length;
    if (length > LIMITS.receiptBytes) throw oversized(LIMITS.receiptBytes);
    parts.push(part);
  }
  return Buffer.concat(parts);
}
