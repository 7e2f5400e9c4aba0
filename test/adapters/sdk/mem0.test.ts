import './offline.ts';
import fs from 'node:fs';
import { MemoryClient } from 'mem0ai';
import { Memory } from 'mem0ai/oss';
import { expect, test, vi } from 'vitest';
import { adapter, wrap } from '../../../dist/lib/mem0.js';
import { auditedTrail, textUnder } from '../../support/audited.ts';
import { expectClassified } from './classified.ts';
import { serve } from './offline.ts';

const said = [{ role: 'user', content: 'I drink oolong' }];

test('the hosted client', async () => {
  const server = await serve(({ url }) => {
    if (url.includes('ping')) return { status: 'ok', org_id: 'o', project_id: 'p' };
    if (url.includes('gone')) return { httpStatus: 404 };
    return url.includes('add') ? [{ id: 'm1', memory: 'Likes tea' }, { id: 'm2' }] : { results: [] };
  });
  const { shell, trail, calls, results, payloads } = await auditedTrail();
  const plain = new MemoryClient({ apiKey: 'test', host: server.url });
  // `client` is its axios instance.
  expectClassified(plain, adapter.tables.deleteAll, ['client']);
  const client = wrap(plain, { trail, reads: true });

  expect(await client.add(said, { userId: 'u1' })).toHaveLength(2);
  await client.update('m1', { text: 'Likes coffee' });
  await client.batchUpdate(['m1', 'm2'].map((memoryId) => ({ memoryId, text: `New ${memoryId}` })));
  await client.batchDelete(['m1', 'm2']);
  await client.search('what about the divorce', { filters: { user_id: 'u1' } });
  await client.deleteAll({ userId: 'u1', runId: 'r1' });
  await expect(client.delete('gone')).rejects.toMatchObject({ name: 'MemoryNotFoundError' });

  expect(calls()).toEqual([
    'add users/u1/memories',
    'update memories/m1',
    'batchUpdate memories/m1',
    'batchUpdate memories/m2',
    'batchDelete memories/m1',
    'batchDelete memories/m2',
    'search users/u1/memories',
    'deleteAll users/u1/runs/r1/memories',
    'delete memories/gone error',
  ]);
  expect(server.requests.filter(({ url }) => url.includes('batch'))).toHaveLength(2);
  expect(results()[0].data.ids).toEqual(['m1', 'm2']);
  expect(payloads(results())[0][0].memory).toBe('Likes tea');
  expect(payloads().slice(0, 3)).toEqual([said, { text: 'Likes coffee' }, { memoryId: 'm1', text: 'New m1' }]);
  expect(textUnder(shell.person.home)).not.toContain('divorce');
});

/** Mem0's own store needs a compiled SQLite, so the vectors go to a map. */
function mapStore() {
  const points = new Map();
  return {
    insert: async (_, ids, payloads) => ids.map((id, index) => points.set(id, { id, payload: payloads[index] })),
    get: async (id) => points.get(id) ?? null,
    update: async (id, _, payload) => points.set(id, { id, payload }),
    delete: async (id) => points.delete(id),
    search: async () => [],
    list: async () => [[...points.values()], points.size],
  };
}

test('the open-source client', async () => {
  const server = await serve(({ url }) =>
    url.includes('embeddings')
      ? { data: [{ index: 0, embedding: [1, 0] }] }
      : { choices: [{ message: { content: '{"memory":[{"id":"0","text":"likes oolong"}]}' } }] },
  );
  const openai = { provider: 'openai', config: { apiKey: 'test', baseURL: server.url } };
  // Mem0 says at length what this kind of store cannot do.
  for (const level of ['error', 'warn', 'debug']) vi.spyOn(console, level).mockImplementation(() => {});
  const client = { addVectors() {}, similaritySearchVectorWithScore: () => [] };
  const vectorStore = { provider: 'langchain', config: { client, dimension: 2 } };
  const plain = new Memory({ embedder: openai, llm: openai, vectorStore, disableHistory: true });
  await plain._initPromise;
  Object.assign(plain.vectorStore, mapStore());

  const types = fs.readFileSync(new URL('node_modules/mem0ai/dist/oss/index.d.ts', import.meta.url), 'utf8');
  const declared = /^declare class Memory \{$.*?^\}$/ms.exec(types)[0];
  const hidden = [...declared.matchAll(/private (\w+)/g)].map(([, name]) => name);
  expectClassified(plain, adapter.tables.deleteAll, hidden);

  const { trail, calls, results } = await auditedTrail();
  const memory = wrap(plain, { trail });
  const [{ id }] = (await memory.add(said, { userId: 'u1' })).results;
  await memory.update(id, 'likes coffee');
  expect((await memory.get(id)).memory).toBe('likes coffee');
  await memory.delete(id);
  await memory.reset();
  expect(calls()).toEqual([
    'add users/u1/memories',
    `update memories/${id}`,
    `delete memories/${id}`,
    'reset memories',
  ]);
  expect(results()[0].data.ids).toEqual([id]);
});
