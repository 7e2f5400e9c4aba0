import { MnemaError } from '../base/errors.ts';
import { plural } from '../base/visible.ts';
import type { Finding } from '../findings/finding.ts';
import { describeFinding, isBreak, leavesFilesInDoubt } from '../findings/table.ts';

/** The error of an operation that will not build on these findings. */
export function refusal(findings: readonly Finding[]): MnemaError {
  const first = findings.find(isBreak) ?? findings[0];
  if (!first) throw new Error('there is no finding to refuse for');
  const { message, remedy } = describeFinding(first);
  const more = findings.length > 1 ? `\nSee the ${plural(findings.length - 1, 'other finding')}: mnema doctor` : '';
  return isBreak(first)
    ? new MnemaError('broken-trail', `the trail is broken: ${message}`, remedy + more)
    : new MnemaError('unchecked', `the trail could not be checked: ${message}`, remedy + more);
}

/** The guard of every operation that builds on a trail: it goes on only if no finding leaves the signatures in doubt. */
export function requireSound<Trail>({ basis, findings }: { basis?: Trail; findings: readonly Finding[] }): Trail {
  if (basis === undefined || findings.some(leavesFilesInDoubt)) throw refusal(findings);
  return basis;
}
