/**
 * An adapter is a table that says what each member of an SDK's object is. A pointer such as `1.agent_id`
 * names a part of a call's arguments: here the member `agent_id` of the second.
 */
import type { AuditedCall } from '../observe/audited-call.ts';

export type SdkCall = AuditedCall & { access: 'read' | 'write' };

export interface Method {
  /** One call for each item of a batch. */
  calls(operation: string, args: readonly unknown[]): SdkCall[];
  /** The method returns an async generator instead of a promise. */
  streams?: boolean;
}

/** A method that returns another object of the SDK, or a promise of one. */
export interface Maker {
  makes(args: readonly unknown[]): Table | undefined;
}

/** For a method that neither reads nor writes memory. */
export const PASS = 'pass';

export interface Table {
  /** What stands before a method's name in the name of its operation. */
  name: string;
  members: Readonly<Record<string, Method | Maker | Table | typeof PASS>>;
}

interface Shape {
  /** A pointer to what is written. A list of pointers gives a list. */
  payload?: string | readonly string[];
  /** A pointer to the SDK's own name for the conversation. */
  session?: string;
  /** A pointer to a list, each item of which is a call of its own, and is pointed to as `item`. */
  each?: string;
  /** The method returns what it created: an object with an `id`, a list of them, or such a list as `results`. */
  creates?: boolean;
}

const LONGEST_NAME = 512;
const MOST_IDS = 200;

/** `path` has pointers in braces. Its pieces are parted by spaces, and one with a pointer to nothing is left out. */
export function write(path: string, shape: Shape = {}): Method {
  return method('write', path, shape);
}

/** A read has no payload, so that search text is kept nowhere. */
export function read(path: string, shape: Pick<Shape, 'session'> = {}): Method {
  return method('read', path, shape);
}

export function table(name: string, members: Table['members']): Table {
  return { name, members };
}

/** The same entry for many members. */
export function all<Entry>(entry: Entry, ...names: string[]): Record<string, Entry> {
  return Object.fromEntries(names.map((name) => [name, entry]));
}

function method(access: SdkCall['access'], path: string, { payload, session, each, creates }: Shape): Method {
  const call = (operation: string, scope: object): SdkCall => ({
    access,
    operation,
    path: fill(path, scope),
    session: session && nameAt(scope, session),
    payload: typeof payload === 'string' ? at(scope, payload) : payload?.map((pointer) => at(scope, pointer)),
    created: creates ? idsIn : undefined,
  });
  return {
    calls(operation, args) {
      const items = each && at(args, each);
      if (!Array.isArray(items) || items.length === 0) return [call(operation, args)];
      return items.map((item) => call(operation, { ...args, item }));
    },
  };
}

/** Undefined wherever the way ends, so that wrong arguments reach the SDK, which has its own errors for them. */
export function at(scope: unknown, pointer: string): unknown {
  let value = scope;
  for (const name of pointer.split('.'))
    value = typeof value === 'object' && value !== null ? Reflect.get(value, name) : undefined;
  return value;
}

/** The first of the pointers, parted by `|`, that leads to text, a number or a list of them. */
function nameAt(scope: unknown, pointers: string): string | undefined {
  const isName = (part: unknown): boolean => typeof part === 'string' || typeof part === 'number';
  for (const pointer of pointers.split('|')) {
    const parts = [at(scope, pointer)].flat();
    const name = parts.every(isName) ? parts.join('/') : '';
    if (name !== '') return name.slice(0, LONGEST_NAME);
  }
  return undefined;
}

function fill(path: string, scope: object): string | undefined {
  const pieces = path.split(' ').flatMap((piece) => {
    const parts = piece.split(/[{}]/).map((part, index) => (index % 2 === 0 ? part : nameAt(scope, part)));
    return parts.includes(undefined) ? [] : parts.join('');
  });
  return pieces.join('/') || undefined;
}

function idsIn(returned: unknown): string[] {
  const things = [at(returned, 'results') ?? returned].flat();
  return things.slice(0, MOST_IDS).flatMap((thing) => nameAt(thing, 'id') ?? []);
}
