import { all, PASS, read, table, write } from './table.ts';
import { type Adapter, type WrapOptions, wrapWith } from './wrap.ts';

export type { WrapOptions };

const OBSERVATIONS = 'observations {0.id|0.currentRecord.id|0}';

const MEMORY = table('memory', {
  ...all(
    write('threads/{item.threadId} messages/{item.id}', {
      each: '0.messages',
      payload: 'item.content',
      session: 'item.threadId',
    }),
    'saveMessages',
    'updateMessages',
  ),
  deleteMessages: write('messages/{item}', { each: '0' }),
  ...all(read('threads/{0.threadId}', { session: '0.threadId' }), 'getThreadById', 'listMessages'),
  listMessagesById: read('messages'),

  saveThread: write('threads/{0.thread.id}', { payload: '0.thread', session: '0.thread.id' }),
  ...all(
    write('threads/{0.id|0.threadId}', { payload: '0', session: '0.id|0.threadId' }),
    'updateThread',
    'patchThread',
    'updateThreadResourceId',
    'deleteThread',
  ),
  // What these two write comes from a function, so only their results show it.
  updateThreadMetadata: write('threads/{0.id}', { session: '0.id', creates: true }),
  mergeResourceWorkingMemory: write('resources/{0.resourceId}', { creates: true }),
  ...all(write('threads {0.newThreadId}', { payload: '0' }), 'copyThread', 'cloneThread'),
  listThreads: read('threads'),

  saveResource: write('resources/{0.resource.id}', { payload: '0.resource' }),
  updateResource: write('resources/{0.resourceId}', { payload: '0' }),
  ...all(read('resources/{0.resourceId}'), 'getResourceById', 'listMessagesByResourceId'),

  ...all(
    write(OBSERVATIONS, { payload: '0' }),
    'initializeObservationalMemory',
    'insertObservationalMemoryRecord',
    'updateObservationalMemoryConfig',
    'updateActiveObservations',
    'commitActiveObservations',
    'updateBufferedObservations',
    'appendBufferedObservations',
    'swapBufferedToActive',
    'createReflectionGeneration',
    'updateBufferedReflection',
    'swapBufferedReflectionToActive',
  ),
  clearObservationalMemory: write('resources/{1} threads/{0} observations'),
  ...all(read('resources/{1} threads/{0} observations'), 'getObservationalMemory', 'getObservationalMemoryHistory'),

  ...all(write(''), 'dangerouslyClearAll', 'prune'),
  // Locks, progress flags and counters, none of which a model is shown.
  ...all(PASS, 'supportsRunFencing', 'raiseRunFence', 'retireRunFence', 'setPendingMessageTokens'),
  ...all(PASS, 'setReflectingFlag', 'setObservingFlag', 'setBufferingObservationFlag', 'setBufferingReflectionFlag'),
  ...all(PASS, 'init', 'toRawConfig'),
});

const STORAGE = table('storage', {
  getStore: { makes: ([domain]) => (domain === 'memory' ? MEMORY : undefined) },
  stores: table('', { memory: MEMORY }),
  prune: write(''),
  // `clear` is a test aid of InMemoryStore. It is synchronous, so it could not wait for an intent.
  ...all(PASS, 'init', 'initKnowledge', 'close', 'toRawConfig', 'clear'),
});

export const adapter: Adapter = {
  source: 'mastra',
  takes: 'the storage, as in new Memory({ storage: wrap(storage) }): an agent writes to it past Memory',
  tables: { getStore: STORAGE, getResourceById: MEMORY },
};

/** Audits the memory domain of a Mastra storage. */
export function wrap<Storage extends object>(storage: Storage, options: WrapOptions = {}): Storage {
  return wrapWith(adapter, storage, options);
}
