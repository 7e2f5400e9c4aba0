/** The page's side of the API. */
import type { Words } from '../../../findings/finding.ts';
import { type Answers, HEARTBEAT_MS, type Notice } from '../../api.ts';

const SILENCE_MS = 3 * HEARTBEAT_MS;
const RETRY_MS = 1000;

/**
 * `gone`: the connection ended. `silent`: it stands, and nothing comes. `refused`: the token is not
 * the server's. `hidden`: the page is out of view, and has hung up so that the server can rest.
 */
export type Trouble = { type: 'gone' | 'silent' | 'refused' | 'hidden' };

/** The server's reason for giving no answer. `passing` is set where asking again may help. */
export interface Failure extends Words {
  passing: boolean;
}

function fromAddress(name: string): string {
  return new URLSearchParams(`${location.hash.slice(1)}&${location.search.slice(1)}`).get(name) ?? '';
}

/** The address of this page for another trail that the server knows. */
export function addressOf(trail: string): string {
  return `#${new URLSearchParams({ token: fromAddress('token'), trail })}`;
}

function request(name: string, query: Record<string, string>, signal?: AbortSignal): Promise<Response> {
  const headers = { Authorization: `Bearer ${/^\w*/.exec(fromAddress('token'))?.[0]}` };
  return fetch(`/api/${name}?${new URLSearchParams({ ...query, trail: fromAddress('trail') })}`, { headers, signal });
}

export async function ask<Name extends keyof Answers>(
  name: Name,
  query: Record<string, string> = {},
): Promise<Answers[Name] | Failure> {
  try {
    const response = await request(name, query);
    const answer = await response.json();
    return response.ok ? answer : { ...answer, passing: response.status >= 500 };
  } catch {
    return { message: 'The server did not answer.', remedy: 'The page is trying again.', passing: true };
  }
}

export function isFailure(answer: object): answer is Failure {
  return 'passing' in answer;
}

/**
 * Gives a function that runs `load`, one at a time: calls that come meanwhile add up to one more.
 * While `load` gives a failure that may pass, it is run again after a growing pause.
 */
export function refresher(load: () => Promise<object | undefined>): () => void {
  let running = false;
  let again = false;
  let failures = 0;
  let retry: ReturnType<typeof setTimeout> | undefined;
  const start = async (): Promise<void> => {
    again = running;
    if (running) return;
    running = true;
    clearTimeout(retry);
    const answer = await load().finally(() => {
      running = false;
    });
    failures = answer && isFailure(answer) && answer.passing ? failures + 1 : 0;
    if (again) await start();
    else if (failures > 0) retry = setTimeout(start, RETRY_MS * Math.min(failures, 10));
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
  const { ok, body, status } = await patiently(request('live', {}, signal));
  if (!ok || !body) return { type: status === 401 || status === 403 ? 'refused' : 'gone' };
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
