// What the build does so that the command starts quickly. src/cli/launcher.ts is the other half.
import fs from 'node:fs';
import { join } from 'node:path';
import v8 from 'node:v8';
import { Script } from 'node:vm';

const LAZY = '\0lazy:';
const ADDON = '\0addon';

/** picomatch is needed only for a policy with real globs, so it becomes a chunk that loads at its first use. */
const lazyPicomatch = {
  name: 'lazy-picomatch',
  async resolveId(id, importer) {
    if (id !== 'picomatch/posix.js') return null;
    const real = (await this.resolve(id, importer, { skipSelf: true })).id;
    this.emitFile({ type: 'chunk', id: real, fileName: 'picomatch.chunk.js', preserveSignature: 'strict' });
    return `${LAZY}${id}`;
  },
  load: (id) =>
    id.startsWith(LAZY)
      ? "export default new Proxy({}, { get: (_, name) => __chunk('./picomatch.chunk.js')[name] });"
      : null,
};

/** The lock's prebuilt binary is at a known place in its package; its own search for it loads twenty files. */
const directAddon = {
  name: 'direct-addon',
  resolveId: (id, importer) => (id === './binding' && importer?.includes('fs-native-extensions') ? ADDON : null),
  load: (id) =>
    id === ADDON
      ? `const file = '/fs-native-extensions/prebuilds/' + process.platform + '-' + process.arch + '/fs-native-extensions.node';
         const folder = __paths.find((path) => require('node:fs').existsSync(path + file));
         if (!folder) throw new Error('fs-native-extensions has no build for ' + process.platform + '-' + process.arch);
         process.dlopen(module, folder + file);`
      : null,
};

export const fastStart = [lazyPicomatch, directAddon];

/** A chunk as the one function that the launcher calls. */
function asFunction(code) {
  const parameters = 'exports, require, module, __filename, __dirname, __import, __paths';
  const body = code
    // Cached bytecode cannot import, so the launcher does it.
    .replace(/(?<![\w.$])import\(/g, '__import(')
    // The bundler would copy every member of Node's module, in each chunk.
    .replace(/[\w.]*__toESM\((node_\w+)(, 1)?\)/g, '{ __proto__: $1, default: $1 }');
  return `(function (${parameters}) {'use strict'; const __chunk = require; ${body}\n})`;
}

/** Compiles every function of every chunk now, so that none is compiled when a command runs. */
export function writeBytecode(folder) {
  for (const name of fs.readdirSync(folder).filter((file) => file.endsWith('.chunk.js'))) {
    const filename = join(folder, name);
    const source = asFunction(fs.readFileSync(filename, 'utf8'));
    fs.writeFileSync(filename, source);
    v8.setFlagsFromString('--no-lazy');
    const script = new Script(source, { filename });
    // Bytecode is accepted only under the flags that it was written under.
    v8.setFlagsFromString('--lazy');
    fs.writeFileSync(`${filename}.v8`, script.createCachedData());
  }
}
