import { join, resolve } from 'node:path';
import { all, at, type Method, PASS, read, type Table, table, write } from './table.ts';
import { type Adapter, type Audit, type WrapOptions as CommonOptions, wrapWith } from './wrap.ts';

export interface WrapOptions extends CommonOptions {
  /** The folder that the memory tool shows as `/memories`. That of the SDK's own file tool is found without it. */
  memories?: string;
}

const ROOT = '/memories';

const COMMANDS: Record<string, Method> = {
  ...all(write('{0.path|0.old_path}', { payload: '0' }), 'create', 'str_replace', 'insert', 'delete', 'rename'),
  view: read('{0.path}'),
};

/** What `betaMemoryTool` makes of the commands. */
const TOOL = table('', {
  run: {
    calls(_, args) {
      const name = String(at(args, '0.command'));
      return (Object.hasOwn(COMMANDS, name) && COMMANDS[name]?.calls(name, args)) || [];
    },
  },
  parse: PASS,
});

const MEMORY = 'memory_stores/{1.memory_store_id} memories/{0}';
const VERSION = 'memory_stores/{1.memory_store_id} memory_versions/{0}';

const STORES = table('memoryStores', {
  create: write('memory_stores', { payload: '0', creates: true }),
  update: write('memory_stores/{0}', { payload: '1' }),
  ...all(write('memory_stores/{0}'), 'delete', 'archive'),
  retrieve: read('memory_stores/{0}'),
  list: read('memory_stores'),
  memories: table('memoryStores.memories', {
    create: write('memory_stores/{0} memories', { payload: '1', creates: true }),
    update: write(MEMORY, { payload: '1' }),
    delete: write(MEMORY),
    retrieve: read(MEMORY),
    list: read('memory_stores/{0} memories'),
  }),
  memoryVersions: table('memoryStores.memoryVersions', {
    redact: write(VERSION),
    retrieve: read(VERSION),
    list: read('memory_stores/{0} memory_versions'),
  }),
});

const CLIENT: Table = table('', { beta: table('', { memoryStores: STORES }), withOptions: { makes: () => CLIENT } });

export const adapter: Adapter = {
  source: 'anthropic',
  takes: "the memory tool's handlers, the tool, the client or its beta.memoryStores",
  tables: { str_replace: table('', COMMANDS), run: TOOL, withOptions: CLIENT, memoryVersions: STORES },
};

/** Audits the memory tool's handlers, the tool made of them, a client or its `beta.memoryStores`. */
export function wrap<Memory extends object>(memory: Memory, options: WrapOptions = {}): Memory {
  if (['withOptions', 'memoryVersions'].some((member) => at(memory, member)))
    return wrapWith({ ...adapter, requests: true }, memory, options);
  return wrapWith(adapter, memory, options, (audit) => withFiles(audit, memory, options));
}

/** Names the files that each command may write. Commands take turns, so that a change is credited to the right one. */
function withFiles(audit: Audit, handlers: object, { memories }: WrapOptions): Audit {
  let folder = memories && resolve(memories);
  let turn: Promise<unknown> = Promise.resolve();
  return (calls, work) => {
    const done = turn.then(async () => {
      folder ||= await folderOf(handlers);
      const top = folder;
      return audit(top ? calls.map((call) => ({ ...call, files: filesOf(call.payload, top) })) : calls, work);
    });
    turn = done.catch(() => undefined);
    return done;
  };
}

function filesOf(command: unknown, top: string): string[] {
  return ['path', 'old_path', 'new_path'].flatMap((member) => {
    const path = at(command, member);
    return typeof path === 'string' && path.startsWith(ROOT) ? join(top, path.slice(ROOT.length)) : [];
  });
}

/** `BetaLocalFilesystemMemoryTool` tells where its folder is only through its `root`, and only once it exists. */
async function folderOf(handlers: object): Promise<string | undefined> {
  const locate = at(handlers, 'root.pathForSubprocess');
  if (typeof locate !== 'function') return undefined;
  const path = at(await locate.call(at(handlers, 'root'), '').catch(() => undefined), 'value');
  return typeof path === 'string' ? path : undefined;
}
