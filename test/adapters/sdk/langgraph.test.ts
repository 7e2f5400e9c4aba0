import './offline.ts';
import { Annotation, END, InMemoryStore, MemorySaver, START, StateGraph } from '@langchain/langgraph';
import { afterAll, afterEach, beforeAll, beforeEach, describe, expect, it, test } from 'vitest';
import { runWithContext } from '../../../dist/lib/index.js';
import { adapter, wrap } from '../../../dist/lib/langgraph.js';
import { auditedTrail } from '../../support/audited.ts';
import { expectClassified } from './classified.ts';

test('every method of a checkpointer and of a store is classified', () => {
  expectClassified(new MemorySaver(), adapter.tables.putWrites);
  const hidden =
    'getOperation putOperation listNamespacesOperation doesMatch filterItems scoreResults paginateResults ' +
    'extractTexts insertVectors getVectors cosineSimilarity';
  expectClassified(new InMemoryStore(), adapter.tables.listNamespaces, hidden.split(' '));
});

test("a graph's checkpoints and its store's batches are logged, in the caller's context", async () => {
  const { trail, calls, intents, payloads } = await auditedTrail();
  const checkpointer = wrap(new MemorySaver(), { trail });
  const store = wrap(new InMemoryStore(), { trail });
  const graph = new StateGraph(Annotation.Root({ name: Annotation() }))
    .addNode('remember', async ({ name }, config) => {
      await Promise.all([config.store.put(['users', 'u1'], 'name', { name }), config.store.get(['users'], 'other')]);
      await config.store.delete(['users', 'u1'], 'old');
      return { name: name.toUpperCase() };
    })
    .addEdge(START, 'remember')
    .addEdge('remember', END)
    .compile({ checkpointer, store });

  const config = { configurable: { thread_id: 't1' } };
  expect(await runWithContext({ tenant: 'acme' }, () => graph.invoke({ name: 'bud' }, config))).toEqual({
    name: 'BUD',
  });
  expect((await graph.getState(config)).values).toEqual({ name: 'BUD' });
  expect(new Set(intents().map(({ data }) => data.tenant))).toEqual(new Set(['acme']));
  await store.put(['team'], 'motto', { text: 'Tea' });
  await checkpointer.deleteThread('t1');

  expect(calls().filter((call) => call.startsWith('store'))).toEqual([
    'store.put users/u1/name',
    'store.delete users/u1/old',
    'store.put team/motto',
  ]);
  const saved = intents().filter(({ data }) => data.operation === 'checkpointer.put');
  expect(saved.at(-1)).toMatchObject({ session: 't1', data: { path: expect.stringMatching(/^threads\/t1\/check/) } });
  expect(payloads(saved).at(-1)).toMatchObject({ name: 'BUD' });
  expect(calls().join()).toContain('checkpointer.putWrites threads/t1/checkpoints/');
  expect(calls().at(-1)).toBe('checkpointer.deleteThread threads/t1');
});

test('reads are logged on request, and a list stays a generator', async () => {
  const { trail, calls } = await auditedTrail();
  const saver = wrap(new MemorySaver(), { trail, reads: true });
  const config = { configurable: { thread_id: 't1' } };
  for (const id of ['a', 'b']) await saver.put(config, { v: 4, id, channel_values: {} }, {});
  const ids = [];
  for await (const { checkpoint } of saver.list(config)) ids.push(checkpoint.id);
  expect(ids).toEqual(['b', 'a']);
  await wrap(new InMemoryStore(), { trail, reads: true }).batch([
    { namespacePrefix: ['users'] },
    { limit: 1, offset: 0 },
  ]);
  expect(calls().slice(2)).toEqual(['checkpointer.list threads/t1', 'store.search users', 'store.listNamespaces']);
});

// LangGraph's own suite for checkpointers takes the test functions from the globals.
Object.assign(globalThis, { describe, it, expect, beforeAll, afterAll, beforeEach, afterEach });
const { validate } = await import('@langchain/langgraph-checkpoint-validation');
const { trail } = await auditedTrail();
validate({ checkpointerName: 'MemorySaver', createCheckpointer: () => wrap(new MemorySaver(), { trail }) });
