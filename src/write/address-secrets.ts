/** Knows the secrets in an address by where they stand. That is reason to hide a value, and too little to flag a line. */
import type { TextRange } from '../base/secret-shapes.ts';

const NAME =
  '(?:[\\w.-]{0,40}(?:signature|credential|token|secret|hmac|[_-](?:sig|key|auth))' +
  '|sig|key|auth|authorization|code|jwt|pass|pwd|sid|sessionid|ticket)';
/** A parameter follows `?`, `&` or `#`, which HTML, JSON or an outer address may have escaped. The group is all before its value. */
const PARAMETER = new RegExp(
  `((?:[?#]|&(?:amp;)?|\\\\u0026|%3F|%26)${NAME}(?:=|%3D))[^\\s&#"'<>)]{6}[^\\s&#"'<>)]*`,
  'gi',
);

const WEBHOOKS = [
  /hooks\.slack(?:-gov)?\.com\/(?:services|workflows|triggers)\//,
  /discord(?:app)?\.com\/api\/(?:v\d\d?\/)?webhooks\//,
  /\.office(?:365)?\.com\/webhook(?:b2)?\//, // Teams
  /api\.telegram\.org\/(?:file\/)?bot/,
  /hooks\.zapier\.com\/hooks\/catch\//,
];
/** Whoever has the rest of such a path can post with it. The group is all before that. */
const WEBHOOK_PATH = new RegExp(`(${WEBHOOKS.map(({ source }) => source).join('|')})[\\w@:%/-]{12}[\\w@:%/-]*`, 'gi');

/** Most texts hold no address, and a hook that sees only those need not compile the expressions. */
export function addressSecretsIn(text: string): TextRange[] {
  const inQuery = text.includes('=') || text.includes('%') ? valuesIn(text, PARAMETER) : [];
  return /\.(?:com|org)\//i.test(text) ? [...inQuery, ...valuesIn(text, WEBHOOK_PATH)] : inQuery;
}

function valuesIn(text: string, pattern: RegExp): TextRange[] {
  const ranges: TextRange[] = [];
  for (let match = pattern.exec(text); match; match = pattern.exec(text))
    ranges.push([match.index + (match[1] ?? '').length, pattern.lastIndex]);
  return ranges;
}
