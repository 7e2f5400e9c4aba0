/** The errors for a path that a person named, and that is no tracked file. */
import { MnemaError } from '../base/errors.ts';
import { POLICY } from '../base/layout.ts';
import type { Policy } from '../memory/policy.ts';

export function noTrackedFile(path: string): MnemaError {
  return new MnemaError('usage', `there is no tracked file at ${path}`, 'See what is tracked: mnema status');
}

/** Tells a file that is missing from one that the policy leaves out. */
export function missingOrUntracked(policy: Policy, path: string): MnemaError {
  if (policy.classOf(path)) return noTrackedFile(path);
  return new MnemaError('usage', `${path} is not tracked`, `Add a pattern for it to ${POLICY}, then run: mnema record`);
}
