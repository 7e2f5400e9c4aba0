import { plural } from '../base/visible.ts';
import { isDrift } from '../memory/state.ts';
import type { FileReport, Report, SegmentReport } from '../report/report.ts';
import { describeFile } from '../report/wording.ts';
import { isBreak } from '../verify/findings.ts';
import { out, type Terminal, type Tone } from './terminal.ts';

const TRUST = {
  name: 'trusted by the id that you gave',
  folder: 'pinned to this folder',
  remote: 'pinned to this git remote',
  'first-use': "taken on first use: compare it with a member's `mnema project id`",
};

const HMAC = {
  checked: 'HMAC checked',
  'partly-checked': 'HMAC only partly checked: this machine lacks a newer secret',
  'not-checked': 'HMAC not checked: this machine has no secret',
};

const SEGMENT_TONES: Record<SegmentReport['status'], Tone> = {
  attested: 'good',
  unattested: 'unsure',
  parked: 'note',
  accepted: 'warn',
  broken: 'bad',
  missing: 'bad',
};

export function fileTone(file: Pick<FileReport, 'state' | 'class'>): Tone {
  return file.state === 'verified' ? 'good' : file.state === 'unknown' ? 'unsure' : isDrift(file) ? 'bad' : 'warn';
}

export function printFindings(terminal: Terminal, { findings }: Pick<Report, 'findings'>): void {
  for (const finding of findings) {
    terminal.problem(isBreak(finding) ? 'bad' : 'unsure', {
      ...finding,
      message: `${finding.message} [${finding.code} ${finding.id}]`,
    });
  }
}

export function printFileProblems(terminal: Terminal, files: readonly FileReport[]): void {
  for (const file of files) {
    const words = file.reason === 'trail-broken' ? undefined : describeFile(file);
    if (words) terminal.problem(fileTone(file), { ...words, message: `${words.message} [${stateOf(file)}]` });
  }
}

export function stateOf({ state, reason }: Pick<FileReport, 'state' | 'reason'>): string {
  return reason ? `${state}: ${reason}` : state;
}

export function printReport(report: Report): void {
  if (report.segments) printSegments(report.segments);
  printFindings(out, report);
  printFileProblems(out, report.files);
  for (const advice of report.advice ?? []) out.problem('warn', advice);
  printRecord(report);
  printVerdict(report);
  if (report.project && report.trust) {
    const mismatch = report.findings.some(({ code }) => code === 'project-mismatch');
    out.line(`  project ${report.project}, ${mismatch ? 'not trusted' : TRUST[report.trust]}`);
    out.line(
      `  ${report.events.attested > 0 ? `${HMAC[report.hmac]}; ` : ''}witnesses asked: ${report.witnesses.join(', ')}`,
    );
  }
}

/** What stays visible in every report, though it is no finding. */
export function printRecord({ accepted, repairs, parked, events }: Report): void {
  for (const { finding, code, reason, by, at } of accepted)
    out.say('note', `${by} accepted finding ${finding} (${code}) on ${at.slice(0, 10)}: ${reason}`);
  for (const { paths, by, at } of repairs)
    out.say('note', `${by} repaired ${plural(paths.length, 'trail file')} on ${at.slice(0, 10)}`);
  for (const name of parked)
    out.say('note', `segment ${name} is parked: it follows segments that are on another branch`);
  if (events.pending > 0)
    out.say('note', `${plural(events.pending, 'event')} pending, not attested yet. Seal now: mnema audit checkpoint`);
  if (events.orphans)
    out.say('note', `${plural(events.orphans, 'orphan')}: intents that have no result. See them: mnema log --orphans`);
}

export function printVerdict({ verdict, findings, files, events }: Report): void {
  const attested = `${plural(events.attested, 'event')} attested`;
  const count = (state: FileReport['state']): number => files.filter((file) => file.state === state).length;
  const unreviewed = count('unreviewed') > 0 ? `, ${count('unreviewed')} unreviewed` : '';
  if (verdict === 'broken') out.say('bad', `broken: ${plural(findings.length, 'finding')}`);
  else if (verdict === 'unknown') out.say('unsure', 'unknown: not everything could be checked');
  else if (verdict === 'drift')
    out.say(
      'warn',
      `drift: ${plural(files.filter(isDrift).length, 'file')} not as signed; the trail is intact, ${attested}`,
    );
  else
    out.say(
      'good',
      `intact: ${files.length > 0 ? `${plural(count('verified'), 'file')} verified${unreviewed}, ` : ''}${attested}`,
    );
}

function printSegments(segments: readonly SegmentReport[]): void {
  const rows = segments.map(({ name, status, sort = '', events, signer, role, hmac }) => [
    name,
    status,
    sort,
    events === undefined ? '' : plural(events, 'event'),
    signer ? `${signer} (${role})` : '',
    hmac ? HMAC[hmac].replace(/:.*/, '') : '',
  ]);
  out.table(rows, (row) => SEGMENT_TONES[segments[row]?.status ?? 'broken']);
}
