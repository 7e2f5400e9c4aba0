#!/usr/bin/env node
/**
 * The `mnema` executable. It loads the command's chunks with the bytecode that the build left
 * beside them, which halves the time to start. V8 refuses bytecode of another version, and then
 * compiles the source as usual. Nothing is read from, or written to, anywhere but the package.
 */
import { readFileSync } from 'node:fs';
import { Script } from 'node:vm';

const chunks = new Map<string, { exports: unknown }>();

function load(id: string): unknown {
  if (!id.startsWith('./')) return require(id);
  let chunk = chunks.get(id);
  if (!chunk) {
    chunk = { exports: {} };
    chunks.set(id, chunk);
    const filename = `${__dirname}/${id.slice(2)}`;
    const script = new Script(readFileSync(filename, 'utf8'), {
      filename,
      cachedData: readFileSync(`${filename}.v8`),
    });
    script.runInThisContext()(
      chunk.exports,
      load,
      chunk,
      filename,
      __dirname,
      (name: string) => import(name),
      module.paths,
    );
  }
  return chunk.exports;
}

// A worker thread starts from this file too, and names its own entry.
const worker = process.argv[2] === '--as-worker' && ['inspect', 'seal'].find((name) => name === process.argv[3]);
load(worker ? `./${worker}-worker.chunk.js` : './main.chunk.js');
