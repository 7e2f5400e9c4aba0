/** One line of `ingest`, as an event. Checked by hand instead of by a schema, because it runs for every line. */
import { MnemaError } from '../base/errors.ts';
import { isRecord, nestsTooDeeply, parseJson } from '../base/json.ts';
import { LIMITS } from '../base/limits.ts';
import { isoTime } from '../base/time.ts';
import type { EventInput } from '../write/writer.ts';

export type CallEvent = EventInput & {
  data: { call_id: string; path?: string; tenant?: string } & Record<string, unknown>;
};

function refuse(problem: string): never {
  throw new MnemaError('bad-input', problem, 'Send, for instance: {"type":"intent","operation":"put","call_id":"c1"}');
}

/** Null and empty text count as absent. A whole number, as ids often are, counts as its digits. */
function optional(value: unknown, name: string): string | undefined {
  if (value === undefined || value === null) return undefined;
  if (typeof value !== 'string' && !Number.isSafeInteger(value)) return refuse(`"${name}" must be text`);
  const text = String(value).trim();
  if (text.length <= LIMITS.ingestFieldCharacters) return text || undefined;
  throw new MnemaError('limit', `"${name}" is longer than ${LIMITS.ingestFieldCharacters} characters`, 'Shorten it');
}

function required(value: unknown, name: string): string {
  return optional(value, name) ?? refuse(`"${name}" is missing`);
}

function timestamp(value: unknown): string | undefined {
  const given = typeof value === 'number' ? value : optional(value, 'timestamp');
  try {
    return given === undefined ? undefined : isoTime(given);
  } catch (error) {
    if (!(error instanceof MnemaError)) throw error;
    throw new MnemaError(error.code, `the timestamp ${error.message}`, error.remedy, error);
  }
}

/** Members that the protocol does not have are passed over. No message quotes the line, which may hold a secret. */
export function parseEnvelope(line: string): CallEvent {
  const envelope = parseJson(line);
  if (!isRecord(envelope)) {
    if (!nestsTooDeeply(line)) return refuse('it is not a JSON object (NaN and trailing commas are not JSON)');
    throw new MnemaError('limit', `it nests deeper than ${LIMITS.jsonDepth} levels`, 'Flatten its payload');
  }
  const kind = required(envelope.type, 'type').toLowerCase();
  if (kind !== 'intent' && kind !== 'result') return refuse('"type" must be "intent" or "result"');
  const identity = envelope.identity ?? {};
  if (!isRecord(identity)) return refuse('"identity" must be an object');
  return {
    kind,
    actor: optional(identity.actor_id, 'identity.actor_id'),
    session: optional(identity.session_id, 'identity.session_id'),
    data: {
      call_id: required(envelope.call_id, 'call_id'),
      operation: required(envelope.operation, 'operation'),
      path: optional(envelope.memory_path, 'memory_path'),
      tenant: optional(identity.tenant_id, 'identity.tenant_id'),
      purpose: optional(envelope.purpose, 'purpose'),
      source: optional(envelope.source, 'source'),
      timestamp: timestamp(envelope.timestamp),
      outcome: kind === 'result' ? (optional(envelope.outcome, 'outcome') ?? 'success') : undefined,
    },
    payload: envelope.payload ?? undefined,
  };
}
