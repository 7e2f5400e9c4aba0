// What the build does so that the command starts quickly.
import { resolve } from 'node:path';

const LAZY = '\0lazy:';
const LATE = '\0late:';
const FS = '\0fs';
const ADDON = '\0addon';

/** picomatch is needed only for a policy with real globs, so it becomes a chunk that loads at its first use. */
const lazyPicomatch = {
  name: 'lazy-picomatch',
  async resolveId(id, importer) {
    if (id !== 'picomatch/posix.js') return null;
    const real = (await this.resolve(id, importer, { skipSelf: true })).id;
    this.emitFile({ type: 'chunk', id: real, fileName: 'picomatch.cjs', preserveSignature: 'strict' });
    return `${LAZY}${id}`;
  },
  load: (id) =>
    id.startsWith(LAZY)
      ? "export default new Proxy({}, { get: (_, name) => module.require('./picomatch.cjs')[name] });"
      : null,
};

/** Parsers that most runs never call, with what the code imports of each. They load at their first use. */
export const LATE_PARSERS = {
  'smol-toml': ['parse', 'stringify', 'TomlError'],
  '@humanwhocodes/momoa': ['parse', 'evaluate', 'tokenize'],
  'shell-quote/parse.js': ['default'],
  yaml: ['parseDocument', 'isMap', 'isScalar', 'isSeq'],
};

const lateParsers = {
  name: 'late-parsers',
  resolveId: (id) => (Object.hasOwn(LATE_PARSERS, id) ? `${LATE}${id}` : null),
  load(id) {
    if (!id.startsWith(LATE)) return null;
    const library = id.slice(LATE.length);
    const standIn = (name, index) => {
      const real = `module.require('${library}')${name === 'default' ? '' : `.${name}`}`;
      const isClass = /^[A-Z]/.test(name);
      const value = isClass
        ? `{ [Symbol.hasInstance]: (it) => it instanceof ${real} }`
        : `(...args) => ${real}(...args)`;
      return `const late${index} = ${value}; export { late${index} as ${name} };`;
    };
    return LATE_PARSERS[library].map(standIn).join('\n');
  },
};

/** The library loads only the slowest of them late, since a user's bundler cannot see what is loaded so. */
export const lateYaml = {
  name: 'late-yaml',
  resolveId: (id) => (id === 'yaml' ? `${LATE}${id}` : null),
  load: (id) =>
    id.startsWith(LATE)
      ? `import { requireDependency } from ${JSON.stringify(resolve('src/disk/dependencies.ts'))};
         ${LATE_PARSERS.yaml.map((name) => `export const ${name} = (...args) => requireDependency('yaml').${name}(...args);`).join('\n')}`
      : null,
};

/** The lock's JavaScript goes into the bundle, and runs at the first lock. */
const bundledLocks = {
  name: 'bundled-locks',
  load: (id) =>
    id.endsWith('lock-addon.ts') ? "export const loadLockAddon = () => require('fs-native-extensions');" : null,
};

/** The lock's prebuilt binary is at a known place in its package; its own search for it loads twenty files. */
const directAddon = {
  name: 'direct-addon',
  resolveId: (id, importer) => (id === './binding' && importer?.includes('fs-native-extensions') ? ADDON : null),
  load: (id) =>
    id === ADDON
      ? `const file = '/fs-native-extensions/prebuilds/' + process.platform + '-' + process.arch + '/fs-native-extensions.node';
         const folder = process.getBuiltinModule('node:module').createRequire(__filename).resolve.paths('fs-native-extensions').find((path) => process.getBuiltinModule('node:fs').existsSync(path + file));
         if (!folder) throw new Error('fs-native-extensions has no build for ' + process.platform + '-' + process.arch);
         process.dlopen(module, folder + file);`
      : null,
};

/** The bundler would copy every member of `node:fs` in each chunk that imports it. */
const sharedFs = {
  name: 'shared-fs',
  resolveId: (id, importer) => (id === 'node:fs' && !importer?.includes('node_modules') ? FS : null),
  load: (id) => (id === FS ? "export default process.getBuiltinModule('node:fs');" : null),
};

/** One character beyond ASCII makes Node decode a whole file, and keep it at two bytes a character. */
const asciiOnly = {
  name: 'ascii-only',
  renderChunk: (code) =>
    code.replace(/[\u0080-\uffff]/g, (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, '0')}`),
};

export const fastStart = [lazyPicomatch, lateParsers, bundledLocks, directAddon, sharedFs, asciiOnly];

/** The runs that must start quickly, each by the modules in `src/` from which it imports all else. */
const FREQUENT_RUNS = {
  start: ['cli/main.ts'],
  worker: ['check/inspect-worker.ts'],
  write: ['write/writer.ts', 'observe/line-facts.ts'],
  hook: ['cli/entries/host-hook.ts', 'hosts/hook.ts'],
  command: ['cli/parse.ts'],
  check: ['check/check.ts'],
  verify: ['cli/commands/checking/verify.ts'],
};

/** The first run that needs a module, or `core` if both hooks and commands do. A chunk so imports only earlier ones. */
function chunkOf(runs) {
  const [first = null] = runs;
  const isCore = ['write', 'hook'].includes(first) && runs.some((run) => !['write', 'hook'].includes(run));
  return isCore ? 'core' : first;
}

/** Left to itself, the bundler cuts for every command alike, and a hook then loads some fifty files. */
export function chunksByRun() {
  let needs;
  const importedBy = (roots, graph) => {
    const ids = new Set(roots.map((root) => resolve('src', root)));
    for (const id of ids) if (!graph.getModuleInfo(id)) throw new Error(`${id} is no part of the command`);
    for (const id of ids) for (const imported of graph.getModuleInfo(id)?.importedIds ?? []) ids.add(imported);
    return ids;
  };
  const name = (id, graph) => {
    needs ??= Object.entries(FREQUENT_RUNS).map(([run, roots]) => [run, importedBy(roots, graph)]);
    return graph.getModuleInfo(id)?.isEntry ? null : chunkOf(needs.flatMap(([run, ids]) => (ids.has(id) ? run : [])));
  };
  return { includeDependenciesRecursively: false, groups: [{ name, debugName: 'frequent runs' }] };
}
