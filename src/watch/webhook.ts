/** Tells the address in the signed config of drift, in the form of Standard Webhooks. No file content is sent. */
import { createHmac, randomUUID } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import { request } from '../anchor/request.ts';
import { MnemaError, messageOf } from '../base/errors.ts';
import { LIMITS } from '../base/limits.ts';
import { settingsInForce } from '../check/settings-in-force.ts';
import { appendKey } from '../identity/credentials.ts';
import type { Workspace } from '../workspace/workspace.ts';
import type { Alarm } from './watch.ts';

const TIMEOUT_MS = 10_000;
const PAUSES_MS = [500, 2000, 10_000, 60_000];

/**
 * The key that signs what goes to one address. It tells nothing of the HMAC key, or of another
 * address's key. No event line starts as this text does, so it is no event's `mac`.
 */
export function webhookKey(workspace: Workspace, url: string): Buffer {
  return Buffer.from(appendKey(workspace).mac(`mnema webhook key\n${url}`), 'hex');
}

/** Sends one message at a time. Alarms that come meanwhile are joined into the next. */
export class Webhook {
  private readonly workspace: Workspace;
  private readonly failed: (error: unknown) => void;
  private readonly stop: AbortSignal;
  private target?: { url: string; key: Buffer };
  private next?: Alarm & { omitted: number };
  private sending: Promise<void> = Promise.resolve();

  constructor(workspace: Workspace, failed: (error: unknown) => void, stop: AbortSignal) {
    this.workspace = workspace;
    this.failed = failed;
    this.stop = stop;
  }

  tell(alarm: Alarm): void {
    const waiting = this.next;
    const files = [...(waiting?.files ?? []), ...alarm.files];
    const findings = [...(waiting?.findings ?? []), ...alarm.findings];
    const over = files.splice(LIMITS.webhookItems).length + findings.splice(LIMITS.webhookItems).length;
    this.next = { ...alarm, files, findings, omitted: (waiting?.omitted ?? 0) + over };
    if (waiting) return;
    this.sending = this.sending
      .then(() => this.send())
      .catch((error: unknown) => (this.stop.aborted ? undefined : this.failed(error)));
  }

  private async send(): Promise<void> {
    const data = this.next;
    this.next = undefined;
    const message = { type: 'mnema.drift', timestamp: new Date().toISOString(), data };
    if (this.target) await callWebhook(this.target.url, this.target.key, message, this.stop);
  }

  /** Takes the address that is in force. It stays until the next time, so breaking the trail does not silence it. */
  async aim(): Promise<void> {
    const workspace = this.workspace.fresh();
    const url = (await settingsInForce(workspace)).config.webhook;
    this.target = url === undefined ? undefined : { url, key: webhookKey(workspace, url) };
  }
}

/** Resolves once the receiver has taken the message. Every attempt has the same id, so that it can drop repeats. */
async function callWebhook(url: string, key: Buffer, message: object, stop: AbortSignal): Promise<void> {
  const id = `msg_${randomUUID()}`;
  const body = JSON.stringify(message);
  for (let attempt = 0; ; attempt++) {
    const answer = await post(url, key, id, body, stop).catch(failureOf);
    if (typeof answer === 'number' && answer >= 200 && answer < 300) return;
    const pause = PAUSES_MS[attempt];
    const passing = typeof answer === 'string' || answer >= 500 || answer === 408 || answer === 429;
    if (!passing || pause === undefined) {
      const why = typeof answer === 'string' ? answer : `it answered with HTTP status ${answer}`;
      throw new MnemaError('unchecked', `the webhook was not told: ${why}`, `Check the receiver at ${url}`);
    }
    await sleep(pause, undefined, { signal: stop });
  }
}

/** A redirect is not followed, and the body of the answer is not read. */
function post(url: string, key: Buffer, id: string, body: string, stop: AbortSignal): Promise<number> {
  const timestamp = String(Math.floor(Date.now() / 1000));
  const signature = createHmac('sha256', key).update(`${id}.${timestamp}.${body}`).digest('base64');
  const headers = {
    'content-type': 'application/json',
    'webhook-id': id,
    'webhook-timestamp': timestamp,
    'webhook-signature': `v1,${signature}`,
  };
  const signal = AbortSignal.any([stop, AbortSignal.timeout(TIMEOUT_MS)]);
  return request(url, { headers, body }, signal, ({ statusCode = 0 }) => statusCode);
}

function failureOf(error: unknown): string {
  return messageOf(error instanceof Error && error.cause ? error.cause : error);
}
