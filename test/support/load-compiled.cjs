// Preloaded into the programs that a test starts. It loads the command's chunks as `compile-command.ts` compiled them.
const fs = require('node:fs');
const { createRequire, wrap } = require('node:module');
const { basename, dirname, join } = require('node:path');
const { Script } = require('node:vm');

const CHUNKS = join(__dirname, '../../dist/cli');

require.extensions['.cjs'] = (chunk, filename) => {
  const compiled = `${process.env.MNEMA_TEST_COMPILED}/${basename(filename)}`;
  if (dirname(filename) !== CHUNKS || !fs.existsSync(compiled)) return require.extensions['.js'](chunk, filename);
  const script = new Script(wrap(fs.readFileSync(filename, 'utf8')), {
    filename,
    cachedData: fs.readFileSync(compiled),
  });
  return script.runInThisContext().call(chunk.exports, chunk.exports, createRequire(filename), chunk, filename, CHUNKS);
};
