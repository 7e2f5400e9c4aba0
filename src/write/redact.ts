/** Finds secrets in text. The built-in patterns cannot backtrack far, and the user's own run on RE2, which never does. */
import { createRequire } from 'node:module';
import type { RE2JS } from 're2js';
import { MnemaError, messageOf } from '../base/errors.ts';
import { CONFIG } from '../base/layout.ts';

export const REDACTED = '[redacted]';

/** A match starts only where a run of token characters does, or after an escape, so each run is tried once. */
const TOKENS = [
  /(?:sk|m0)-[\w-]{20,}/, // Anthropic, OpenAI, Letta, Mem0
  /[sr]k_(?:live|test)_\w{16,}|whsec_\w{24,}/, // Stripe
  /(?:gh[pousr]|github_pat|npm|hf|gsk|lsv2)_\w{20,}/, // GitHub, npm, Hugging Face, Groq, LangSmith
  /(?:glpat|pypi|xai|pplx|xox[a-z]|xapp)-[\w-]{16,}/, // GitLab, PyPI, xAI, Perplexity, Slack
  /(?:AKIA|ASIA)[0-9A-Z]{16}/, // AWS
  /AIza[\w-]{30,}|ya29\.[\w-]{20,}/, // Google
  /SG\.[\w-]{16,}\.[\w-]{16,}/, // SendGrid
  /eyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]*/, // JSON web tokens
  /(?:AGE-SECRET-KEY|MNEMA-SECRET|mnema-secret)-1\w{20,}/,
];
const PRIVATE_KEY = /-----BEGIN [A-Z ]{0,30}PRIVATE KEY[\s\S]*?(?:-----END [A-Z ]{0,40}-----|$)/;
const KEY_FORMAT = new RegExp(
  `(?<!(?<!\\\\)[\\w-])(?:${TOKENS.map(({ source }) => source).join('|')})|${PRIVATE_KEY.source}`,
  'g',
);

const LABEL =
  '(?:pass(?:word|wd|phrase)|secret|(?:api|access|secret|private)[_-]?key|(?:access|api|auth|bearer|id|refresh|session|_)[_-]?token)';
/** What stands before the secret is the first group, and stays. */
const LABELLED = new RegExp(
  `((?:${LABEL}|\\btoken)["']? {0,3}[:=] {0,3}["']?|\\bbearer (?=[^\\s"']{16})|authorization: basic )[^\\s"']{6,}` +
    `|(://[^\\s/:@]{0,100}:)[^\\s/@]{1,200}(?=@)`,
  'gi',
);
const SECRET_NAME = new RegExp(`(?:${LABEL}|^token|authorization|cookie)$`, 'i');

/** Searching on after a match can take as long as the first search, so past this many the rest is hidden unread. */
const MOST_MATCHES = 500;
/** How far past a cut a secret that starts before it is still recognised. */
const LOOKAHEAD = 4096;

type Range = [start: number, end: number];

export class Redactor {
  private readonly own: readonly RE2JS[];

  /** Throws for a pattern that RE2 does not take. */
  constructor(patterns: readonly string[]) {
    this.own = patterns.map(compile);
  }

  /** Whether a member of that name holds a secret, whatever its value looks like. */
  namesSecret(name: string): boolean {
    return SECRET_NAME.test(name);
  }

  /** The first `length` characters of a text, without its secrets. */
  redact(text: string, length = text.length): string {
    let clean = '';
    let done = 0;
    for (const [start, end] of this.secretsIn(text.slice(0, length + LOOKAHEAD))) {
      if (start >= length) break;
      if (start >= done) clean += text.slice(done, start) + REDACTED;
      done = Math.max(done, end);
    }
    return clean + text.slice(done, length);
  }

  /** By their start. They can overlap. */
  private secretsIn(text: string): Range[] {
    const ranges: Range[] = [];
    for (const pattern of [KEY_FORMAT, LABELLED]) {
      for (let match = pattern.exec(text); match; match = pattern.exec(text))
        ranges.push([match.index + (match[1] ?? match[2] ?? '').length, pattern.lastIndex]);
    }
    for (const pattern of this.own) ranges.push(...matchesOf(pattern, text));
    return ranges.sort((a, b) => a[0] - b[0]);
  }
}

function matchesOf(pattern: RE2JS, text: string): Range[] {
  const ranges: Range[] = [];
  for (const matcher = pattern.matcher(text); matcher.find(); ) {
    if (ranges.length === MOST_MATCHES) return [...ranges, [matcher.start(), text.length]];
    ranges.push([matcher.start(), matcher.end()]);
  }
  return ranges;
}

function compile(source: string): RE2JS {
  const refuse = (problem: string): never => {
    throw new MnemaError(
      'bad-input',
      `${CONFIG}: the redact pattern "${source}" ${problem}`,
      'Correct it (RE2 syntax: no look-around, no back-references), then run: mnema record',
    );
  };
  // Loaded here, because few projects have patterns of their own and every hook starts a writer.
  const engine: typeof import('re2js') = createRequire(import.meta.url)('re2js');
  let pattern: RE2JS;
  try {
    pattern = engine.RE2JS.compile(source);
  } catch (error) {
    return refuse(`cannot be read: ${messageOf(error)}`);
  }
  return pattern.matches('') ? refuse('matches empty text') : pattern;
}
