// What the build does so that the command starts quickly.
import { resolve } from 'node:path';
import { parseSync, Visitor } from 'rolldown/utils';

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

/** A chunk's `require` of another chunk or of a library, and the later line that gives a library a default export. */
const IMPORT = /^(?:const|let) ([\w$]+) = (require\("([^"]+)"\));$/gm;
const DEFAULT_EXPORT = /^([\w$]+) = ([\w$.]*__toESM)\(\1(, 1)?\);$/gm;
/** What every run needs, or Node has loaded already. */
const AT_HAND = /^node:(fs|path|util|events|url|module)$|\/start-/;
const ON_USE = 'const onUse = (load) => new Proxy({}, { get: (_, name) => load()[name] });';

/**
 * Each chunk and library loads when one of its exports is first used, and its name then stands for it directly. So no
 * module may count on another's being loaded for a side effect.
 */
const loadOnUse = {
  name: 'load-on-use',
  renderChunk(code) {
    const late = code
      .replace(IMPORT, (line, name, call, id) =>
        AT_HAND.test(id) ? line : `let ${name} = onUse(() => ${name} = ${call});`,
      )
      .replace(DEFAULT_EXPORT, (_, name, toEsm, mode = '') => {
        const [, , call] = Array.from(code.matchAll(IMPORT)).find(([, imported]) => imported === name);
        return `${name} = onUse(() => ${name} = ${toEsm}(${call}${mode}));`;
      });
    return late === code ? null : late.replace(/^("use strict";\n)?/, `$&${ON_USE}\n`);
  },
};

const GETTER =
  /^Object\.defineProperty\(exports, ["']([\w$]+)["'], \{\s+enumerable: true,\s+get: function ?\(\) \{\s+return ([\w$]+);\s+\}\s+\}\);$/gm;

/** The bundler writes a getter for each export, which V8 must compile. Only a `let` needs one. */
const plainExports = {
  name: 'plain-exports',
  renderChunk: (code) =>
    code.replace(GETTER, (getter, name, local) =>
      code.includes(`\nlet ${local} `) || code.includes(`\nlet ${local};`) ? getter : `exports.${name} = ${local};`,
    ),
};

/** V8 builds the Unicode classes of a literal such as `/\p{L}/u` as it parses the file, also in code that never runs. */
const lateUnicodeClasses = {
  name: 'late-unicode-classes',
  renderChunk(code, { fileName }) {
    if (!code.includes('\\p{')) return null;
    const literals = [];
    new Visitor({ Literal: (node) => node.regex?.pattern.includes('\\p{') && literals.push(node) }).visit(
      parseSync(fileName, code).program,
    );
    return literals.reduceRight((text, { start, end, regex: { pattern, flags } }) => {
      return `${text.slice(0, start)}new RegExp(${JSON.stringify(pattern)}, "${flags}")${text.slice(end)}`;
    }, code);
  },
};

const YAML_FUNCTIONS = ['parseDocument', 'isMap', 'isScalar', 'isSeq'];

/** The library loads only its slowest parser late, since a user's bundler cannot see what is loaded so. */
export const lateYaml = {
  name: 'late-yaml',
  resolveId: (id) => (id === 'yaml' ? `${LATE}${id}` : null),
  load: (id) =>
    id.startsWith(LATE)
      ? `import { requireDependency } from ${JSON.stringify(resolve('src/disk/dependencies.ts'))};
         ${YAML_FUNCTIONS.map((name) => `export const ${name} = (...args) => requireDependency('yaml').${name}(...args);`).join('\n')}`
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

/**
 * One character beyond ASCII makes Node decode a whole file, and keep it at two bytes a character. The bundler would
 * undo the escapes when it prints a chunk, so they are made last.
 */
const asciiOnly = {
  name: 'ascii-only',
  generateBundle(_, bundle) {
    const escaped = (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, '0')}`;
    for (const chunk of Object.values(bundle)) chunk.code = chunk.code.replace(/[\u0080-\uffff]/g, escaped);
  },
};

export const fastStart = [
  lazyPicomatch,
  bundledLocks,
  directAddon,
  sharedFs,
  plainExports,
  loadOnUse,
  lateUnicodeClasses,
  asciiOnly,
];
