// Times appends and wrapped calls in the trail of the current folder, and prints the figures as JSON.

import { openTrail } from '../dist/lib/index.js';
import { wrap } from '../dist/lib/langgraph.js';

const trail = await openTrail();

async function medianMs(rounds, work) {
  const times = [];
  for (let round = 0; round < rounds; round++) {
    const start = performance.now();
    await work(round);
    times.push(performance.now() - start);
  }
  return times.sort((a, b) => a - b)[Math.floor(rounds / 2)];
}

/** Objects with each SDK's shape that do nothing, so that all the time is the wrapper's. */
const done = async () => ({});
const ADAPTERS = {
  anthropic: [
    { create: done, view: done, str_replace: done },
    (it, text) => it.create({ command: 'create', path: '/memories/a.md', file_text: text }),
  ],
  langchain: [{ addMessage: done, getMessages: done }, (it, text) => it.addMessage({ content: text })],
  langgraph: [{ put: done, listNamespaces: done }, (it, text) => it.put(['notes'], 'a', { text })],
  letta: [
    { blocks: { create: done }, withOptions: done },
    (it, text) => it.blocks.create({ label: 'human', value: text }),
  ],
  mastra: [
    { saveMessages: done, getResourceById: done },
    (it, text) => it.saveMessages({ messages: [{ id: 'm', threadId: 't', content: text }] }),
  ],
  mem0: [{ add: done, deleteAll: done }, (it, text) => it.add([{ role: 'user', content: text }], { user_id: 'u' })],
};

const append = await medianMs(1000, (n) => trail.append({ kind: 'note', data: { n } }));
const calls = {};
for (const [name, [target, call]] of Object.entries(ADAPTERS)) {
  const wrapped = (await import(`../dist/lib/${name}.js`)).wrap(target, { trail });
  const before = (await trail.append({ kind: 'note' })).seq;
  calls[name] = await medianMs(300, (n) => call(wrapped, `Note ${n}: the owner likes tea.`));
  if ((await trail.append({ kind: 'note' })).seq !== before + 601) throw new Error(`${name} did not log every call`);
}
const store = wrap(ADAPTERS.langgraph[0], { trail });
const thousand = await medianMs(9, () =>
  Promise.all(Array.from({ length: 1000 }, (_, n) => store.put(['notes'], `${n}`, { n }))),
);
await trail.close();
console.log(JSON.stringify({ append, calls, thousand }));
