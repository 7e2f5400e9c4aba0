/** Knows the secrets in an address's query by their parameters' names. That is reason to hide a value, and too little to flag a line. */
import type { TextRange } from '../base/secret-shapes.ts';

const NAME =
  '(?:[\\w.-]{0,40}(?:signature|credential|token|secret|hmac|[_-](?:sig|key|auth))' +
  '|sig|key|auth|authorization|code|jwt|pass|pwd|sid|sessionid|ticket)';
/** A parameter follows `?`, `&` or `#`, which HTML, JSON or an outer address may have escaped. The group is all before its value. */
const PARAMETER = new RegExp(
  `((?:[?#]|&(?:amp;)?|\\\\u0026|%3F|%26)${NAME}(?:=|%3D))[^\\s&#"'<>)]{6}[^\\s&#"'<>)]*`,
  'gi',
);

export function querySecretsIn(text: string): TextRange[] {
  // Most texts have no parameter, and a hook that sees only those need not compile the expression.
  if (!text.includes('=') && !text.includes('%')) return [];
  const ranges: TextRange[] = [];
  for (let match = PARAMETER.exec(text); match; match = PARAMETER.exec(text))
    ranges.push([match.index + (match[1] ?? '').length, PARAMETER.lastIndex]);
  return ranges;
}
