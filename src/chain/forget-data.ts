/** The `data` of a `forget` event, as far as a program reads it. */

import * as v from 'valibot';

/** How many hex digits of a keyed digest stand for one erased payload or version. */
export const ERASED_DIGITS = 12;

export const ForgetData = v.object({
  /** What was erased, as keyed digests, one after the other. Absent in format 1. */
  erased: v.optional(v.pipe(v.string(), v.regex(/^[0-9a-f]*$/))),
  /** The time before which content was chosen. */
  before: v.optional(v.pipe(v.string(), v.isoTimestamp())),
});
