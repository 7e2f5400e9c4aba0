import { all, at, type Method, PASS, read, table, write } from './table.ts';
import { type Adapter, type WrapOptions, wrapWith } from './wrap.ts';

export type { WrapOptions };

const session = '0.configurable.thread_id';
const THREAD = `threads/{${session}} {0.configurable.checkpoint_ns}`;

const SAVER = table('checkpointer', {
  put: write(`${THREAD} checkpoints/{1.id}`, { session, payload: '1.channel_values' }),
  putWrites: write(`${THREAD} checkpoints/{0.configurable.checkpoint_id}`, { session, payload: '1' }),
  deleteThread: write('threads/{0}', { session: '0' }),
  ...all(read(THREAD, { session }), 'get', 'getTuple'),
  list: { ...read(THREAD, { session }), streams: true },
  getDeltaChannelHistory: read('threads/{0.config.configurable.thread_id}'),
  ...all(PASS, 'getNextVersion', 'toJSON'),
});

const ITEMS = {
  put: write('{0} {1}', { payload: '2' }),
  delete: write('{0} {1}'),
  get: read('{0} {1}'),
  search: read('{0}'),
  listNamespaces: read(''),
};

/** Inside a graph every operation arrives in a batch. It is logged as the method that would have made it. */
const batch: Method = {
  calls: (_, [operations]) =>
    [operations].flat().flatMap((operation) => {
      const name = methodFor(Object(operation));
      const namespace = at(operation, 'namespace') ?? at(operation, 'namespacePrefix');
      return ITEMS[name].calls(`store.${name}`, [namespace, at(operation, 'key'), at(operation, 'value')]);
    }),
};

function methodFor(operation: object): keyof typeof ITEMS {
  if ('value' in operation) return operation.value === null ? 'delete' : 'put';
  if ('namespacePrefix' in operation) return 'search';
  return 'key' in operation ? 'get' : 'listNamespaces';
}

const STORE = table('store', { ...ITEMS, batch, ...all(PASS, 'start', 'stop') });

export const adapter: Adapter = {
  source: 'langgraph',
  takes: 'a checkpointer or a store',
  tables: { putWrites: SAVER, listNamespaces: STORE },
};

/** Audits a checkpointer or a store. */
export function wrap<Memory extends object>(memory: Memory, options: WrapOptions = {}): Memory {
  return wrapWith(adapter, memory, options);
}
