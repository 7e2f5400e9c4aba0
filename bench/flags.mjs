// Prints what flagging adds to a hook for a 200 KB file of prose, in milliseconds: for the first write that a folder
// sees of it, or with `edit` for a later one. It runs once, as in a hook. `set-ups.mjs` bundles it.
import fs from 'node:fs';
import { secretsIn } from '../src/base/secret-shapes.ts';
import { keepsFlaggedLines, scanForFlags } from '../src/memory/flags/flags.ts';

const [file, which] = process.argv.slice(2);
const bytes = fs.readFileSync(file);
const before = bytes.toString().split(/(?<=\n)/);
const middle = before.length >> 1;
const after = before.toSpliced(middle, 0, 'The owner likes tea.\n');
// A hook redacts its events with the same patterns, with or without flags.
for (const text of ['Write', 'MEMORY.md']) secretsIn(text);

const start = performance.now();
if (which !== 'edit' || !keepsFlaggedLines('MEMORY.md', before, after, [[middle, 0, 1]]))
  scanForFlags('MEMORY.md', bytes);
console.log(performance.now() - start);
