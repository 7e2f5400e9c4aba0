/** The report of `verify --base`. */
import { plural } from '../base/visible.ts';
import { isDrift } from '../memory/state.ts';
import type { AgainstBase } from '../verify/inherited.ts';
import type { Outcome, Verdict } from '../verify/outcome.ts';
import { type FileReport, type Report, toReport } from './report.ts';
import { describeVerdict } from './summary.ts';

export interface ChangeFileReport extends FileReport {
  /** It is drift that the base has too, unchanged. */
  inherited?: true;
}

export interface ChangeReport extends Report {
  files: ChangeFileReport[];
  /** Its `verdict` leaves inherited drift out, and gives the exit code. The report's own is of all that is there. */
  base?: { commit: string; verdict: Verdict };
}

export function toChangeReport(outcome: Outcome, commit: string, { inherited, verdict }: AgainstBase): ChangeReport {
  const report = toReport(outcome);
  const files = report.files.map(
    (file): ChangeFileReport => (inherited.has(file.path) ? { ...file, inherited: true } : file),
  );
  return { ...report, files, base: { commit, verdict } };
}

export function changeVerdict({ base, verdict }: ChangeReport): Verdict {
  return base?.verdict ?? verdict;
}

/** The verdict's word, and what follows it. */
export function describeChange(report: ChangeReport): string {
  const verdict = changeVerdict(report);
  const inherited = report.files.filter((file) => file.inherited).length;
  if (inherited === 0 || verdict === 'broken' || verdict === 'unknown') return `${verdict}: ${describeVerdict(report)}`;
  const added = report.files.filter(isDrift).length - inherited;
  const adds = added === 0 ? 'adds no unsigned file' : `leaves ${plural(added, 'file')} not as signed`;
  return `${verdict}: this change ${adds}; ${plural(inherited, 'file')} inherited from the base, not as signed there either`;
}
