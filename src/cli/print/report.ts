import { plural } from '../../base/visible.ts';
import { ANCHOR_TONES, describeAnchors } from '../../report/anchor-wording.ts';
import { describeFile } from '../../report/file-wording.ts';
import type { FileReport, Report, SegmentReport } from '../../report/report.ts';
import {
  describeRecord,
  describeTrust,
  describeVerdict,
  fileTone,
  findingTone,
  HMAC,
  SEGMENT_TONES,
  stateOf,
  VERDICT_TONES,
} from '../../report/summary.ts';
import { out, type Terminal } from '../terminal.ts';

const BACKENDS = { 'key-file': 'a key file', 'ssh-agent': 'ssh-agent', signer: 'the isolated signer' } as const;

export function printFindings(terminal: Terminal, { findings }: Pick<Report, 'findings'>): void {
  for (const finding of findings) {
    terminal.problem(findingTone(finding), {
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

export function printReport(report: Report): void {
  if (report.segments) printSegments(report.segments);
  printFindings(out, report);
  printFileProblems(out, report.files);
  for (const advice of report.advice ?? []) out.problem('warn', advice);
  if (report.signing)
    out.say('note', `this machine signs with ${BACKENDS[report.signing.backend]}: ${report.signing.where}`);
  printRecord(report);
  printAnchors(report);
  printVerdict(report);
  if (report.project && report.trust) {
    out.line(`  project ${report.project}, ${describeTrust(report)}`);
    out.line(
      `  ${report.events.attested > 0 ? `${HMAC[report.hmac]}; ` : ''}witnesses asked: ${report.witnesses.join(', ')}`,
    );
  }
}

export function printRecord(report: Report): void {
  for (const note of describeRecord(report)) out.say('note', note);
}

export function printAnchors({ anchors }: Report): void {
  if (!anchors) return;
  for (const { provider, address, inConfig, verified, pending, newest } of anchors.providers) {
    const counts = [
      `${plural(verified, 'anchor')} verified`,
      pending && `${pending} pending`,
      newest && `the newest of ${newest}`,
    ];
    out.say(
      'note',
      `${provider} ${address}${inConfig ? '' : ' (not in the config)'}: ${counts.filter(Boolean).join(', ')}`,
    );
  }
  out.say(ANCHOR_TONES[anchors.state], `${anchors.state}: ${describeAnchors(anchors)}`);
}

export function printVerdict(report: Report, terminal: Terminal = out): void {
  terminal.say(VERDICT_TONES[report.verdict], `${report.verdict}: ${describeVerdict(report)}`);
}

function printSegments(segments: readonly SegmentReport[]): void {
  const rows = segments.map(({ name, status, sort = '', events, signer, role, hmac, existedBy }) => [
    name,
    status,
    sort,
    events === undefined ? '' : plural(events, 'event'),
    signer ? `${signer} (${role})` : '',
    hmac ? HMAC[hmac].replace(/:.*/, '') : '',
    existedBy ? `existed by ${existedBy.at} (${existedBy.provider})` : '',
  ]);
  out.table(rows, (row) => SEGMENT_TONES[segments[row]?.status ?? 'broken']);
}
