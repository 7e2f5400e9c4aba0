/** The words and tones of a whole report, shared by the terminal and the pages. */
import { groupBy } from '../base/collections.ts';
import { plural } from '../base/visible.ts';
import { isBreak } from '../findings/table.ts';
import { isDrift } from '../memory/state.ts';
import type { Verdict } from '../verify/outcome.ts';
import type { FileReport, FindingReport, Report, SegmentReport } from './report.ts';

export type Tone = 'good' | 'bad' | 'warn' | 'unsure' | 'note';

export const VERDICT_TONES: Record<Verdict, Tone> = { intact: 'good', drift: 'warn', unknown: 'unsure', broken: 'bad' };

export const SEGMENT_TONES: Record<SegmentReport['status'], Tone> = {
  attested: 'good',
  unattested: 'unsure',
  parked: 'note',
  accepted: 'warn',
  broken: 'bad',
  missing: 'bad',
};

export const HMAC = {
  checked: 'HMAC checked',
  'partly-checked': 'HMAC only partly checked: this machine lacks a newer secret',
  'not-checked': 'HMAC not checked: this machine has no secret',
};

const TRUST = {
  name: 'trusted by the id that you gave',
  folder: 'known from earlier use of this folder',
  remote: 'known from earlier use of this git remote',
  'first-use': "taken on first use: compare it with a member's `mnema project id`",
};

export function fileTone(file: Pick<FileReport, 'state' | 'class' | 'reason'>): Tone {
  if (file.state === 'verified' || file.state === 'combined') return 'good';
  return file.state === 'unknown' ? 'unsure' : isDrift(file) ? 'bad' : 'warn';
}

export function findingTone(finding: Pick<FindingReport, 'code'>): Tone {
  return isBreak(finding) ? 'bad' : 'unsure';
}

export function stateOf({ state, reason }: Pick<FileReport, 'state' | 'reason'>): string {
  return reason ? `${state}: ${reason}` : state;
}

export function describeTrust({ trust, findings }: Report): string {
  return !trust || findings.some(({ code }) => code === 'project-mismatch') ? 'not trusted' : TRUST[trust];
}

/** Whether nobody has named the project's id, so that it is only the first that this machine met. */
export function isUnnamed({ trust }: Pick<Report, 'trust'>): boolean {
  return trust === 'first-use';
}

/** What follows the verdict's own word. */
export function describeVerdict({ verdict, findings, files, events }: Report): string {
  const onRecord = `${plural(events.attested, 'event')} on record`;
  const count = (state: FileReport['state']): number => files.filter((file) => file.state === state).length;
  const others = (['combined', 'unreviewed'] as const).map((state) =>
    count(state) > 0 ? `, ${count(state)} ${state}` : '',
  );
  if (verdict === 'broken') return plural(findings.length, 'finding');
  if (verdict === 'unknown') return 'not everything could be checked';
  // Under `memory verify`, files that are no drift fail too.
  const failing = files.filter(isDrift).length || files.length - count('verified');
  if (verdict === 'drift') return `${plural(failing, 'file')} not as signed; the trail is intact, ${onRecord}`;
  return `${files.length > 0 ? `${plural(count('verified'), 'file')} verified${others.join('')}, ` : ''}${onRecord}`;
}

/** What stays visible in every report, though it is no finding. */
export function describeRecord({ accepted, repairs, parked, recovered, events: { orphans } }: Report): string[] {
  return [
    ...accepted.map(
      ({ finding, code, reason, by, at }) =>
        `${by} accepted finding ${finding} (${code}) on ${at.slice(0, 10)}: ${reason}`,
    ),
    ...repairs.map(({ paths, by, at }) => `${by} repaired ${plural(paths.length, 'trail file')} on ${at.slice(0, 10)}`),
    ...[...groupBy(recovered, ({ cause, commit }) => commit ?? cause).values()].map(describeRecovered),
    ...parked.map((name) => `trail file ${name} does not count here: it waits for the branch on which it was made`),
    ...(orphans
      ? [
          `${plural(orphans, 'intent')} with no result: tool calls that were logged as begun, and never as ended. See them: mnema log --orphans`,
        ]
      : []),
  ];
}

export function describePending({ events: { pending } }: Report): string[] {
  if (pending === 0) return [];
  return [
    `${plural(pending, 'event')} pending: only this machine has them until the next commit. To add them now: mnema audit checkpoint`,
  ];
}

function describeRecovered(segments: Report['recovered']): string {
  const [{ cause, commit } = {}] = segments;
  const what = `${plural(segments.length, 'trail file')} (${segments
    .map(({ segment }) => segment)
    .slice(0, 3)
    .join(', ')})`;
  const how =
    cause === 'thrown-away' ? 'git threw away' : `${commit ? `revert ${commit.slice(0, 7)}` : 'a revert'} took away`;
  return `${how} ${what}. Nothing is lost: a member's next commit puts that back, and so does: mnema approve`;
}
