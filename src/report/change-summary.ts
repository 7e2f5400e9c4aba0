/** A change as a reviewer reads it, in Markdown. Whatever someone else wrote stands in a code span or a fence, where it is only text. */
import { visible } from '../base/visible.ts';
import type { Words } from '../findings/finding.ts';
import type { FlaggedLine } from '../memory/flags/flags.ts';
import { isSeriousFlag } from '../memory/flags/names.ts';
import { isDrift, needsAttention } from '../memory/state.ts';
import { type ChangeReport, changeVerdict, describeChange } from './change-report.ts';
import { describeFile } from './file-wording.ts';
import { describeFlaggedLine } from './flag-wording.ts';
import type { FileReport } from './report.ts';
import { describeRecord, describeTrust, isUnnamed, stateOf, type Tone, VERDICT_TONES } from './summary.ts';
import { describeTest, testTone } from './test-wording.ts';

export interface ChangedFile {
  path: string;
  change: 'new' | 'changed' | 'deleted' | 'no longer tracked' | 'unchanged';
  /** Undefined for one that has left the report: it is signed as deleted, or no longer tracked. */
  file?: FileReport;
  /** Who signed this very version. */
  signedBy: string[];
  /** Whose logged writes the change brings, as the writers declared it. */
  sessions: string[];
  flags: FlaggedLine[];
}

export interface ChangeSummary {
  report: ChangeReport;
  /** The trail's folder within the repository. */
  prefix: string;
  files: ChangedFile[];
  skills: { folder: string; text: string; tone: Tone }[];
  /** The command that approves the branch. */
  approve: string;
}

/** GitHub shows no job summary of more than 1 MiB, so each list and each text is cut. */
const MOST_ROWS = 200;
const LONGEST_TEXT = 400;
const MOST_NAMES = 3;

const MARKS: Record<Tone, string> = { good: '✅', bad: '❌', warn: '⚠️', unsure: '❓', note: '·' };

function cut(text: string): string {
  const shown = visible(text);
  return shown.length > LONGEST_TEXT ? `${shown.slice(0, LONGEST_TEXT)}…` : shown;
}

