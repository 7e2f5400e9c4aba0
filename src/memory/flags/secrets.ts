/** Finds what the redactor would hide, less the placeholders and the code that documentation has in a secret's place. */

import { secretsIn } from '../../base/secret-shapes.ts';
import type { Find } from './flags.ts';

/** A variable, a call, a template, an address or a path. */
const CODE = /^[$%@*`/]|[<>{}()[\]…]|\.\.\.|:\/\/|^[a-z_]+(?:\.\w+)+[,;]?$|^[A-Z]+(?:_[A-Z\d]+)+[,;`]*$|^[a-z_]+,$/;
const PLACEHOLDER =
  /your|example|placeholder|change.?me|xxx|\*\*\*|redacted|^(?:my|test|new)?[_-]?(?:pass|secret|token|api.?key)/i;
/** Enough of a secret to tell what it is. A private key with no end reaches to the end of the text. */
const LONGEST_VALUE = 1000;

export function* realSecretsIn(text: string): Generator<Find> {
  for (const [start, end] of secretsIn(text)) {
    const [value = ''] = text.slice(start, Math.min(end, start + LONGEST_VALUE)).split('\n', 1);
    const isKeyByItself = secretsIn(value)[0]?.[0] === 0;
    // A bare word with no digit is a type, a variable or prose, unless it is quoted, follows `password=` or stands in an address.
    const isLiteral = /\d/.test(value) || /["']$|\w[=:]$/.test(text.slice(Math.max(0, start - 2), start));
    if (isKeyByItself ? !/your[_-]/i.test(value) : isLiteral && !CODE.test(value) && !PLACEHOLDER.test(value))
      yield [start, start + value.length];
  }
}
