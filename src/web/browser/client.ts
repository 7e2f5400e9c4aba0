/** The page's side of the API. */
import { problemOf } from '../../base/errors.ts';
import type { Words } from '../../findings/finding.ts';
import { type Answers, HEARTBEAT_MS, type Notice } from '../api.ts';

const SILENCE_MS = 3 * HEARTBEAT_MS;
const RETRY_MS = 1000;

/**
 * `gone`: the connection ended. `silent`: it stands, and nothing comes. `refused`: the token is not
 * the server's. `hidden`: the page is out of view, and has hung up so that the server can rest.
 */
export type Trouble = { type: 'gone' | 'silent' | 'refused' | 'hidden' };

function request(path: string, signal?: AbortSignal): Promise<Response> {
  const token = /\btoken=(\w+)/.exec(location.hash + location.search)?.[1] ?? '';
  return fetch(`/api/${path}`, { headers: { Authorization: `Bearer ${token}` }, signal });
}

/** The answer, or else why there is none. */
export async function ask<Name extends keyof Answers>(
  name: Name,
  query: Record<string, string> = {},
): Promise<Answers[Name] | Words> {
  try {
    return await (await request(`${name}?${new URLSearchParams(query)}`)).json();
  } catch (error) {
    return problemOf(error, 'Check that the server still runs');
  }
}

/** Runs one `load` at a time. Calls that come meanwhile add up to one more. */
export function oneAtATime(load: () => Promise<void>): () => void {
  let running = false;
  let again = false;
  const start = (): void => {
    again = running;
    if (running) return;
    running = true;
    void load().finally(() => {
      running = false;
      if (again) start();
    });
  };
  return start;
}

/**
 * Listens for as long as the page is in view. After any trouble only a new verification brings a
 * verdict again: so none outlives a stopped server or a sleeping machine.
 */
export async function listen(hear: (notice: Notice | Trouble) => void): Promise<never> {
  let view = new AbortController();
  document.addEventListener('visibilitychange', () => view.abort());
  for (; ; view = new AbortController()) {
    const { signal } = view;
    const ended = (): Trouble => ({ type: signal.aborted ? 'hidden' : 'gone' });
    hear(document.hidden ? { type: 'hidden' } : await listenOnce(hear, signal).catch(ended));
    if (signal.aborted) continue;
    await new Promise((resolve) => {
      signal.addEventListener('abort', resolve);
      if (!document.hidden) setTimeout(resolve, RETRY_MS);
    });
  }
}

async function listenOnce(hear: (notice: Notice | Trouble) => void, signal: AbortSignal): Promise<Trouble> {
  let silent = false;
  let checking = true;
  const patiently = <Value>(awaited: Promise<Value>): Promise<Value> => {
    const timer = setTimeout(() => {
      silent = true;
      hear({ type: 'silent' });
    }, SILENCE_MS);
    return awaited.finally(() => clearTimeout(timer));
  };
  const { ok, body, status } = await patiently(request('live', signal));
  if (!ok || !body) return { type: status === 401 ? 'refused' : 'gone' };
  const reader = body.pipeThrough(new TextDecoderStream()).getReader();
  for (let rest = ''; ; ) {
    const { done, value } = await patiently(reader.read());
    if (done) return { type: 'gone' };
    const lines = (rest + value).split('\n');
    rest = lines.pop() ?? '';
    for (const notice of lines.map((line): Notice => JSON.parse(line))) {
      if (notice.type !== 'heartbeat') [silent, checking] = [false, notice.type === 'checking'];
      hear(notice);
    }
    // A long check is silent too, and its verdict is still to come.
    if (silent && !checking) {
      await reader.cancel();
      return { type: 'silent' };
    }
  }
}
