import { all, read, type Table, table, write } from './table.ts';
import { type Adapter, type WrapOptions, wrapWith } from './wrap.ts';

export type { WrapOptions };

const BLOCKS = table('blocks', {
  create: write('blocks', { payload: '0', creates: true }),
  update: write('blocks/{0}', { payload: '1' }),
  delete: write('blocks/{0}'),
  retrieve: read('blocks/{0}'),
  list: read('blocks'),
  agents: table('blocks.agents', { list: read('blocks/{0}') }),
});

const ARCHIVES = table('archives', {
  create: write('archives', { payload: '0', creates: true }),
  update: write('archives/{0}', { payload: '1' }),
  delete: write('archives/{0}'),
  retrieve: read('archives/{0}'),
  list: read('archives'),
  passages: table('archives.passages', {
    ...all(write('archives/{0} passages', { payload: '1', creates: true }), 'create', 'createMany'),
    delete: write('archives/{1.archive_id} passages/{0}'),
  }),
});

/** An agent's own calls count, because they set and drop its blocks. */
const AGENTS = table('agents', {
  create: write('agents', { payload: ['0.memory_blocks', '0.block_ids', '0.system'], creates: true }),
  update: write('agents/{0}', { payload: ['1.block_ids', '1.system'] }),
  importFile: write('agents'),
  ...all(write('agents/{0}'), 'delete', 'recompile'),
  ...all(read('agents/{0}'), 'retrieve', 'exportFile'),
  list: read('agents'),
  blocks: table('agents.blocks', {
    update: write('agents/{1.agent_id} blocks/{0}', { payload: '1' }),
    ...all(write('agents/{1.agent_id} blocks/{0}'), 'attach', 'detach'),
    retrieve: read('agents/{1.agent_id} blocks/{0}'),
    list: read('agents/{0} blocks'),
  }),
  passages: table('agents.passages', {
    create: write('agents/{0} passages', { payload: '1', creates: true }),
    delete: write('agents/{1.agent_id} passages/{0}'),
    ...all(read('agents/{0} passages'), 'list', 'search'),
  }),
  archives: table('agents.archives', all(write('agents/{1.agent_id} archives/{0}'), 'attach', 'detach')),
});

const CLIENT: Table = table('', {
  blocks: BLOCKS,
  archives: ARCHIVES,
  agents: AGENTS,
  passages: table('passages', { search: read('passages') }),
  withOptions: { makes: () => CLIENT },
});

export const adapter: Adapter = {
  source: 'letta',
  takes: 'the whole Letta client',
  tables: { withOptions: CLIENT },
  requests: true,
};

/** Audits a Letta client's blocks, archives and passages. */
export function wrap<Client extends object>(client: Client, options: WrapOptions = {}): Client {
  return wrapWith(adapter, client, options);
}
