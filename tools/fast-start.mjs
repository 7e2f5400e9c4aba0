// What the build does so that the command starts quickly.

const LAZY = '\0lazy:';
const TOML = '\0toml';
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

/** smol-toml is needed only for a host's TOML settings, so it loads at its first use. */
const lazyToml = {
  name: 'lazy-toml',
  resolveId: (id) => (id === 'smol-toml' ? TOML : null),
  load: (id) =>
    id === TOML
      ? `const toml = () => module.require('smol-toml');
         export const parse = (...args) => toml().parse(...args);
         export const stringify = (...args) => toml().stringify(...args);
         export const TomlError = { [Symbol.hasInstance]: (error) => error instanceof toml().TomlError };`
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

export const fastStart = [lazyPicomatch, lazyToml, bundledLocks, directAddon, sharedFs];
