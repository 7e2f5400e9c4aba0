/** A payload is what a call carried. Its event gets a keyed digest; `capture` says where the payload itself goes. */
import { hex } from '@scure/base';
import { hmacWith } from '#crypto';
import { parseJson } from '../base/json.ts';
import type { Draft, Event, HmacKey } from '../chain/event.ts';
import { hiddenNames, type KeptPayload, labelOf } from '../home/payloads.ts';
import { heldHmacKeys } from '../identity/credentials.ts';
import type { Config } from '../memory/config.ts';
import type { Workspace } from '../workspace/workspace.ts';
import { Redactor } from './redact.ts';
import { scrub } from './scrub.ts';

type PayloadDigester = (call: unknown, json: string) => string;

/**
 * The digest's key is derived, so no digest is ever the MAC of an event, and every event starts
 * with `{`, so no MAC is that key. The call's id goes in so that equal payloads do not show as equal.
 */
function payloadDigester(key: HmacKey): PayloadDigester {
  const mac = hmacWith(hex.decode(key.mac('mnema payload key')));
  return (call, json) => mac(`${typeof call === 'string' ? call : ''}\n${json}`);
}

/** The members of an intent or a result that can hold free text, such as an address or an error's message. */
const FREE_TEXT = ['path', 'purpose', 'source', 'outcome'];

/** Decides, for a writer, what of a call goes into the trail and what stays in the machine's home. */
export class Capture {
  private readonly level: Config['capture'];
  private readonly redactor: Redactor;
  private readonly digester: PayloadDigester;
  /** Each member's latest text, since most events repeat it. */
  private readonly latest = FREE_TEXT.map((name) => ({ name, text: '', clean: '' }));

  constructor({ capture, redact }: Config, key: HmacKey) {
    this.level = capture;
    this.redactor = new Redactor(redact);
    this.digester = payloadDigester(key);
  }

  /** The event's data as the trail gets it, and the payload to keep, if any. */
  split({ at, kind, actor, data: given }: Draft, payload: unknown): { data: Draft['data']; kept?: KeptPayload } {
    const isCall = kind === 'intent' || kind === 'result';
    if (!isCall && payload === undefined) return { data: given };
    // Unlike a spread, this gives an object that takes new members quickly.
    const data = Object.assign({}, given);
    if (isCall) this.redactFreeText(data);
    if (payload === undefined) return { data };
    const clean = scrub(payload, this.redactor);
    const json = JSON.stringify(clean);
    const digest = this.digester(data.call_id, json);
    data.payload_digest = digest;
    if (this.level === 'shared') data.payload = clean;
    if (this.level !== 'local') return { data };
    const label = labelOf({ actor, data });
    if (data.path !== given.path) label.hidden = hiddenNames(String(given.path));
    return { data, kept: { at, digest, label, json } };
  }

  private redactFreeText(data: Draft['data']): void {
    for (const member of this.latest) {
      const text = data[member.name];
      if (typeof text !== 'string') continue;
      if (text !== member.text) {
        member.text = text;
        member.clean = this.redactor.redact(text);
      }
      if (text !== member.clean) data[member.name] = member.clean;
    }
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
  for (const [{ digest, event }, json] of store.payloads.find(wanted)) {
    if (digesters.some((digester) => digester(event.data.call_id, json) === digest)) yield [event, parseJson(json)];
  }
}
