/** Finds long runs of base64, of hexadecimal digits or of escapes. Digests, names and paths are none. */
import type { Find } from './flags.ts';

const LONG_RUN = /(?<![\w+/%\\-])[\w+/%\\-]{60}[\w+/%\\-]*/g;
/** The length of SHA-512 in hexadecimal. */
const LONGEST_DIGEST = 128;

export function* encodedRunsIn(text: string): Generator<Find> {
  for (const { 0: run, index } of text.matchAll(LONG_RUN)) if (isEncoded(run)) yield [index, index + run.length];
}

function isEncoded(run: string): boolean {
  if (/^(?:0x)?[\da-f]+$/i.test(run)) return run.length > LONGEST_DIGEST + 2;
  if (/(?:(?:%|\\x|\\u\w\w)[\da-f]{2}){20}/i.test(run)) return true;
  const share = (pattern: RegExp): number => 1 - run.replace(pattern, '').length / run.length;
  return (
    !/^sha\d+-/.test(run) &&
    share(/[A-Z]/g) > 0.2 &&
    share(/[a-z]/g) > 0.2 &&
    share(/\d/g) > 0.02 &&
    share(/[/_%\\-]/g) < 0.1
  );
}
