// node scripted-model.mjs <script.json> <requests.jsonl> <command…>
// Serves a scripted Messages API on loopback while a host runs. The script maps a marker in a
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

function nextBlocks({ messages = [], tools = [] }) {
  const prompts = JSON.stringify(messages.filter(({ role }) => role === 'user'));
  const [, turns = []] = Object.entries(script).find(([marker]) => prompts.includes(marker)) ?? [];
  const turn = tools.length > 0 && turns[messages.filter(({ role }) => role === 'assistant').length];
  if (!turn)
    return [
      [
        { type: 'text', text: '' },
        { type: 'text_delta', text: 'Done.' },
      ],
    ];
  return turn.map(([name, input]) => [
    { type: 'tool_use', id: `toolu_${++calls}`, name, input: {} },
    { type: 'input_json_delta', partial_json: JSON.stringify(input) },
  ]);
}

const server = http.createServer(async (request, response) => {
  const body = await text(request);
  if (!/\/messages(\?|$)/.test(request.url)) return response.writeHead(404).end();
  fs.appendFileSync(logFile, `${body}\n`);
  const asked = JSON.parse(body);
  const blocks = nextBlocks(asked);
  const send = (type, data) => response.write(`event: ${type}\ndata: ${JSON.stringify({ type, ...data })}\n\n`);
  const usage = { input_tokens: 10, output_tokens: 10 };
  response.writeHead(200, { 'content-type': 'text/event-stream' });
  const id = `msg_${crypto.randomUUID()}`;
  send('message_start', {
    message: { id, type: 'message', role: 'assistant', model: asked.model, content: [], usage },
  });
  for (const [index, [block, delta]] of blocks.entries()) {
    send('content_block_start', { index, content_block: block });
    send('content_block_delta', { index, delta });
    send('content_block_stop', { index });
  }
  send('message_delta', { delta: { stop_reason: blocks[0][0].type === 'text' ? 'end_turn' : 'tool_use' }, usage });
  send('message_stop', {});
  response.end();
});

server.listen(Number(process.env.MODEL_PORT), '127.0.0.1', () => {
  spawn(program, args, { stdio: ['ignore', 'inherit', 'inherit'] }).on('close', (code) => process.exit(code ?? 1));
});
