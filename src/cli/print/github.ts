/** Output for a job of GitHub Actions: workflow commands that annotate files, and the job's summary. */
import fs from 'node:fs';
import { visible } from '../../base/visible.ts';
import { needsAttention } from '../../memory/state.ts';
import { describeChange } from '../../report/change-report.ts';
import {
  type ChangeSummary,
  flaggedLines,
  isMendedByApproval,
  needsApproval,
  toMarkdown,
} from '../../report/change-summary.ts';
import { describeFile } from '../../report/file-wording.ts';
import { describeFlaggedLine } from '../../report/flag-wording.ts';
import { describeTrust, isUnnamed, stateOf } from '../../report/summary.ts';
import { out } from '../terminal.ts';

/** The job's summary lists more. */
const MOST_FLAGS = 50;

interface Annotation {
  level: 'error' | 'warning' | 'notice';
  title: string;
  /** From the top of the repository. */
  file?: string;
  line?: number;
  lines: string[];
}

/** The runner reads a command from one line. Percent escapes keep anyone's text from ending it, or one of its properties. */
function workflowCommand({ level, title, file, line, lines }: Annotation): string {
  const escaped = (text: string, special: RegExp): string => visible(text).replace(special, encodeURIComponent);
  const properties = Object.entries({ file, line, title }).flatMap(([name, value]) =>
    value === undefined ? [] : `${name}=${escaped(String(value), /[%:,]/g)}`,
  );
  return `::${level} ${properties.join(',')}::${lines.map((text) => escaped(text, /%/g)).join('%0A')}\n`;
}

function annotations({ report, prefix, files, approve }: ChangeSummary, strict: boolean): Annotation[] {
  const mend = needsApproval(report) ? [`A member approves it: ${approve}`] : [];
  return [
    ...flaggedLines(files)
      .slice(0, MOST_FLAGS)
      .map(
        ({ path, flag }): Annotation => ({
          level: 'warning',
          title: 'mnema: read this line',
          file: prefix + path,
          line: flag.line,
          lines: [describeFlaggedLine(flag)],
        }),
      ),
    ...report.findings.map(
      ({ code, where, message, remedy }): Annotation => ({
        level: 'error',
        title: `mnema: ${code}`,
        file: where.startsWith('.mnema/') ? prefix + where : undefined,
        lines: [message, ...remedy.split('\n')],
      }),
    ),
    ...report.files.filter(needsAttention).map((file): Annotation => {
      const { message = '', remedy = '' } = describeFile(file) ?? {};
      const at = { title: `mnema: ${stateOf(file)}`, file: prefix + file.path };
      if (file.inherited)
        return {
          ...at,
          level: 'notice',
          lines: [message, 'It is inherited from the base, and does not fail this change'],
        };
      if (!isMendedByApproval(file)) return { ...at, level: 'error', lines: [message, ...remedy.split('\n')] };
      return { ...at, level: strict ? 'error' : 'warning', lines: [message, ...mend] };
    }),
  ];
}

export function printForGitHub(summary: ChangeSummary, strict: boolean): void {
  const { report } = summary;
  out.write(annotations(summary, strict).map(workflowCommand).join(''));
  out.line(describeChange(report));
  if (isUnnamed(report)) out.line(`project ${report.project}, ${describeTrust(report)}`);
  const file = process.env.GITHUB_STEP_SUMMARY;
  if (file) fs.appendFileSync(file, toMarkdown(summary));
}
