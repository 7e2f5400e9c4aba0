import './offline.ts';
import { Agent } from '@mastra/core/agent';
import { Mastra } from '@mastra/core/mastra';
import { InMemoryStore } from '@mastra/core/storage';
import { Memory } from '@mastra/memory';
import { expect, test } from 'vitest';
import { adapter, wrap } from '../../../dist/lib/mastra.js';
import { auditedTrail } from '../../support/audited.ts';
import { expectClassified } from './classified.ts';

/** A model that first updates the working memory, then answers. */
function mockModel() {
  const input = JSON.stringify({ memory: '# User\n- Name: bud' });
  const turns = [[{ type: 'tool-call', toolCallId: 'c1', toolName: 'updateWorkingMemory', input }]];
  return {
    specificationVersion: 'v2',
    provider: 'mock',
    modelId: 'mock',
    supportedUrls: {},
    async doGenerate() {
      const content = turns.shift() ?? [{ type: 'text', text: 'Hello, bud.' }];
      const usage = { inputTokens: 1, outputTokens: 1, totalTokens: 2 };
      return { content, finishReason: content[0].text ? 'stop' : 'tool-calls', usage, warnings: [] };
    },
  };
}

test('every method of a storage and of its memory domain is classified', () => {
  const hidden =
    'assertFence resolveIncludedMessages parseStoredMessage sortThreads getObservationalMemoryKey parseOrderBy ' +
    'getObservationalMemoryHead resolveLiveObservationalMemoryRecord rollOverObservationalMemory deepMergeConfig ' +
    'findObservationalMemoryRecordById validateMetadataKeys validatePagination validatePaginationInput';
  expectClassified(new InMemoryStore(), adapter.tables.getStore, hidden.split(' '));
});

test.each(['Memory', 'Mastra'])('what agent.generate() stores is logged, with the storage given to %s', async (to) => {
  const { trail, calls, intents, payloads } = await auditedTrail();
  const plain = new InMemoryStore();
  const storage = wrap(plain, { trail });
  const memory = new Memory({ ...(to === 'Memory' && { storage }), options: { workingMemory: { enabled: true } } });
  const agent = new Agent({ id: 'helper', name: 'helper', instructions: 'Help.', model: mockModel(), memory });
  if (to === 'Mastra') new Mastra({ agents: { agent }, storage, logger: false });

  const { text } = await agent.generate('Call me bud', { memory: { thread: 't1', resource: 'u1' } });
  expect(text).toBe('Hello, bud.');
  const { messages } = await plain.stores.memory.listMessages({ threadId: 't1' });
  expect(messages.length).toBeGreaterThan(1);
  for (const { id } of messages) expect(calls()).toContain(`memory.saveMessages threads/t1/messages/${id}`);
  expect(calls()).toEqual(
    expect.arrayContaining(['memory.saveThread threads/t1', 'memory.updateResource resources/u1']),
  );
  expect(JSON.stringify(payloads())).toMatch(/Call me bud/);
  expect(JSON.stringify(payloads())).toMatch(/Name: bud/);

  await memory.deleteThread('t1');
  expect(intents().find(({ data }) => data.operation === 'memory.deleteThread').session).toBe('t1');
  expect(() => wrap(memory)).toThrow('cannot wrap this');
});
