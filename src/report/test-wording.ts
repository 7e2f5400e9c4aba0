/** The words for a test's outcome, shared by every front end. Callers escape them for their medium. */
import { listSome } from '../base/list-some.ts';
import type { TestOutcome } from '../verify/test-outcomes.ts';
import type { Tone } from './summary.ts';

export const INCONCLUSIVE: Record<NonNullable<TestOutcome['reason']>, string> = {
  'files-changed': 'tracked files changed while it ran',
  'files-unreadable': 'a tracked file could not be read',
  'prompt-blocked': 'the guard blocked a prompt while it ran',
};

/** Only a pass on today's files is good. */
export function testTone({ outcome, current }: TestOutcome): Tone {
  if (outcome === 'inconclusive') return 'unsure';
  return outcome === 'failed' ? 'bad' : current ? 'good' : 'warn';
}

export function describeTest(test: TestOutcome): string {
  const { name, outcome, reason, exit, at, attestedBy, role } = test;
  const by = attestedBy ? `signed by ${attestedBy}${role === 'agent' ? ', an agent' : ''}` : 'not signed yet';
  const when = `${at.slice(0, 10)}, ${by}`;
  if (outcome === 'inconclusive')
    return `test "${name}" vouches for nothing${reason ? `: ${INCONCLUSIVE[reason]}` : ''} (${when})`;
  return `test "${name}" ${outcome === 'passed' ? outcome : `failed with exit ${exit}`} ${onWhichFiles(test)} (${when})`;
}

function onWhichFiles({ current, changed }: TestOutcome): string {
  if (current === undefined) return 'on files that were not compared here';
  if (current) return "on today's files";
  return changed ? `before ${listSome(changed)} changed` : "on other files than today's";
}
