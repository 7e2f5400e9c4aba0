/**
 * Knows secrets by their shape. No pattern here can backtrack far, so a search takes linear time on any text.
 * "At least 20" is spelt `x{20}x*`: for `x{20,}` V8 keeps a stack, which a run of some megabytes overflows.
 */

export type TextRange = [start: number, end: number];

/** A match starts only where a run of token characters does, or after an escape, so each run is tried once. */
const TOKENS = [
  /(?:sk|m0)-[\w-]{20}[\w-]*/, // Anthropic, OpenAI, Letta, Mem0
  /[sr]k_(?:live|test)_\w{16}\w*|whsec_\w{24}\w*/, // Stripe
  /(?:gh[pousr]|github_pat|npm|hf|gsk|lsv2)_\w{20}\w*/, // GitHub, npm, Hugging Face, Groq, LangSmith
  /(?:glpat|pypi|xai|pplx|xox[a-z]|xapp)-[\w-]{16}[\w-]*/, // GitLab, PyPI, xAI, Perplexity, Slack
  /(?:AKIA|ASIA)[0-9A-Z]{16}/, // AWS
  /AIza[\w-]{30}[\w-]*|ya29\.[\w-]{20}[\w-]*/, // Google
  /SG\.[\w-]{16}[\w-]*\.[\w-]{16}[\w-]*/, // SendGrid
  /eyJ[\w-]{8}[\w-]*\.[\w-]{8}[\w-]*\.[\w-]*/, // JSON web tokens
  /(?:AGE-SECRET-KEY|MNEMA-SECRET|mnema-secret)-1\w{20}\w*/,
];
const PRIVATE_KEY = /-----BEGIN [A-Z ]{0,30}PRIVATE KEY[\s\S]*?(?:-----END [A-Z ]{0,40}-----|$)/;
const KEY_FORMAT = new RegExp(
  `(?<!(?<!\\\\)[\\w-])(?:${TOKENS.map(({ source }) => source).join('|')})|${PRIVATE_KEY.source}`,
  'g',
);

const LABEL =
  '(?:pass(?:word|wd|phrase)|secret|(?:api|access|secret|private)[_-]?key|(?:access|api|auth|bearer|id|refresh|session|_)[_-]?token)';
/** What stands before the secret is a group, and stays. Seeking the `:` or `=` and looking back is quicker than seeking each label. */
const LABELLED = new RegExp(
  `([:=](?<=(?:${LABEL}|\\btoken)["']? {0,3}.) {0,3}["']?(?:bearer (?=[^\\s"']{6}))?|:(?<=authorization:) basic ` +
    `|bearer (?<!\\wbearer )(?=[^\\s"']{16}))[^\\s"']{6}[^\\s"']*|(://[^\\s/:@]{0,100}:)[^\\s/@]{1,200}(?=@)`,
  'gi',
);
/** Every lead has one of these. Most ids have none, and a hook that sees only those need not compile `LABELLED`. */
const IN_EVERY_LEAD = /[:= ]/;
/** What was taken for a secret can end in the lead of the next, as in `secret: password: …`. So its end is searched again. */
const LONGEST_LEAD = ':bearer'.length;
const SECRET_NAME = new RegExp(`(?:${LABEL}|^token|authorization|cookie)$`, 'i');

/** Where the secrets in a text are, by their start. They can overlap. */
export function secretsIn(text: string): TextRange[] {
  const ranges: TextRange[] = [];
  for (const pattern of IN_EVERY_LEAD.test(text) ? [KEY_FORMAT, LABELLED] : [KEY_FORMAT]) {
    for (let match = pattern.exec(text); match; match = pattern.exec(text)) {
      const [start, end] = [match.index + (match[1] ?? match[2] ?? '').length, pattern.lastIndex];
      ranges.push([start, end]);
      if (pattern === LABELLED) pattern.lastIndex = Math.max(start, end - LONGEST_LEAD);
    }
  }
  return ranges.sort((a, b) => a[0] - b[0]);
}

/** Whether a member of this name holds a secret, whatever its value looks like. */
export function isSecretMember(name: string, value: unknown): boolean {
  return (typeof value === 'string' || typeof value === 'number') && SECRET_NAME.test(name);
}
