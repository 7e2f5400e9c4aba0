// What the build does so that the command starts quickly. src/cli/launcher.ts is the other half.
import fs from 'node:fs';
import { join } from 'node:path';
import v8 from 'node:v8';
import { Script } from 'node:vm';

const LAZY = '\0lazy:';
const ADDON = '\0addon';

/** `string-width` takes 25 ms to set itself up, and yargs needs it for help only: it becomes a chunk of its own. */
const lazyStringWidth = {
  name: 'lazy-string-width',
  async resolveId(id, importer) {
    if (id !== 'string-width') return null;
    const real = (await this.resolve(id, importer, { skipSelf: true })).id;
    this.emitFile({ type: 'chunk', id: real, fileName: 'string-width.chunk.js', preserveSignature: 'strict' });
    return `${LAZY}${id}`;
  },
  load: (id) =>
    id.startsWith(LAZY) ? "export default (text) => __chunk('./string-width.chunk.js').default(text);" : null,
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

export const fastStart = [lazyStringWidth, directAddon];

/** A chunk as the one function that the launcher calls. It leaves `import()` to the launcher: cached bytecode cannot import. */
function asFunction(code) {
  const parameters = 'exports, require, module, __filename, __dirname, __import, __paths';
  return `(function (${parameters}) {'use strict'; const __chunk = require; ${code.replace(/(?<![\w.$])import\(/g, '__import(')}\n})`;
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
