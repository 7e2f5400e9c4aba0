/** The kinds of event that verification reads, and the `data` of each. */
import * as v from 'valibot';
import { Hex32 } from '../base/json.ts';
import { isSafePath } from '../base/tree.ts';

const Path = v.pipe(v.string(), v.check(isSafePath));

/** A file's version as `memory/version.ts` writes it, or null where the file does not exist. */
const Version = v.nullable(v.pipe(v.string(), v.regex(/^(?:[0-9a-f]{64}(?:\+x)?(?:->.+)?|->.+)$/s)));

export const SignData = v.object({
  path: Path,
  digest: Version,
  /** The `mac` of each signature that this one supersedes. */
  replaces: v.array(Hex32),
  /** The content, for the policy and the config only. */
  text: v.optional(v.string()),
  message: v.optional(v.string()),
  /** No person need have seen it, so it counts as an agent's signature whatever key attests it. */
  unattended: v.optional(v.literal(true)),
});
export type SignData = v.InferOutput<typeof SignData>;

export const RevokeData = v.object({ key: Hex32, keep: v.array(Hex32) });
export type RevokeData = v.InferOutput<typeof RevokeData>;

export const RotateData = v.object({ rotation: Hex32 });
export type RotateData = v.InferOutput<typeof RotateData>;

export const AcceptData = v.object({
  finding: v.string(),
  code: v.string(),
  subjects: v.array(v.string()),
  reason: v.string(),
});
export type AcceptData = v.InferOutput<typeof AcceptData>;

/** One step of a tracked file from one version to the next. */
export const WriteData = v.object({
  path: Path,
  before: Version,
  after: Version,
  /** Nobody known made the change: it was only seen. */
  unattributed: v.optional(v.boolean()),
  /** The file belongs to one working folder, which keeps its own copy of the step. */
  local: v.optional(v.boolean()),
});
export type WriteData = v.InferOutput<typeof WriteData>;

export const RepairData = v.object({ paths: v.array(v.string()) });
export type RepairData = v.InferOutput<typeof RepairData>;

/** Kinds that count only in an authority segment. */
export const AUTHORITY_KINDS: readonly string[] = ['sign', 'revoke', 'rotate', 'accept'];
