// node scripted-model.mjs <script.json> <requests.jsonl> <command…>
// Serves a scripted model on loopback while a host runs, in three APIs. The script maps a marker in a
// conversation's prompt to its turns, each a list of tool calls.
import { spawn } from 'node:child_process';
import fs from 'node:fs';
import http from 'node:http';
import { networkInterfaces } from 'node:os';
import { text } from 'node:stream/consumers';

const [scriptFile, logFile, program, ...args] = process.argv.slice(2);
const script = JSON.parse(fs.readFileSync(scriptFile, 'utf8'));
if (Object.keys(networkInterfaces()).some((name) => name !== 'lo'))
  throw new Error('this network has more than loopback');

let calls = 0;

/** The calls of the next turn, each with an id; none when the script is over. */
function nextCalls(prompts, turnsTaken, tools = []) {
  const [, turns = []] = Object.entries(script).find(([marker]) => JSON.stringify(prompts).includes(marker)) ?? [];
  return ((tools.length > 0 && turns[turnsTaken]) || []).map(([name, input]) => ({
    id: `toolu_${++calls}`,
    name,
    input,
  }));
}

const byRole = (items, wanted) => items.filter(({ role }) => role === wanted);

function* anthropic({ messages = [], tools, model }) {
  const next = nextCalls(byRole(messages, 'user'), byRole(messages, 'assistant').length, tools);
  const blocks = next.map(({ id, name, input }) => [
    { type: 'tool_use', id, name, input: {} },
    { type: 'input_json_delta', partial_json: JSON.stringify(input) },
  ]);
  if (next.length === 0)
    blocks.push([
      { type: 'text', text: '' },
      { type: 'text_delta', text: 'Done.' },
    ]);
  const usage = { input_tokens: 10, output_tokens: 10 };
  const id = `msg_${crypto.randomUUID()}`;
  yield { type: 'message_start', message: { id, type: 'message', role: 'assistant', model, content: [], usage } };
  for (const [index, [block, delta]] of blocks.entries()) {
    yield { type: 'content_block_start', index, content_block: block };
    yield { type: 'content_block_delta', index, delta };
    yield { type: 'content_block_stop', index };
  }
  yield { type: 'message_delta', delta: { stop_reason: next.length > 0 ? 'tool_use' : 'end_turn' }, usage };
  yield { type: 'message_stop' };
}

/** OpenAI's Responses API. A turn is one call, and a call whose input is text is of a free-form tool. */
function* responses({ input }) {
  const [call] = nextCalls(byRole(input, 'user'), input.filter(({ type }) => type?.endsWith('_call')).length, [true]);
  const said = { type: 'message', role: 'assistant', content: [{ type: 'output_text', text: 'Done.' }] };
  const how =
    typeof call?.input === 'string'
      ? { type: 'custom_tool_call', input: call.input }
      : { type: 'function_call', arguments: JSON.stringify(call?.input) };
  const response = { id: `resp_${crypto.randomUUID()}` };
  yield { type: 'response.created', response };
  yield { type: 'response.output_item.done', item: call ? { ...how, call_id: call.id, name: call.name } : said };
  yield { type: 'response.completed', response };
}

function* gemini({ contents, tools }) {
  const next = nextCalls(
    byRole(contents, 'user'),
    contents.filter(({ parts }) => parts.some((it) => it.functionCall)).length,
    tools,
  );
  const parts =
    next.length > 0 ? next.map(({ name, input }) => ({ functionCall: { name, args: input } })) : [{ text: 'Done.' }];
  yield { candidates: [{ content: { role: 'model', parts }, finishReason: 'STOP' }] };
}

const APIS = [
  [/\/messages(\?|$)/, anthropic],
  [/\/responses$/, responses],
  [/:streamGenerateContent/, gemini],
];

const server = http.createServer(async (request, response) => {
  const body = await text(request);
  if (body) fs.appendFileSync(logFile, `${body}\n`);
  const [, answer] = APIS.find(([path]) => path.test(request.url)) ?? [];
  if (!answer || !body) return response.writeHead(404).end();
  response.writeHead(200, { 'content-type': 'text/event-stream' });
  for (const event of answer(JSON.parse(body)))
    response.write(`${event.type ? `event: ${event.type}\n` : ''}data: ${JSON.stringify(event)}\n\n`);
  response.end();
});

server.listen(Number(process.env.MODEL_PORT), '127.0.0.1', () => {
  spawn(program, args, { stdio: ['ignore', 'inherit', 'inherit'] }).on('close', (code) => process.exit(code ?? 1));
});
