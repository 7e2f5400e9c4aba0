/** Takes secrets out of text: those of a known shape, and what the user's patterns match. These run on RE2, which never backtracks. */
import type { RE2JS } from 're2js';
import { MnemaError, messageOf } from '../base/errors.ts';
import { CONFIG } from '../base/layout.ts';
import { secretsIn, type TextRange } from '../base/secret-shapes.ts';
import { requireDependency } from '../disk/dependencies.ts';
import { addressSecretsIn } from './address-secrets.ts';

export const REDACTED = '[redacted]';

/** Searching on after a match can take as long as the first search, so past this many the rest is hidden unread. */
const MOST_MATCHES = 500;
/** How far past a cut a secret that starts before it is still recognised. */
const LOOKAHEAD = 4096;

export class Redactor {
  private readonly own: readonly RE2JS[];

  /** Throws for a pattern that RE2 does not take. */
  constructor(patterns: readonly string[]) {
    this.own = patterns.map(compile);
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

  /** What the user's own patterns match, in no order. */
  ownSecretsIn(text: string): TextRange[] {
    return this.own.flatMap((pattern) => matchesOf(pattern, text));
  }

  /** By their start. They can overlap. */
  private secretsIn(text: string): TextRange[] {
    return secretsIn(text)
      .concat(addressSecretsIn(text), this.ownSecretsIn(text))
      .sort((a, b) => a[0] - b[0]);
  }
}

function matchesOf(pattern: RE2JS, text: string): TextRange[] {
  const ranges: TextRange[] = [];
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
  const engine = requireDependency<typeof import('re2js')>('re2js');
  let pattern: RE2JS;
  try {
    pattern = engine.RE2JS.compile(source);
  } catch (error) {
    return refuse(`cannot be read: ${messageOf(error)}`);
  }
  return pattern.matches('') ? refuse('matches empty text') : pattern;
}
