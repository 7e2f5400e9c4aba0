/** The other kinds of event that verification reads, and the `data` of each. */
import * as v from 'valibot';
import { Hex32 } from '../base/json.ts';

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

/** A cherry-pick brought `segment` without these parents, which another branch has. */
export const LinkData = v.object({ segment: Hex32, parents: v.array(Hex32) });
export type LinkData = v.InferOutput<typeof LinkData>;

export const RepairData = v.object({ paths: v.array(v.string()) });
export type RepairData = v.InferOutput<typeof RepairData>;

/** Kinds that count only in an authority segment. */
export const AUTHORITY_KINDS: readonly string[] = ['sign', 'revoke', 'rotate', 'accept', 'link'];

/**
 * A `shelve` event has the data of a `write`, and counts as one, though no file changed. A pair of them
 * lets a commit leave out a file's latest writes: the first steps back to what is committed, the second returns.
 */
export const SHELVE = 'shelve';
