/** Wraps an SDK's object in a proxy that audits the methods in its table, and leaves all else as it is. */
import { MnemaError } from '../base/errors.ts';
import type { Trail } from '../library/trail.ts';
import { type CallContext, overlay } from '../observe/audited-call.ts';
import { auditedRequest } from './request.ts';
import { type Maker, type Method, PASS, type SdkCall, type Table } from './table.ts';
import { trailFor } from './trails.ts';

export interface WrapOptions extends CallContext {
  /** An open trail, or a folder to look for one from, upward. The default is the current folder. */
  trail?: Trail | string;
  /** Log reads too. */
  reads?: boolean;
}

/** Runs `work` between the intents and the results of these calls. */
export type Audit = (calls: SdkCall[], work: () => unknown) => Promise<unknown>;

export interface Adapter {
  source: string;
  /** What can be wrapped, for the error when something else is. */
  takes: string;
  /** The table of the first member here that the object has. */
  tables: Readonly<Record<string, Table>>;
  /** Its methods return requests, which are more than promises. */
  requests?: boolean;
}

type Callable = (...args: unknown[]) => unknown;

/** `around` lets an adapter add to what is done for each call. */
export function wrapWith<Target extends object>(
  adapter: Adapter,
  target: Target,
  options: WrapOptions,
  around: (audit: Audit) => Audit = (audit) => audit,
): Target {
  const table = Object.entries(adapter.tables).find(([member]) => member in Object(target))?.[1];
  if (!table) throw new MnemaError('usage', `the ${adapter.source} adapter cannot wrap this`, `Pass ${adapter.takes}`);
  const trail = trailFor(options.trail);
  const audit: Audit = async (calls, work) =>
    trail().audit(
      calls.map((call) => ({ ...call, ...overlay(call, options), source: adapter.source })),
      work,
    );
  return new Wrapper(adapter, around(audit), options.reads === true).wrap(target, table);
}

class Wrapper {
  private readonly adapter: Adapter;
  private readonly audit: Audit;
  private readonly reads: boolean;
  private readonly proxies = new WeakMap<object, object>();

  constructor(adapter: Adapter, audit: Audit, reads: boolean) {
    this.adapter = adapter;
    this.audit = audit;
    this.reads = reads;
  }

  /** Methods run on the object itself: private fields work, and one method's calls of another are not logged again. */
  wrap<Target extends object>(target: Target, table: Table): Target {
    const known = this.proxies.get(target);
    if (known) return known as Target;
    const members = new Map<string, { value: unknown; wrapped: unknown }>();
    const get = (_: Target, name: string | symbol): unknown => {
      const value: unknown = Reflect.get(target, name);
      if (typeof name === 'symbol' || name === 'constructor' || Object(value) !== value) return value;
      if (members.get(name)?.value !== value)
        members.set(name, { value, wrapped: this.member(target, table, name, value) });
      return members.get(name)?.wrapped;
    };
    // A proxy may not answer differently from a frozen object, so there it stands on a copy.
    const base = Object.isFrozen(target) ? Object.setPrototypeOf({ ...target }, Object.getPrototypeOf(target)) : target;
    const proxy = new Proxy<Target>(base, { get, set: (_, name, value) => Reflect.set(target, name, value) });
    this.proxies.set(target, proxy);
    return proxy;
  }

  private member(target: object, table: Table, name: string, value: unknown): unknown {
    const entry = (Object.hasOwn(table.members, name) && table.members[name]) || PASS;
    if (entry !== PASS && 'members' in entry) return this.wrap(Object(value), entry);
    if (typeof value !== 'function') return value;
    const operation = table.name ? `${table.name}.${name}` : name;
    const apply = (method: Callable, _: unknown, args: unknown[]): unknown => {
      const run = (): unknown => Reflect.apply(method, target, args);
      if (entry !== PASS)
        return 'makes' in entry ? this.made(entry, args, run()) : this.call(entry, operation, args, run);
      const returned = run();
      return returned === target ? this.proxies.get(target) : returned;
    };
    return new Proxy(value as Callable, { apply });
  }

  private made(maker: Maker, args: unknown[], returned: unknown): unknown {
    if (returned instanceof Promise) return returned.then((value) => this.made(maker, args, value));
    const table = maker.makes(args);
    return table && returned ? this.wrap(returned, table) : returned;
  }

  private call(method: Method, operation: string, args: unknown[], run: () => unknown): unknown {
    const calls = method.calls(operation, args).filter(({ access }) => access === 'write' || this.reads);
    if (calls.length === 0) return run();
    const audit = (work: () => unknown): Promise<unknown> => this.audit(calls, work);
    if (method.streams) return auditedStream(audit, run() as AsyncGenerator);
    return this.adapter.requests ? auditedRequest(audit, run) : audit(run);
  }
}

/** A generator does nothing until it is asked for an item, so the call is its first step. */
async function* auditedStream(
  audit: (work: () => unknown) => Promise<unknown>,
  stream: AsyncGenerator,
): AsyncGenerator {
  try {
    const first = (await audit(() => stream.next())) as IteratorResult<unknown>;
    if (first.done) return first.value;
    yield first.value;
    return yield* stream;
  } finally {
    await stream.return(undefined);
  }
}
