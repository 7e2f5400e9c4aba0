/**
 * Node 20 has no compile cache, and the suite starts the command thousands of times. So its chunks are compiled once
 * for each run, and `load-compiled.cjs` hands the result to V8.
 */
import fs from 'node:fs';
import Module from 'node:module';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { setFlagsFromString } from 'node:v8';
import { Script } from 'node:vm';

const CHUNKS = fileURLToPath(new URL('../../dist/cli/', import.meta.url));

export default function compileCommand() {
  if ('enableCompileCache' in Module || !fs.existsSync(CHUNKS)) return undefined;
  const folder = fs.mkdtempSync(join(tmpdir(), 'mnema-compiled-'));
  // These names hold a digest of the content, so a chunk that is built anew is not taken for the old one.
  for (const name of fs.readdirSync(CHUNKS).filter((it) => /-[\w-]{8}\.cjs$/.test(it))) {
    const source = fs.readFileSync(join(CHUNKS, name), 'utf8');
    // Only Node's own loader can serve `import()`.
    if (source.includes('import(')) continue;
    setFlagsFromString('--no-lazy');
    const script = new Script(Module.wrap(source), { filename: join(CHUNKS, name) });
    setFlagsFromString('--lazy');
    fs.writeFileSync(join(folder, name), script.createCachedData());
  }
  process.env.MNEMA_TEST_COMPILED = folder;
  return () => fs.rmSync(folder, { recursive: true });
}
