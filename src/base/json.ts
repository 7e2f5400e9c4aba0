import * as v from 'valibot';
import { LIMITS } from './limits.ts';

/** Parses JSON that an outsider wrote; undefined if it is not JSON or nests past the limit. */
export function parseJson(text: string): unknown {
  return nestsTooDeeply(text) ? undefined : parseOwnJson(text);
}

/** Parses JSON that this machine wrote; undefined if it was cut short. */
export function parseOwnJson(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}

/** The value, if the text is JSON that fits the schema. */
export function parseAs<Schema extends v.GenericSchema>(
  schema: Schema,
  text: string,
): v.InferOutput<Schema> | undefined {
  return fit(schema, parseJson(text));
}

export function fit<Schema extends v.GenericSchema>(schema: Schema, value: unknown): v.InferOutput<Schema> | undefined {
  const result = v.safeParse(schema, value, { abortEarly: true });
  return result.success ? result.output : undefined;
}

export function isRecord(value: unknown): value is Record<string, unknown> {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}

/** Looks at the text, so that hostile nesting, in depth or in number, is refused before anything is built from it. */
export function nestsTooDeeply(text: string): boolean {
  // Each level takes two brackets, one of which opens.
  if (text.length <= 2 * LIMITS.jsonDepth) return false;
  if (text.split(/[[{]/, LIMITS.jsonDepth + 2).length <= LIMITS.jsonDepth + 1) return false;
  let depth = 0;
  let containers = 0;
  let quoted = false;
  for (let index = 0; index < text.length; index++) {
    const char = text[index];
    if (char === '"') quoted = !quoted;
    else if (quoted) index += char === '\\' ? 1 : 0;
    else if (char === ']' || char === '}') depth--;
    else if (char === '[' || char === '{') {
      if (++depth > LIMITS.jsonDepth || ++containers > LIMITS.jsonContainers) return true;
    }
  }
  return false;
}

/** 32 bytes in lower-case hex: a digest, a root, a fingerprint or a MAC. */
export const Hex32 = v.pipe(v.string(), v.regex(/^[0-9a-f]{64}$/));
export const Count = v.pipe(v.number(), v.safeInteger(), v.minValue(1));
