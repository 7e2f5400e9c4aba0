/** Finds long runs of base64, of hexadecimal digits or of escapes. Digests, names and paths are none. */

import type { Find } from './flags.ts';
import { SIGNATURE_FILE } from './names.ts';

const SHORTEST_RUN = 60;
const LONG_RUN = new RegExp(`(?<![\\w+/%\\\\-])[\\w+/%\\\\-]{${SHORTEST_RUN}}[\\w+/%\\\\-]*`, 'g');
/** The length of SHA-512 in hexadecimal. */
const LONGEST_DIGEST = 128;

export function* encodedRunsIn(text: string, path: string): Generator<Find> {
  // A publisher's signature is always encoded, so a flag on it would only bury the others.
  if (path.endsWith(`/${SIGNATURE_FILE}`)) return;
  for (const [start, end] of stretchesWithoutSpace(text))
    for (const { 0: run, index } of text.slice(start, end).matchAll(LONG_RUN))
      if (isEncoded(run)) yield [start + index, start + index + run.length];
}

/** The stretches that are long enough to hold a run. Striding from space to space is several times quicker than the pattern. */
function* stretchesWithoutSpace(text: string): Generator<Find> {
  for (let start = 0; start + SHORTEST_RUN <= text.length; ) {
    let space = text.lastIndexOf(' ', start + SHORTEST_RUN - 1);
    if (space < start) {
      space = text.indexOf(' ', start);
      if (space === -1) space = text.length;
      yield [start, space];
    }
    start = space + 1;
  }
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
