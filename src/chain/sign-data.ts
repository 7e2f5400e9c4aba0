/** The `data` of a `sign` event. */

import * as v from 'valibot';
import { Hex32 } from '../base/json.ts';
import { isSafePath } from '../base/tree.ts';

export const TrackedPathName = v.pipe(v.string(), v.check(isSafePath));

/** A file's version as `memory/version.ts` writes it, or null where the file does not exist. */
export const VersionName = v.nullable(v.pipe(v.string(), v.regex(/^(?:[0-9a-f]{64}(?:\+x)?(?:->.+)?|->.+)$/s)));

export const SignData = v.object({
  path: TrackedPathName,
  digest: VersionName,
  /** The `mac` of each signature that this one supersedes. */
  replaces: v.array(Hex32),
  /** The content, for the policy and the config only. */
  text: v.optional(v.string()),
  message: v.optional(v.string()),
  /** No person need have seen it, so it counts as an agent's signature whatever key attests it. */
  unattended: v.optional(v.literal(true)),
});

export type SignData = v.InferOutput<typeof SignData>;
