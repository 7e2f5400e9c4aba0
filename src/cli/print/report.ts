import { plural } from '../../base/visible.ts';
import type { TrailStatus } from '../../check/other-trails.ts';
import { COMPARED_WITH } from '../../findings/segment-words.ts';
import { needsAttention } from '../../memory/state.ts';
import { ANCHOR_TONES, describeAnchors } from '../../report/anchor-wording.ts';
import { type ChangeReport, changeVerdict, describeChange } from '../../report/change-report.ts';
import type { FileReport, Report, SegmentReport } from '../../report/report.ts';
import {
  describePending,
  describeRecord,
  describeTrust,
  fileTone,
  findingTone,
  HMAC,
  isUnnamed,
  SEGMENT_TONES,
  stateOf,
  VERDICT_TONES,
} from '../../report/summary.ts';
import { describeTest, testTone } from '../../report/test-wording.ts';
import type { RelatedTrail } from '../../workspace/related-trails.ts';
import { Remedies } from '../../workspace/remedies.ts';
import { out, type Terminal } from '../terminal.ts';

const BACKENDS = { 'key-file': 'a key file', 'ssh-agent': 'ssh-agent', signer: 'the isolated signer' } as const;

export interface ReportStyle {
  remedies?: Remedies;
  /** Also show what needs nothing done, and how the trail was checked. */
  verbose?: boolean;
}

export function printFindings(
  terminal: Terminal,
  { findings }: Pick<Report, 'findings'>,
  remedies: Remedies = new Remedies(),
): void {
  for (const finding of findings) {
    terminal.problem(findingTone(finding), {
      ...remedies.words(finding),
      message: `${finding.message} [${finding.code} ${finding.id}]`,
    });
  }
}

export function printFileProblems(
  terminal: Terminal,
  files: readonly FileReport[],
  remedies: Remedies = new Remedies(),
): void {
  for (const file of files) {
    const words = file.reason === 'trail-broken' ? undefined : remedies.ofFile(file);
    if (words) terminal.problem(fileTone(file), { ...words, message: `${words.message} [${stateOf(file)}]` });
  }
}

export function printReport(
  report: ChangeReport,
  { remedies = new Remedies(), verbose = false }: ReportStyle = {},
): void {
  if (report.segments) printSegments(report.segments);
  printFindings(out, report, remedies);
  const own = report.files.filter(({ inherited }) => !inherited);
  // Under `memory verify`, files that are no drift fail too.
  const failsOnAll = report.verdict === 'drift' && !report.files.some(needsAttention);
  printFileProblems(out, verbose || failsOnAll ? own : own.filter(needsAttention), remedies);
  for (const { path } of failsOnAll ? own.filter(({ state }) => state === 'combined') : []) {
    const remedy = `See it:   mnema diff ${remedies.path(path)}\nKeep it:  mnema record ${remedies.path(path)}`;
    const message = `${path} is a merge of signed edits, and nobody has signed the result [combined]`;
    out.problem('warn', remedies.words({ message, remedy }));
  }
  for (const file of report.files.filter(({ inherited }) => inherited))
    out.say('note', `${file.path} is not as signed in the base either [inherited, ${stateOf(file)}]`);
  for (const advice of report.advice ?? []) out.problem('warn', remedies.words(advice));
  if (verbose && report.signing)
    out.say('note', `this machine signs with ${BACKENDS[report.signing.backend]}: ${report.signing.where}`);
  printRecord(report, verbose);
  printAnchors(report);
  printVerdict(report);
  printTrust(report, verbose);
  if (verbose && report.trust) {
    const hmac = report.events.attested > 0 ? `${HMAC[report.hmac]}; ` : '';
    out.line(`  ${hmac}compared with ${report.witnesses.map((it) => COMPARED_WITH[it]).join(', ')}`);
  }
}

/** An id that nobody has named is shown every time, until someone does. */
export function printTrust(report: Report, always = false): void {
  if (report.project && report.trust && (always || isUnnamed(report)))
    out.line(`  project ${report.project}, ${describeTrust(report)}`);
}

export function printRecord(report: Report, withPending = true): void {
  for (const note of [...describeRecord(report), ...(withPending ? describePending(report) : [])])
    out.advise('note', note);
  for (const test of report.tests) out.say(testTone(test), describeTest(test));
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

export function printVerdict(report: ChangeReport, terminal: Terminal = out): void {
  terminal.say(VERDICT_TONES[changeVerdict(report)], describeChange(report));
}

export function printTrailStatus({ root, verdict, summary }: TrailStatus, name = root, after = ''): void {
  out.say(verdict ? VERDICT_TONES[verdict] : 'note', `${name}: ${verdict ? `${verdict}: ` : ''}${summary}${after}`);
}

const RELATED = { project: 'the trail above', memory: "the agent's own memory", user: 'your own agent files' } as const;

export function printRelated(related: readonly (TrailStatus & RelatedTrail)[]): void {
  for (const trail of related) printTrailStatus(trail, RELATED[trail.kind], `. See it: ${trail.command} status`);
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