function fenceFor(text: string, shortest: number): string {
  return '`'.repeat(Math.max(shortest, ...(text.match(/`+/g) ?? []).map(({ length }) => length + 1)));
}

function code(text: string): string {
  const shown = cut(text);
  const [fence, pad] = [fenceFor(shown, 1), shown.includes('`') ? ' ' : ''];
  return `${fence}${pad}${shown}${pad}${fence}`;
}

/** A bar ends a table's cell even inside a code span. */
function cell(texts: readonly string[]): string {
  const more = texts.length > MOST_NAMES ? [`and ${texts.length - MOST_NAMES} more`] : [];
  return [...texts.slice(0, MOST_NAMES).map((text) => code(text.replaceAll('|', '<U+007C>'))), ...more].join(', ');
}

function block(lines: readonly string[]): string {
  const text = lines.map(visible).join('\n');
  const fence = fenceFor(text, 3);
  return `${fence}\n${text}\n${fence}`;
}

/** The blocks of one section, or none if it has no rows. */
function section<Row>(title: string, rows: readonly Row[], write: (rows: Row[]) => string): string[] {
  if (rows.length === 0) return [];
  const more = rows.length > MOST_ROWS ? [`And ${rows.length - MOST_ROWS} more.`] : [];
  return [`### ${title}`, write(rows.slice(0, MOST_ROWS)), ...more];
}

function list<Row>(item: (row: Row) => string): (rows: Row[]) => string {
  return (rows) => rows.map((row) => `- ${item(row)}`).join('\n');
}

function problems(rows: readonly Words[]): string {
  return block(
    rows.flatMap(({ message, remedy }) => [cut(message), ...remedy.split('\n').map((line) => `  ${cut(line)}`)]),
  );
}

function table(prefix: string, files: readonly ChangedFile[]): string {
  const rows = files.map(({ path, change, file, signedBy, sessions }) => {
    const state = file ? stateOf(file) : signedBy.length > 0 ? 'verified' : '';
    return [
      cell([prefix + path]),
      change,
      file && needsAttention(file) ? `**${state}**` : state,
      cell(signedBy),
      cell(sessions),
    ];
  });
  const head = ['File', 'Change', 'State', 'Signed by', 'Agent sessions'];
  return [head, head.map(() => '---'), ...rows].map((cells) => `| ${cells.join(' | ')} |`).join('\n');
}

/** Those that hide text, run a download or hold a secret come first. */
export function flaggedLines(files: readonly ChangedFile[]): { path: string; flag: FlaggedLine }[] {
  const rank = ({ flags }: FlaggedLine): number => (flags.some(isSeriousFlag) ? 0 : 1);
  return files
    .flatMap(({ path, flags }) => flags.map((flag) => ({ path, flag })))
    .sort((a, b) => rank(a.flag) - rank(b.flag));
}

/** Drift that a signature mends. A file that the policy misses, or that cannot be read, has a remedy of its own. */
export function isMendedByApproval(file: FileReport): boolean {
  return isDrift(file) && file.reason !== 'collision' && !(file.reason === 'uncovered' && !file.loadedThrough);
}

/** Whether `approve` is all that the change needs. */
export function needsApproval({ findings, files }: ChangeReport): boolean {
  if (findings.some(({ code }) => code !== 'cherry-picked')) return false;
  return findings.length > 0 || files.some((file) => !file.inherited && isMendedByApproval(file));
}

export function toMarkdown({ report, prefix, files, skills, approve }: ChangeSummary): string {
  const verdict = changeVerdict(report);
  const rank = ({ file }: ChangedFile): number => (file && needsAttention(file) ? 0 : 1);
  const flags = flaggedLines(files);
  const findings = report.findings.map(({ message, remedy, code: kind }) => ({
    message: `${message} [${kind}]`,
    remedy,
  }));
  const others = report.files.flatMap(
    (file) => (!file.inherited && needsAttention(file) && !isMendedByApproval(file) && describeFile(file)) || [],
  );
  const isSound = report.findings.length === 0;
  const blocks = [
    `## ${MARKS[verdict === 'drift' ? 'bad' : VERDICT_TONES[verdict]]} mnema: ${describeChange(report)}`,
    ...section(
      'Read these lines first',
      flags,
      list(({ path, flag }) => `${code(prefix + path)} ${code(describeFlaggedLine(flag))}`),
    ),
    ...section('What is wrong with the trail', findings, problems),
    ...section(
      'Tracked files that changed',
      files.toSorted((a, b) => rank(a) - rank(b)),
      (rows) => table(prefix, rows),
    ),
    ...(isSound && files.length === 0 ? ['No tracked file has changed.'] : []),
    ...(needsApproval(report)
      ? ['A member reads the changes and approves them, in their own clone:', block([approve])]
      : []),
    ...section('What approval does not mend', others, problems),
    ...section(
      'Inherited from the base',
      report.files.filter(({ inherited }) => inherited),
      list((file) => `${code(prefix + file.path)} is ${stateOf(file)} there too, and does not fail this change`),
    ),
    ...section(
      'Published skills',
      skills,
      list(({ folder, text, tone }) => `${MARKS[tone]} ${code(prefix + folder)}: ${code(text)}`),
    ),
    ...section(
      'Tests',
      report.tests,
      list((test) => `${MARKS[testTone(test)]} ${code(describeTest(test))}`),
    ),
    ...section('On the record', describeRecord(report), list(code)),
    ...(report.project && isUnnamed(report) ? [`Project ${code(report.project)} was ${describeTrust(report)}.`] : []),
  ];
  return `${blocks.join('\n\n')}\n`;
}
