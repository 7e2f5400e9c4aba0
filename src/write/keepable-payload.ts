/** Turns any value into what may be kept of it: plain JSON, with no secrets, and no larger than the cap. */
import { LIMITS } from '../base/limits.ts';
import { isSecretMember } from '../base/secret-shapes.ts';
import { REDACTED, type Redactor } from './redact.ts';

const CUT = '[cut]';
const DEEPEST = 32;
/** What each value counts for beside its text, so that many small ones reach the cap too. */
const VALUE_COST = 6;

/** `keepablePayload` never throws, never changes the value, and stops looking at the cap, however large the value is. */
export function keepablePayload(payload: unknown, redactor: Redactor): unknown {
  let room: number = LIMITS.payloadCharacters;
  const ancestors: object[] = [];

  const text = (whole: string): string => {
    const length = Math.min(whole.length, Math.max(room, 0));
    const clean = redactor.redact(whole, length);
    room -= Math.max(length, clean.length);
    return length < whole.length ? clean + CUT : clean;
  };

  const list = (items: Iterable<unknown>): unknown[] => {
    const kept: unknown[] = [];
    for (const item of items) {
      if (room <= 0) return [...kept, CUT];
      kept.push(value(item));
    }
    return kept;
  };

  const record = (members: object): Record<string, unknown> => {
    const kept: Record<string, unknown> = {};
    for (const [name, member] of Object.entries(members)) {
      if (room <= 0) return { ...kept, [CUT]: CUT };
      kept[name === '__proto__' ? '[__proto__]' : text(name)] = value(isSecretMember(name, member) ? REDACTED : member);
    }
    return kept;
  };

  const object = (given: object): unknown => {
    if (ArrayBuffer.isView(given) || given instanceof ArrayBuffer) return `[${given.byteLength} bytes]`;
    if (Array.isArray(given) || given instanceof Set) return list(given);
    if (given instanceof Map) return record(Object.fromEntries(given));
    if (given instanceof Error) return record({ name: given.name, message: given.message });
    return 'toJSON' in given && typeof given.toJSON === 'function' ? value(given.toJSON()) : record(given);
  };

  const value = (given: unknown): unknown => {
    room -= VALUE_COST;
    if (typeof given === 'string' || typeof given === 'bigint') return text(String(given));
    if (typeof given === 'function' || typeof given === 'symbol') return undefined;
    if (typeof given !== 'object' || given === null) return given;
    if (ancestors.length >= DEEPEST || ancestors.includes(given)) return CUT;
    ancestors.push(given);
    try {
      return object(given);
    } catch {
      // A getter or a `toJSON` of the caller's must not stop the call that it was handed to.
      return '[unreadable]';
    } finally {
      ancestors.pop();
    }
  };

  return value(payload) ?? null;
}
