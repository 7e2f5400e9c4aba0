// Builds dist/: the command as CommonJS chunks (Node starts those fastest), the library as ESM, and its types.
import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import { createRequire } from 'node:module';
import { dirname, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { build } from 'rolldown';
import { buildPages } from './build-pages.mjs';
import { chunksByRun } from './chunks.mjs';
import { fastStart, lateYaml } from './fast-start.mjs';

const root = fileURLToPath(new URL('..', import.meta.url));
process.chdir(root);
const require = createRequire(import.meta.url);
const manifest = JSON.parse(fs.readFileSync('package.json', 'utf8'));

/** Small libraries that most commands need go into the command's bundle, where they load faster. */
const BUNDLED = [
  'yargs',
  'valibot',
  'picomatch',
  'diff',
  '@scure/base',
  '@noble/ed25519',
  '@noble/hashes',
  'fs-native-extensions',
];
const packageOf = (id) => /^(@[^/]+\/)?[^/]+/.exec(id)?.[0];
const isDependency = (id) => Object.hasOwn(manifest.dependencies, packageOf(id) ?? '');

const subpaths = Object.values(manifest.exports).flatMap(({ types, default: file }) =>
  types ? [[/(\w+)\.js$/.exec(file)[1], types.replace('./dist/types', 'src').replace('.d.ts', '.ts')]] : [],
);

fs.rmSync('dist', { recursive: true, force: true });
await build([
  { input: 'src/cli/launcher.ts', platform: 'node', output: { file: manifest.bin.mnema, format: 'cjs' } },
  {
    input: {
      main: 'src/cli/main.ts',
      'inspect-worker': 'src/check/inspect-worker.ts',
      'seal-worker': 'src/write/seal-worker.ts',
    },
    platform: 'node',
    external: (id) => isDependency(id) && !BUNDLED.includes(packageOf(id)),
    plugins: fastStart,
    preserveEntrySignatures: false,
    // yargs has one `import.meta.resolve`, in a config file feature that mnema does not use.
    checks: { emptyImportMeta: false },
    output: {
      dir: 'dist/cli',
      format: 'cjs',
      strict: true,
      codeSplitting: chunksByRun(),
      entryFileNames: '[name].cjs',
      chunkFileNames: '[name]-[hash].cjs',
      comments: { legal: true, jsdoc: false, annotation: false },
    },
  },
  {
    input: 'src/cli/views/index.ts',
    platform: 'node',
    external: isDependency,
    output: { file: 'dist/cli/views.js', format: 'esm' },
  },
  {
    input: Object.fromEntries(subpaths),
    platform: 'node',
    external: (id) => isDependency(id) && id !== 'yaml',
    plugins: [lateYaml],
    // What the command loads late, the library may load at once.
    checks: { ineffectiveDynamicImport: false },
    output: { dir: 'dist/lib', format: 'esm' },
  },
]);
await buildPages();
fs.chmodSync(manifest.bin.mnema, 0o755);
const tsc = join(dirname(require.resolve('typescript/package.json')), 'bin/tsc');
execFileSync(process.execPath, [tsc, '--emitDeclarationOnly', '--noCheck'], { stdio: 'inherit' });
// Node can require the library, but most releases of TypeScript let a .cts file import only CommonJS types. Those suit ESM too.
fs.writeFileSync('dist/types/package.json', '{ "type": "commonjs" }\n');
