import { all, read, table, write } from './table.ts';
import { type Adapter, type WrapOptions, wrapWith } from './wrap.ts';

export type { WrapOptions };

const HISTORY = table('history', {
  ...all(write('messages', { payload: '0' }), 'addMessage', 'addUserMessage', 'addAIMessage'),
  addMessages: write('messages', { each: '0', payload: 'item' }),
  clear: write('messages'),
  getMessages: read('messages'),
});

export const adapter: Adapter = {
  source: 'langchain',
  takes: 'a chat message history',
  tables: { addMessage: HISTORY },
};

/** Audits a chat message history. */
export function wrap<History extends object>(history: History, options: WrapOptions = {}): History {
  return wrapWith(adapter, history, options);
}
