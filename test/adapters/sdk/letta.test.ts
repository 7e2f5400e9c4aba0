import './offline.ts';
import Letta from '@letta-ai/letta-client';
import { expect, test } from 'vitest';
import { adapter, wrap } from '../../../dist/lib/letta.js';
import { auditedTrail } from '../../support/audited.ts';
import { expectClassified, expectWritesLogged, unlistedParts } from './classified.ts';
import { serve } from './offline.ts';

const CLIENT = adapter.tables.withOptions;

async function hosted() {
  const audited = await auditedTrail();
  const intentsSeen = [];
  const server = await serve(({ url }) => {
    intentsSeen.push(audited.intents().length);
    if (url.includes('gone')) return { httpStatus: 404 };
    return url.includes('archival-memory') ? [{ id: 'passage-1' }, { id: 'passage-2' }] : { id: 'block-1' };
  });
  const plain = new Letta({ apiKey: 'test', baseURL: server.url, maxRetries: 0 });
  return { server, audited, intentsSeen, plain, client: wrap(plain, { trail: audited.trail }) };
}

test('every method on blocks, archives and passages is classified, and each one that writes is logged', async () => {
  const { server, audited, plain, client } = await hosted();
  for (const part of ['blocks', 'archives', 'agents', 'passages']) expectClassified(plain[part], CLIENT.members[part]);
  const notMemory =
    'agents.messages agents.schedule agents.tools agents.folders agents.files agents.identities tools folders models ' +
    'mcpServers runs steps templates tags messages conversations environments accessTokens';
  expect(unlistedParts(plain, CLIENT)).toEqual(notMemory.split(' '));
  await expectWritesLogged(client, CLIENT, server, audited, ['/v1/passages/search']);
});

test('writes are logged before they are sent, with what they carry and the ids that they create', async () => {
  const { audited, intentsSeen, client } = await hosted();
  expect(await client.blocks.create({ label: 'human', value: 'Likes tea.' })).toEqual({ id: 'block-1' });
  const { response } = await client.agents.blocks.update('human', { agent_id: 'a1', value: 'Bud.' }).withResponse();
  expect(response.status).toBe(200);
  await client.agents.passages.create('a1', { text: 'Met on Monday.' });
  await expect(client.blocks.delete('gone')).rejects.toBeInstanceOf(Letta.NotFoundError);

  expect(intentsSeen).toEqual([1, 2, 3, 4]);
  expect(audited.calls()).toEqual([
    'blocks.create blocks',
    'agents.blocks.update agents/a1/blocks/human',
    'agents.passages.create agents/a1/passages',
    'blocks.delete blocks/gone error',
  ]);
  expect(audited.payloads()[1]).toEqual({ agent_id: 'a1', value: 'Bud.' });
  expect(audited.results()[2].data.ids).toEqual(['passage-1', 'passage-2']);
  expect(() => wrap(client.blocks)).toThrow('cannot wrap this');
});
