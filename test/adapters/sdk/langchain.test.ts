import './offline.ts';
import { InMemoryChatMessageHistory } from '@langchain/core/chat_history';
import { AIMessage, HumanMessage } from '@langchain/core/messages';
import { RunnableLambda, RunnableWithMessageHistory } from '@langchain/core/runnables';
import { expect, test } from 'vitest';
import { adapter, wrap } from '../../../dist/lib/langchain.js';
import { auditedTrail } from '../../support/audited.ts';
import { expectClassified } from './classified.ts';

test('each method of a history is classified, and each write is logged once', async () => {
  const { trail, calls, payloads } = await auditedTrail();
  const plain = new InMemoryChatMessageHistory();
  expectClassified(plain, adapter.tables.addMessage, ['toJSON', 'toJSONNotImplemented']);
  const history = wrap(plain, { trail });
  expect(history).toBeInstanceOf(InMemoryChatMessageHistory);

  await history.addUserMessage('Hello');
  await history.addAIMessage('Hi');
  await history.addMessage(new HumanMessage('Call me bud'));
  await history.addMessages([new AIMessage('Sure'), new HumanMessage('Thanks')]);
  expect(await history.getMessages()).toBe(plain.messages);
  expect(plain.messages).toHaveLength(5);
  await history.clear();

  const operations = ['addUserMessage', 'addAIMessage', 'addMessage', 'addMessages', 'addMessages', 'clear'];
  expect(calls()).toEqual(operations.map((name) => `history.${name} messages`));
  expect(JSON.stringify(payloads()[2])).toContain('Call me bud');
});

test('a chain with a history sees each turn before the next', async () => {
  const { trail, intents } = await auditedTrail();
  const plain = new InMemoryChatMessageHistory();
  const chain = new RunnableWithMessageHistory({
    runnable: RunnableLambda.from((messages) => new AIMessage(`seen ${messages.length}`)),
    getMessageHistory: (sessionId) => wrap(Object.assign(plain, { sessionId }), { trail }),
  });
  const ask = async (text) =>
    (await chain.invoke([new HumanMessage(text)], { configurable: { sessionId: 's1' } })).content;
  expect([await ask('one'), await ask('two')]).toEqual(['seen 1', 'seen 3']);
  expect(intents().map(({ session }) => session)).toEqual(['s1', 's1', 's1', 's1']);
});
