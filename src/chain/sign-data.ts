/** The `data` of a `sign` event. */

import * as v from 'valibot';
import { Hex32 } from '../base/json.ts';
import { isSafePath } from '../base/tree.ts';
import { LineEdit } from './write-details.ts';

export const TrackedPathName = v.pipe(v.string(), v.check(isSafePath));

/** A file's version as `memory/version.ts` writes it, or null where the file does not exist. */
export const VersionName = v.nullable(
  v.pipe(v.string(), v.regex(/^(?:[0-9a-f]{64}(?:\+x)?(?:->.+)?|->.+|@[0-9a-f]{40,64})$/s)),
);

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
  /** The paths that this version imports, and those that it runs. Each is there if the file was read for them. */
  imports: v.optional(v.array(TrackedPathName)),
  runs: v.optional(v.array(TrackedPathName)),
  /** Patterns, as a policy has them, of further files that it makes a host load. It comes with `runs`. */
  includes: v.optional(v.array(v.string())),
  /** The attributes by which git converts the file at checkout, such as `filter=lfs`. */
  attributes: v.optional(v.array(v.string())),
  /** The version of the blob that git stores, and of what a checkout makes of that, where they are not `digest`. */
  stored: v.optional(VersionName),
  checkout: v.optional(VersionName),
  /**
   * The file's uncommitted versions that stashes held when it was signed; on the copy of a stashed
   * signature, the version being committed. It matters only until it is committed.
   */
  stashed: v.fallback(v.optional(v.array(VersionName)), undefined),
  /** The lines that a person changed after the last logged write. It serves blame, and no verdict. */
  edited: v.fallback(v.optional(v.object({ from: VersionName, lines: v.array(LineEdit) })), undefined),
});

export type SignData = v.InferOutput<typeof SignData>;
