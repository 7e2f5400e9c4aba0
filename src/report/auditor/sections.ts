/** A bundle's report as its reader gets it. The page, the terminal and the saved text all show exactly this. */

import { plural } from '../../base/visible.ts';
import type { Words } from '../../findings/finding.ts';
import { needsAttention } from '../../memory/state.ts';
import type { Verdict } from '../../verify/outcome.ts';
import type { BundleReport } from '../bundle-report.ts';
import { byUrgency } from '../file-order.ts';
import type { FileReport } from '../report.ts';
import { fileTone, findingTone, type Tone } from '../summary.ts';
import { describeTest, testTone } from '../test-wording.ts';
import type { RecordedDecision } from './keys.ts';
import { describeUnsigned, explainFile } from './wording.ts';

export interface ToldProblem extends Words {
  tone: Tone;
  /** For an engineer whom the reader asks. */
  detail?: string;
}

export interface ReportSection {
  id: string;
  title: string;
  note?: string;
  headings?: string[];
  rows: { tone?: Tone; cells: string[] }[];
}

export interface ToldReport {
  verdict: Verdict;
  sentence: string;
  advice: string;
  problems: ToldProblem[];
  sections: ReportSection[];
}

/** A bundle of a project that the reader has not named could say anything, so none of its text is shown. */
export function tellReport(report: BundleReport): ToldReport {
  const { verdict, project } = report;
  const problems = problemsIn(report);
  const [first, ...others] = problems;
  const headline = first
    ? {
        sentence: `${first.message}${others.length > 0 ? ` And ${plural(others.length, 'more problem')}.` : ''}`,
        advice: first.remedy,
      }
    : describeIntact(report);
  const contents = [filesSection, keysSection, decisionsSection, timesSection, testsSection, notCheckedSection];
  const sections = [checkSection, ...(project ? contents : [])].map((section) => section(report));
  return { verdict, ...headline, problems, sections: sections.filter(({ rows }) => rows.length > 0) };
}

function problemsIn({ project, findings, files }: BundleReport): ToldProblem[] {
  const told = findings.map(({ message, remedy, detail, code, id }) => ({
    tone: findingTone({ code }),
    message,
    remedy,
    detail: `${project && detail ? `${detail} ` : ''}[${code} ${id}]`,
  }));
  const drifted = files.filter(needsAttention).sort(byUrgency);
  return [...told, ...drifted.map((file) => ({ tone: fileTone(file), ...explainFile(file) }))];
}

function describeIntact({ files, events }: BundleReport): Pick<ToldReport, 'sentence' | 'advice'> {
  const unsigned = files.filter(({ state }) => state !== 'verified').length;
  const signed = `${plural(files.length - unsigned, 'file')} and ${plural(events.attested, 'event')}`;
  return {
    sentence: `This bundle is of the project whose id you gave. ${signed} are exactly as they were signed.`,
    advice:
      unsigned > 0
        ? `Nobody has signed the present version of ${plural(unsigned, 'more file')}. The list of files says which.`
        : 'A signature shows who approved a text, not that the text is harmless.',
  };
}

/** Always in UTC, so that two readers' reports can be compared. */
function utc(at: string): string {
  return `${at.slice(0, 10)} ${at.slice(11, 19)} UTC`;
}

function checkSection({ bundle, project, checkedAt, verifier, newest }: BundleReport): ReportSection {
  const facts = [
    ['SHA-256 of the bundle', bundle.sha256],
    ['Size', plural(bundle.bytes, 'byte')],
    ['Project id', project],
    ['Newest event claims', newest && utc(newest)],
    ['Checked at', utc(checkedAt)],
    ['Checked with', verifier],
  ];
  const rows = facts.flatMap(([name, value]) => (name && value ? { cells: [name, value] } : []));
  return { id: 'check', title: 'This check', rows };
}

const STATES: Record<FileReport['state'], string> = {
  verified: 'as signed',
  combined: 'a clean merge of signed versions',
  unreviewed: 'written by an agent, not reviewed',
  suspect: 'not as signed',
  unknown: 'not checked',
};

function filesSection({ files }: BundleReport): ReportSection {
  const signed = (file: FileReport): string =>
    file.state === 'verified' && file.signedAt ? `${file.signedBy}, ${utc(file.signedAt)}` : describeUnsigned(file);
  return {
    id: 'files',
    title: 'Files',
    note: 'Only a member can approve a critical file. Agents may write a normal one, such as their memory, by themselves.',
    headings: ['File', 'State', 'Class', 'Signed'],
    rows: files.toSorted(byUrgency).map((file) => ({
      tone: fileTone(file),
      cells: [file.path, STATES[file.state], file.class, signed(file)],
    })),
  };
}

const KEY_STATUS = { active: 'may sign', revoked: 'revoked', retired: 'ended by a new secret' };

function keysSection({ keys }: BundleReport): ReportSection {
  return {
    id: 'keys',
    title: 'Who could sign',
    note: "Names are self-declared: any member can certify a key under any name. To be sure of a person, ask them for their key's fingerprint.",
    headings: ['Holder', 'Role', 'Status', 'Signed', 'Fingerprint'],
    rows: keys.map(({ holder, role, status, events, fingerprint }) => ({
      cells: [holder, role, KEY_STATUS[status], plural(events, 'event'), fingerprint],
    })),
  };
}

function withKey(holder: string | undefined, fingerprint: string): string {
  return `${holder ?? 'an unnamed holder'} (key ${fingerprint.slice(0, 16)})`;
}

function describeDecision(decision: RecordedDecision): string {
  switch (decision.kind) {
    case 'revoke':
      return `revoked ${withKey(decision.holder, decision.key)}`;
    case 'rotate':
      return "replaced the project's secret (a rotation)";
    case 'accept':
      return `accepted a fault (${decision.code}), which therefore fails no check. Their reason: ${decision.reason}`;
    case 'repair':
      return `put back the signed bytes of ${plural(decision.paths.length, 'record file')}`;
  }
}

function decisionsSection({ decisions }: BundleReport): ReportSection {
  return {
    id: 'decisions',
    title: 'Revoked, rotated and accepted',
    headings: ['When', 'Who', 'What'],
    rows: decisions.map((it) => ({ cells: [utc(it.at), withKey(it.by, it.byKey), describeDecision(it)] })),
  };
}

function timesSection({ timeProofs, events }: BundleReport): ReportSection {
  return {
    id: 'times',
    title: 'Proven times',
    note: 'The project chose the root certificates, and anyone can make one of any name. Rely on a time only if the authority publishes every fingerprint that stands beside it.',
    rows: timeProofs.flatMap(({ address, events: proven, at, first, roots }) => [
      { cells: ['Existed by', `${utc(at)}: ${proven} of ${plural(events.attested, 'event')}`] },
      ...(first === at ? [] : [{ cells: ['The first existed by', utc(first)] }]),
      { cells: ['Authority', address] },
      ...roots.flatMap(({ name, fingerprint }) => [
        { cells: ['Root certificate', name] },
        { cells: ['Its SHA-256 fingerprint', fingerprint] },
      ]),
    ]),
  };
}

function testsSection({ tests }: BundleReport): ReportSection {
  return {
    id: 'tests',
    title: "Tests of the agent's behaviour",
    note: 'An outcome is the word of whoever signed it. The bundle does not hold the test itself.',
    rows: tests.map((test) => ({ tone: testTone(test), cells: [describeTest(test)] })),
  };
}

function notCheckedSection({ notChecked }: BundleReport): ReportSection {
  return { id: 'not-checked', title: 'Not checked', rows: notChecked.map(({ message }) => ({ cells: [message] })) };
}
