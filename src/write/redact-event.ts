/** Every line of a trail is made from a draft that has passed through here, in the writer or in the sealer. */

import * as v from 'valibot';
import { isRecord } from '../base/json.ts';
import { isSecretMember } from '../base/secret-shapes.ts';
import type { Draft, HmacKey } from '../chain/event.ts';
import { ForgetData } from '../chain/forget-data.ts';
import { RepairData, SHELVE } from '../chain/kinds.ts';
import { TestData } from '../chain/test-data.ts';
import { WriteData } from '../chain/write-data.ts';
import { WriteDetails } from '../chain/write-details.ts';
import { REDACTED, Redactor } from './redact.ts';
import { idRedactor } from './redacted-ids.ts';

/** The members of `data` that hold ids, by which events are grouped or paired. A test's `name` is one too. */
const IDS = new Set(['call_id', 'other_calls', 'operation', 'tenant', 'actor', 'parent', 'others']);

/** What a person types into an authority event. The rest of one is paths and digests, which must stay exact. */
const TYPED = ['message', 'reason'];

/** The kinds of activity whose paths and digests must stay exact. A schema names the members that do. */
const EXACT = new Map<string, v.GenericSchema & { entries: object }>([
  ['write', v.object({ ...WriteData.entries, ...v.pick(WriteDetails, ['sources', 'undoes']).entries })],
  [SHELVE, WriteData],
  ['repair', RepairData],
  ['test', TestData],
  ['forget', ForgetData],
]);

/** More texts than this are not remembered. */
const MOST_REMEMBERED = 256;
const LONGEST_REMEMBERED = 256;

type Clean = (text: string) => string;

/** Most events repeat the texts of those before them. */
function remembering(clean: Clean): Clean {
  const known = new Map<string, string>();
  return (text) => {
    let result = known.get(text);
    if (result !== undefined) return result;
    result = clean(text);
    if (known.size === MOST_REMEMBERED) known.clear();
    if (text.length <= LONGEST_REMEMBERED) known.set(text, result);
    return result;
  };
}

export class EventRedactor {
  readonly redactor: Redactor;
  readonly id: Clean;
  private readonly text: Clean;

  /** `founding` is the project's first HMAC key. Throws for a pattern that RE2 does not take. */
  constructor(patterns: readonly string[], founding: HmacKey) {
    this.redactor = new Redactor(patterns);
    this.id = remembering(idRedactor(this.redactor, founding));
    this.text = remembering((text) => this.redactor.redact(text));
  }

  /** A copy of an activity event without its secrets. Throws, as `JSON.stringify` does, for data that is not JSON. */
  activity({ at, kind, actor, agent, session, data: given }: Draft): Draft {
    const { id, text } = this;
    const schema = EXACT.get(kind);
    const exact = schema && v.is(schema, given) ? schema.entries : undefined;
    const data: Draft['data'] = {};
    for (const name of Object.keys(given)) {
      const value = given[name];
      if (IDS.has(name) || (kind === 'test' && name === 'name')) data[name] = redactValue(value, id);
      else if (exact && Object.hasOwn(exact, name)) data[name] = value;
      else
        data[name === '__proto__' ? '[__proto__]' : text(name)] = isSecretMember(name, value)
          ? REDACTED
          : redactValue(value, text);
    }
    return { at, kind: id(kind), actor: id(actor), agent: agent && id(agent), session: session && id(session), data };
  }

  /** A copy of an authority event's data without its secrets. */
  authority(given: Draft['data']): Draft['data'] {
    const data = { ...given };
    for (const name of TYPED) if (name in data) data[name] = redactValue(data[name], this.text);
    return data;
  }
}

function redactValue(value: unknown, clean: Clean): unknown {
  if (typeof value === 'string') return clean(value);
  if (typeof value !== 'object' || value === null) return value;
  return JSON.parse(JSON.stringify(value) ?? 'null', (name, member: unknown) => {
    if (isSecretMember(name, member)) return REDACTED;
    if (typeof member === 'string') return clean(member);
    return isRecord(member) ? Object.fromEntries(Object.entries(member).map(([key, it]) => [clean(key), it])) : member;
  });
}
