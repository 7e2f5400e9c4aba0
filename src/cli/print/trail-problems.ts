import type { Finding } from '../../findings/finding.ts';
import { findingReport } from '../../report/report.ts';
import { verdictOf } from '../../verify/outcome.ts';
import { EXIT, exitFor } from '../exit.ts';
import { err } from '../terminal.ts';
import { printFindings } from './report.ts';

/** For commands whose output is an answer: says beside it what is wrong with the trail, and gives the exit code. */
export function printTrailProblems(findings: Finding[]): number {
  if (findings.length === 0) return EXIT.intact;
  printFindings(err, { findings: findings.map(findingReport) });
  return exitFor(verdictOf({ findings, files: [] }), false);
}
