import { resolve } from 'node:path';
import { MnemaError } from '../../base/errors.ts';
import { isTrusted } from '../../report/layers.ts';
import { verifyBundle } from '../../report/verify-bundle.ts';
import { withFileSource } from '../../store/file-source.ts';
import { packageFile } from '../../store/home.ts';
import type { ExamineOptions } from '../../trail/examine.ts';
import { exportBundle } from '../../trail/export.ts';
import { command, flag, json, text } from '../command.ts';
import type { Context } from '../context.ts';
import { exitFor } from '../exit.ts';
import { printFileProblems, printFindings, printReport, printVerdict } from '../print-report.ts';
import { out } from '../terminal.ts';

const DEFAULT_FILE = 'mnema.bundle';

export const auditExport = command({
  summary: 'Write one file with which an outsider can check the trail and the committed files',
  operands: '[file]',
  options: {
    output: { ...text(`The file to write, as the operand names it (default: ${DEFAULT_FILE})`), alias: ['o', 'out'] },
    rev: text('The commit to export (default: HEAD)'),
    force: flag('Replace the file if it is there'),
    json,
  },
  examples: [
    ['mnema audit export', `Write ${DEFAULT_FILE}`],
    ['mnema audit export v2.bundle --rev v2.0', 'Export a release'],
  ],
  async run(context, flags, [operand]) {
    if (operand !== undefined && flags.output !== undefined)
      throw new MnemaError('usage', 'the file to write is named twice', 'Leave out --output');
    const name = operand ?? flags.output ?? DEFAULT_FILE;
    const file = resolve(context.folder, name);
    const { commit, report } = await exportBundle(context.open(), file, { revision: flags.rev, force: flags.force });
    const page = packageFile('dist/verify.html');
    if (flags.json) out.json({ file, commit, page, ...report });
    else {
      out.say(
        'note',
        `wrote ${name}, from ${commit ? `commit ${commit.slice(0, 7)}` : 'this folder'}. It verifies as:`,
      );
      printFindings(out, report);
      printFileProblems(out, report.files);
      printVerdict(report);
      if (report.project) out.line(`  Send the project id by another way than the bundle: ${report.project}`);
      out.line('  Check it: mnema audit verify --bundle <file> --trust <id>');
      out.line(`  Or in a browser, with nothing installed: ${page}`);
    }
    return exitFor(report.verdict, false);
  },
});

/** `audit verify --bundle`. It opens no workspace, so it neither reads nor writes the machine's home. */
export function showBundle(context: Context, file: string, options: ExamineOptions, asJson?: boolean): number {
  const trust = options.trust ?? (process.env.MNEMA_TRUST?.trim() || undefined);
  const report = withFileSource(resolve(context.folder, file), (source) =>
    verifyBundle(source, { trust, require: options.require, onProgress: context.options.onProgress }),
  );
  if (asJson) out.json(report);
  else {
    // The segments of a project that is not trusted get no ticks.
    printReport({ ...report, segments: isTrusted(report) ? report.segments : undefined });
    if (report.newest) out.line(`  the newest attested event claims the time ${report.newest}`);
    out.line('Not checked:');
    for (const { message } of report.notChecked) out.say('unsure', message);
  }
  return exitFor(report.verdict, true);
}
