import { pathArgument, plural } from '../../base/visible.ts';
import type { Objections } from '../../git-hooks/added-drift.ts';
import { toReport } from '../../report/report.ts';
import type { Workspace } from '../../workspace/workspace.ts';
import { err } from '../terminal.ts';
import { printFileProblems, printFindings } from './report.ts';

/** Past this many, files are only counted. */
const MOST_FILES = 10;

/** `mendedByAdding` are files that need only be staged. */
export function printObjections(
  { repository }: Workspace,
  { findings, drift }: Objections,
  mendedByAdding: ReadonlySet<string> = new Set(),
): void {
  const report = toReport({ findings, files: drift.slice(0, MOST_FILES), witnesses: [], pending: 0 });
  if (repository?.prefix) err.say('note', `in the trail of ${repository.prefix} (run these commands there):`);
  printFindings(err, report);
  for (const file of report.files) {
    if (!mendedByAdding.has(file.path)) printFileProblems(err, [file]);
    else {
      err.problem('bad', {
        message: `${file.path} is not staged as it was signed or logged`,
        remedy: `Stage it as it is in the working folder: git add ${pathArgument(file.path)}`,
      });
    }
  }
  if (drift.length > MOST_FILES)
    err.say('bad', `and ${plural(drift.length - MOST_FILES, 'more file')}. See them: mnema status`);
}
