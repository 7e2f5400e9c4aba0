/** The `data` of a `test` event, which `mnema test` logs. */

import * as v from 'valibot';
import { Hex32 } from '../base/json.ts';
import { TrackedPathName, VersionName } from './sign-data.ts';

export const TestName = v.pipe(
  v.string(),
  v.check((name) => /^[\p{L}\p{N}][\p{L}\p{M}\p{N} ._:/@+-]{0,63}$/u.test(name)),
);

export const TestData = v.object({
  name: TestName,
  /** An `inconclusive` run vouches for nothing, whatever its exit code was. */
  outcome: v.picklist(['passed', 'failed', 'inconclusive']),
  /** Why it is inconclusive. */
  reason: v.optional(v.picklist(['files-changed', 'files-unreadable', 'prompt-blocked'])),
  exit: v.pipe(v.number(), v.safeInteger()),
  /** The digest of the versions of all tracked files: see `versionsDigest`. */
  files: Hex32,
  /** The versions themselves are those that the trail had logged up to these heads… */
  heads: v.array(Hex32),
  /** …with these exceptions. Left out if there are none, or too many. */
  except: v.optional(v.array(v.tuple([TrackedPathName, VersionName]))),
});

export type TestData = v.InferOutput<typeof TestData>;
