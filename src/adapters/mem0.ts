import { all, PASS, read, table, write } from './table.ts';
import { type Adapter, type WrapOptions, wrapWith } from './wrap.ts';

export type { WrapOptions };

/** Whose memories a call is about, from the options at that pointer. */
function owner(options: string): string {
  const piece = (kind: string): string => `${kind}s/{${options}.${kind}Id|${options}.${kind}_id}`;
  return ['user', 'agent', 'app', 'run'].map(piece).join(' ');
}

/** One table serves the hosted client and the open-source one, whose common methods take the same arguments. */
const CLIENT = table('', {
  add: write(`${owner('1')} memories`, { payload: '0', creates: true }),
  update: write('memories/{0}', { payload: '1' }),
  delete: write('memories/{0}'),
  batchUpdate: write('memories/{item.memoryId}', { each: '0', payload: 'item' }),
  batchDelete: write('memories/{item}', { each: '0' }),
  ...all(write(`${owner('0')} memories`), 'deleteAll', 'deleteUsers'),
  deleteUser: write('{0.entity_type}s/{0.entity_id} memories'),
  reset: write('memories'),
  feedback: write('memories/{0.memoryId}', { payload: '0' }),
  // Their instructions decide what is remembered.
  ...all(write('project', { payload: '0' }), 'updateProject', 'updateProfileSettings'),
  ...all(write('profiles {0.entityId}'), 'generateProfile', 'sampleProfiles'),

  ...all(read('memories/{0}'), 'get', 'history'),
  ...all(read(`${owner('0.filters')} memories`), 'getAll', 'createMemoryExport', 'getMemoryExport'),
  search: read(`${owner('1.filters')} memories`),
  users: read('users'),
  getProfile: read('profiles {0.entityId}'),

  ...all(PASS, 'ping', 'getProject', 'getProfileSettings', 'getProfileJob'),
  ...all(PASS, 'getWebhooks', 'createWebhook', 'updateWebhook', 'deleteWebhook'),
});

export const adapter: Adapter = {
  source: 'mem0',
  takes: 'a MemoryClient, or a Memory from mem0ai/oss',
  tables: { deleteAll: CLIENT },
};

/** Audits Mem0's hosted client or its open-source one. */
export function wrap<Client extends object>(client: Client, options: WrapOptions = {}): Client {
  return wrapWith(adapter, client, options);
}
