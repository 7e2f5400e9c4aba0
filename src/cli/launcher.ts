#!/usr/bin/env node
/** The `mnema` executable. It turns Node's compile cache on, where there is one, before the command is loaded. */
import { defaultHome } from '../workspace/default-home.ts';

const fs = process.getBuiltinModule('node:fs');
const { enableCompileCache }: { enableCompileCache?(folder: string): unknown } & object =
  process.getBuiltinModule('node:module');
const [, , first, second, ...rest] = process.argv;

// A worker thread starts from this file too, and names its own entry.
const worker = first === '--as-worker' && ['inspect', 'seal'].find((name) => name === second);

// V8's flags are the whole process's, so only the main thread sets them.
if (enableCompileCache && !worker) {
  // A host's hook names the home itself, since a checkout can set the hook's environment.
  const home = first === 'hook' && rest[0] === '--home' ? rest[1] : defaultHome();
  if (home && fs.existsSync(home) && makePrivate(`${home}/cache/compiled`)) {
    enableCompileCache(`${home}/cache/compiled`);
    compileChunksWhole();
  }
}

/**
 * V8 compiles a function at its first call, and Node caches only what is compiled when a file loads. So `--lazy` is off
 * while a chunk loads, in every run: a cache is accepted only under the flags that it was written under.
 */
function compileChunksWhole(): void {
  const { setFlagsFromString } = process.getBuiltinModule('node:v8');
  const load = require.extensions['.js'];
  require.extensions['.cjs'] = (chunk, file) => {
    setFlagsFromString('--no-lazy');
    try {
      load(chunk, file);
    } finally {
      setFlagsFromString('--lazy');
    }
  };
}

/** Node would make the folders readable by all. False in a home that cannot be written. */
function makePrivate(folder: string): boolean {
  try {
    fs.mkdirSync(folder, { recursive: true, mode: 0o700 });
    return true;
  } catch {
    return false;
  }
}

require(`./${worker ? `${worker}-worker` : 'main'}.cjs`);
