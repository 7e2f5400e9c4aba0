/** The `data` of a `write` event. */

import * as v from 'valibot';
import { TrackedPathName, VersionName } from './sign-data.ts';

/** A tracked file went from one version to another. At null it does not exist. */
export interface FileChange {
  path: string;
  before: string | null;
  after: string | null;
}

/** All that a verdict needs of a write. write-details.ts has the rest. */
export const WriteData = v.object({
  path: TrackedPathName,
  before: VersionName,
  after: VersionName,
  /** Nobody known made the change: it was only seen. */
  unattributed: v.optional(v.boolean()),
  /** The file belongs to one working folder, which keeps its own copy of the step. */
  local: v.optional(v.boolean()),
  /** It takes the file back to its version in git, after writes that were thrown away uncommitted. */
  discard: v.optional(v.boolean()),
  /** Its writer found `before` to be the clean merge of the branches that met before it. */
  joined: v.optional(v.boolean()),
  /** A stash held `before` when this stepped back from it. Like `carried`, it matters only until it is committed. */
  stashed: v.fallback(v.optional(v.boolean()), undefined),
  /** It states again what earlier writes changed, after a stash carried them over a pull or a commit. */
  carried: v.fallback(v.optional(v.boolean()), undefined),
  /** The flags of all the lines of `after` that no signature covers. */
  flags: v.optional(v.array(v.string())),
});

export type WriteData = v.InferOutput<typeof WriteData>;
