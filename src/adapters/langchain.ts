import { all, at, read, table, write } from './table.ts';
import { type Adapter, type WrapOptions, wrapWith } from './wrap.ts';

export type { WrapOptions };

const HISTORY = table('history', {
  ...all(write('messages', { payload: '0' }), 'addMessage', 'addUserMessage', 'addAIMessage', 'addAIChatMessage'),
  addMessages: write('messages', { each: '0', payload: 'item' }),
  clear: write('messages'),
  getMessages: read('messages'),
});

export const adapter: Adapter = {
  source: 'langchain',
  takes: 'a chat message history',
  tables: { addMessage: HISTORY },
};

/** Audits a chat message history. Those with a database behind them know their session. */
export function wrap<History extends object>(history: History, options: WrapOptions = {}): History {
  const known = at(history, 'sessionId');
  const session = options.session ?? (typeof known === 'string' ? known : undefined);
  return wrapWith(adapter, history, { ...options, session });
}
