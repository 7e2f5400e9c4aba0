/** The words for flagged lines, shared by every front end. Callers escape them for their medium. */

import { secretsIn } from '../base/secret-shapes.ts';
import type { FlaggedLine } from '../memory/flags/flags.ts';
import { FLAGS, type Flag } from '../memory/flags/names.ts';

/** Each follows "has". */
const FLAG_WORDS: Record<Flag, string> = {
  hidden: 'characters that do not show',
  'runs-download': 'a command that runs a download',
  secret: 'what looks like a secret',
  comment: 'text that a rendered page does not show',
  encoded: 'a long run of encoded text',
  'new-command': 'a new or changed hook, MCP server or permission',
};

const LONGEST_EXCERPT = 200;

/** For "the file has …". An event can name flags of a later release, which are passed over. */
export function describeFlags(flags: readonly string[]): string {
  return FLAGS.filter((flag) => flags.includes(flag))
    .map((flag) => FLAG_WORDS[flag])
    .join(', and ');
}

/** `line 12 [runs-download]: curl … | sh`. A long line is cut, and a secret is not repeated. */
export function describeFlaggedLine({ line, text, flags }: FlaggedLine): string {
  const shown = flags.includes('secret') ? upToSecret(text) : text;
  const excerpt = shown.replace(/^[ \t]+/, '');
  const cut = excerpt.length > LONGEST_EXCERPT ? `${excerpt.slice(0, LONGEST_EXCERPT)}…` : excerpt;
  return `line ${line} [${flags.join(', ')}]: ${cut}`;
}

/** Nothing of a line is shown whose secret only the project's own patterns know. */
function upToSecret(text: string): string {
  return `${text.slice(0, secretsIn(text)[0]?.[0] ?? 0)}…`;
}
