/** The page's side of the API. */
import { problemOf } from '../../base/errors.ts';
import type { Words } from '../../report/wording.ts';
import { type Answers, HEARTBEAT_MS, type Notice } from '../api.ts';

const SILENCE_MS = 3 * HEARTBEAT_MS;
const RETRY_MS = 1000;

/** `gone`: the connection ended. `silent`: it stands, and nothing comes. `refused`: the token is not the server's. */
export type Trouble = { type: 'gone' | 'silent' | 'refused' };

function request(path: string): Promise<Response> {
  const token = /\btoken=(\w+)/.exec(location.hash + location.search)?.[1] ?? '';
  return fetch(`/api/${path}`, { headers: { Authorization: `Bearer ${token}` } });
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
 * Listens for as long as the page is open. After any trouble only a new verification brings a
 * verdict again: so none outlives a stopped server or a sleeping machine.
 */
export async function listen(hear: (notice: Notice | Trouble) => void): Promise<never> {
  for (;;) {
    hear(await listenOnce(hear).catch((): Trouble => ({ type: 'gone' })));
    await new Promise((resolve) => setTimeout(resolve, RETRY_MS));
  }
}

async function listenOnce(hear: (notice: Notice | Trouble) => void): Promise<Trouble> {
  let silent = false;
  let checking = true;
  const patiently = <Value>(awaited: Promise<Value>): Promise<Value> => {
    const timer = setTimeout(() => {
      silent = true;
      hear({ type: 'silent' });
    }, SILENCE_MS);
    return awaited.finally(() => clearTimeout(timer));
  };
  const { ok, body, status } = await patiently(request('live'));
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
