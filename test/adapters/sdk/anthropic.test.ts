import './offline.ts';
import Anthropic from '@anthropic-ai/sdk';
import { BetaLocalFilesystemMemoryTool, betaMemoryTool } from '@anthropic-ai/sdk/tools/memory/node';
import { expect, test } from 'vitest';
import { adapter, wrap } from '../../../dist/lib/anthropic.js';
import { auditedTrail, eventsOf, textUnder } from '../../support/audited.ts';
import { expectClassified, expectWritesLogged, unlistedParts } from './classified.ts';
import { serve } from './offline.ts';

const create = (path, text) => ({ command: 'create', path, file_text: text });

test("the memory tool's commands are logged, with the steps of the files that they write", async () => {
  const { shell, trail, calls, payloads, intents } = await auditedTrail();
  shell.write('.mnema/policy', '[normal]\n**/memories/**\n').sh('mnema record');
  const files = await BetaLocalFilesystemMemoryTool.init(shell.path('agent'));
  expectClassified(files, adapter.tables.str_replace, ['read', 'write']);
  const tool = betaMemoryTool(wrap(files, { trail, agent: 'helper', session: 's1' }));

  // As the parallel tool calls of one turn arrive.
  const [created] = await Promise.all([
    tool.run(create('/memories/user.md', 'Call them Sam.\n')),
    tool.run({ command: 'str_replace', path: '/memories/user.md', old_str: 'Sam', new_str: 'buddy' }),
    tool.run({ command: 'insert', path: '/memories/user.md', insert_line: 0, insert_text: '# User\n' }),
  ]);
  expect(created).toBe('File created successfully at: /memories/user.md');
  expect(await tool.run({ command: 'view', path: '/memories/user.md' })).toContain('Call them buddy.');
  await tool.run({ command: 'rename', old_path: '/memories/user.md', new_path: '/memories/people/owner.md' });
  await tool.run(create('/memories/old/a.md', 'a'));
  await tool.run({ command: 'delete', path: '/memories/old' });
  await expect(tool.run(create('/memories/../../escape.md', 'x'))).rejects.toThrow('memory:');

  expect(calls()).toEqual([
    'create /memories/user.md',
    'str_replace /memories/user.md',
    'insert /memories/user.md',
    'rename /memories/user.md',
    'create /memories/old/a.md',
    'delete /memories/old',
    'create /memories/../../escape.md error',
  ]);
  expect(payloads()[1]).toMatchObject({ old_str: 'Sam', new_str: 'buddy' });
  const steps = eventsOf(shell, 'write');
  expect(steps).toHaveLength(7);
  expect(steps[1]).toMatchObject({
    agent: 'helper',
    session: 's1',
    data: { path: 'agent/memories/user.md', call_id: intents()[1].data.call_id },
  });
  await trail.close();
  expect(shell.green().state('agent/memories/people/owner.md')).toBe('unreviewed');
  expect(textUnder(shell.path('.mnema'))).not.toContain('buddy');
});

test('the tool itself can be wrapped, and a silent change stays suspect after a logged one', async () => {
  const { shell, trail, calls } = await auditedTrail();
  shell.write('memories/user.md', 'one\n').sh('mnema record');
  const plain = betaMemoryTool(await BetaLocalFilesystemMemoryTool.init(shell.dir));
  expectClassified(plain, adapter.tables.run);
  const tool = wrap(plain, { trail, memories: shell.path('memories'), reads: true });
  expect(JSON.stringify(tool)).toBe(JSON.stringify(plain));

  shell.write('memories/user.md', 'one\nplanted\n');
  await tool.run({ command: 'str_replace', path: '/memories/user.md', old_str: 'one', new_str: 'two' });
  await tool.run({ command: 'view', path: '/memories' });
  expect(() => tool.run({ command: 'unheard-of' })).toThrow('not implemented');
  expect(calls()).toEqual(['str_replace /memories/user.md', 'view /memories']);
  expect(eventsOf(shell, 'write').map(({ data }) => data.unattributed)).toEqual([true, undefined]);
  expect(shell.state('memories/user.md')).toBe('suspect: modified');
});

async function hosted(options) {
  const server = await serve(({ url, method }) => {
    if (url.includes('gone')) return { httpStatus: 404, error: { message: 'no such store' } };
    return method === 'GET' ? { data: [{ id: 'mem_1' }, { id: 'mem_2' }] } : { id: 'mem_1' };
  });
  const audited = await auditedTrail();
  const plain = new Anthropic({ apiKey: 'test', baseURL: server.url, maxRetries: 0, openTelemetry: false });
  return { server, audited, plain, client: wrap(plain, { trail: audited.trail, ...options }) };
}

test('every method of beta.memoryStores is classified, and each one that writes is logged', async () => {
  const { server, audited, plain } = await hosted();
  const table = adapter.tables.memoryVersions;
  expectClassified(plain.beta.memoryStores, table);
  expect(unlistedParts(plain.beta.memoryStores, table)).toEqual([]);
  await expectWritesLogged(wrap(plain.beta.memoryStores, { trail: audited.trail }), table, server, audited);
  expect(audited.calls()).toContain('memoryStores.memories.update memory_stores/s/memories/the-id');
});

test('a client keeps its results, responses, pages and errors', async () => {
  const { audited, client } = await hosted({ reads: true });
  expect(client).toBeInstanceOf(Anthropic);
  const { memories } = client.withOptions({ timeout: 60_000 }).beta.memoryStores;
  const note = { path: '/user.md', content: 'Likes tea.' };

  expect(await memories.create('s', note)).toEqual({ id: 'mem_1' });
  expect(await memories.create('s', note).withResponse()).toMatchObject({
    data: { id: 'mem_1' },
    response: { status: 200 },
  });
  expect(await (await memories.create('s', note).asResponse()).json()).toEqual({ id: 'mem_1' });
  const listed = [];
  for await (const { id } of memories.list('s')) listed.push(id);
  expect(listed).toEqual(['mem_1', 'mem_2']);
  await expect(memories.create('gone', note)).rejects.toBeInstanceOf(Anthropic.NotFoundError);

  expect(audited.calls().slice(2)).toEqual([
    'memoryStores.memories.create memory_stores/s/memories',
    'memoryStores.memories.list memory_stores/s/memories',
    'memoryStores.memories.create memory_stores/gone/memories error',
  ]);
  expect(audited.results()[0].data).toMatchObject({ source: 'anthropic', ids: ['mem_1'] });
  expect(audited.payloads()[0]).toEqual(note);
});
