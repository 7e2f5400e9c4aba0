/** A payload is what a call carried. Its event gets a keyed digest; `capture` says where the payload itself goes. */
import { hex } from '@scure/base';
import { random } from '#crypto';
import { parseJson } from '../base/json.ts';
import type { Draft, Event, HmacKey } from '../chain/event.ts';
import { hiddenNames, type KeptPayload, labelOf } from '../home/payloads.ts';
import { heldHmacKeys } from '../identity/credentials.ts';
import type { Config } from '../memory/config.ts';
import type { Workspace } from '../workspace/workspace.ts';
import { keepablePayload } from './keepable-payload.ts';
import { EventRedactor } from './redact-event.ts';
import { keyedDigester } from './redacted-ids.ts';

type PayloadDigester = (call: unknown, json: string) => string;

/** The call's id goes in so that equal payloads do not show as equal. */
function payloadDigester(key: HmacKey): PayloadDigester {
  const digest = keyedDigester(key, 'payload');
  return (call, json) => digest(`${typeof call === 'string' ? call : ''}\n${json}`);
}

/** Decides, for a writer, what of an event goes into the trail and what stays in the machine's home. */
export class Capture {
  private readonly level: Config['capture'];
  private readonly events: EventRedactor;
  private readonly digester: PayloadDigester;

  /** `key` is the HMAC key in force, and `founding` the project's first. */
  constructor({ capture, redact }: Config, key: HmacKey, founding: HmacKey) {
    this.level = capture;
    this.events = new EventRedactor(redact, founding);
    this.digester = payloadDigester(key);
  }

  /** The event as the trail gets it, and the payload to keep, if any. */
  split(given: Draft, payload: unknown, isPrivate = false): { event: Draft; kept?: KeptPayload } {
    const event = this.events.activity(given);
    if (payload === undefined) return { event };
    const { data } = event;
    const clean = keepablePayload(payload, this.events.redactor);
    const json = JSON.stringify(clean);
    const salt = isPrivate ? hex.encode(random(16)) : '';
    const digest = this.digester(data.call_id, salt + json);
    data.payload_digest = digest;
    const isShared = this.level === 'shared' && !isPrivate;
    if (isShared) data.payload = clean;
    if (isShared || this.level === 'off') return { event };
    const label = labelOf(event);
    if (salt) label.salt = salt;
    if (data.path !== given.data.path) label.hidden = hiddenNames(String(given.data.path));
    return { event, kept: { at: event.at, digest, label, json } };
  }
}

/**
 * The payloads of a run of events, in no order and one at a time: those that the events carry, and
 * those that this machine keeps and that match their digests. An event with neither is left out.
 */
export function* readPayloads<Logged extends Pick<Event, 'at' | 'data'>>(
  workspace: Workspace,
  events: Iterable<Logged>,
): Generator<[event: Logged, payload: unknown]> {
  const wanted: { at: string; digest: string; event: Logged }[] = [];
  for (const event of events) {
    const { payload, payload_digest: digest } = event.data;
    if (payload !== undefined) yield [event, payload];
    else if (typeof digest === 'string') wanted.push({ at: event.at, digest, event });
  }
  const project = wanted.length > 0 ? workspace.claimedProject() : undefined;
  if (!project) return;
  const store = workspace.storeOf(project.id);
  const digesters = heldHmacKeys(workspace, store).map(payloadDigester).reverse();
  for (const [{ digest, event }, json, salt] of store.payloads.find(wanted)) {
    if (digesters.some((digester) => digester(event.data.call_id, salt + json) === digest))
      yield [event, parseJson(json)];
  }
}
