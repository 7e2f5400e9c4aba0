import fs from 'node:fs';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { MnemaError } from '../../../base/errors.ts';
import { listSome } from '../../../base/list-some.ts';
import { plural } from '../../../base/visible.ts';
import type { CheckOptions } from '../../../check/check.ts';
import { checkBundle } from '../../../check/check-bundle.ts';
import type { Words } from '../../../findings/finding.ts';
import type { LeftOut } from '../../../maintain/export-bundle.ts';
import { type Exported, exportBundle } from '../../../maintain/export-bundle.ts';
import { tellReport } from '../../../report/auditor/sections.ts';
import { reportText } from '../../../report/auditor/text.ts';
import { packageFile } from '../../../workspace/package-files.ts';
import { Remedies } from '../../../workspace/remedies.ts';
import type { Workspace } from '../../../workspace/workspace.ts';
import { command, flag, json, text } from '../../command.ts';
import type { Context } from '../../context.ts';
import { exitFor } from '../../exit.ts';
import { printFileProblems, printFindings, printVerdict } from '../../print/report.ts';
import { err, out, type Terminal } from '../../terminal.ts';

const DEFAULT_FILE = 'mnema.bundle';
const STANDARD_OUTPUT = '-';
const PAGE = 'dist/verify.html';

/** No byte is sent before the whole bundle has been verified, and that takes a file. */
async function exportToOutput(workspace: Workspace, revision: string | undefined): Promise<Exported> {
  const folder = fs.mkdtempSync(join(tmpdir(), 'mnema-'));
  try {
    const file = join(folder, DEFAULT_FILE);
    const exported = await exportBundle(workspace, file, { revision });
    for await (const chunk of fs.createReadStream(file)) if (!(await out.send(chunk))) break;
    return exported;
  } finally {
    fs.rmSync(folder, { recursive: true });
  }
}

function printExported(terminal: Terminal, workspace: Workspace, what: string, exported: Exported): void {
  const { commit, report, leftOut } = exported;
  const remedies = new Remedies(workspace);
  const source = commit ? `commit ${commit.slice(0, 7)}` : 'this folder';
  const remedy = 'See how to mend it: mnema doctor';
  const findings = report.findings.map((it) => ({ ...it, message: it.detail ?? it.message, remedy }));
  terminal.say('note', `wrote ${what}, from ${source}. It verifies as:`);
  printFindings(terminal, { findings }, remedies);
  printFileProblems(terminal, report.files, remedies);
  printVerdict(report, terminal);
  if (leftOut) terminal.problem('warn', remedies.words(describeLeftOut(leftOut, commit !== undefined)));
  terminal.line(`  Its SHA-256: ${report.bundle.sha256}`);
  if (report.project) terminal.line(`  Send the project id by another way than the bundle: ${report.project}`);
  terminal.line('  Check it: mnema audit verify --bundle <file> --trust <id>');
  terminal.line(`  Or in a browser, with nothing installed: ${packageFile(PAGE)}`);
}

function describeLeftOut({ events, paths }: LeftOut, hasGit: boolean): Words {
  const parts = [
    paths.length > 0 && `what was last signed of ${listSome(paths)}`,
    events > 0 && plural(events, 'event'),
  ];
  return {
    message: `the bundle leaves out work that is not ${hasGit ? 'committed' : 'on record yet'}: ${parts.filter(Boolean).join('; ')}`,
    remedy: `To take it in, run: mnema audit checkpoint\nThen ${hasGit ? 'commit .mnema with the files, and ' : ''}export again`,
  };
}

export const auditExport = command({
  summary: 'Write one file with which an outsider can check the trail and the committed files',
  operands: '[file]',
  options: {
    output: {
      ...text(`The file to write; - is standard output (default: that if it is redirected, else ${DEFAULT_FILE})`),
      alias: ['o', 'out'],
    },
    rev: text('The commit to export (default: HEAD)'),
    force: flag('Replace the file if it is there'),
    json,
  },
  examples: [
    ['mnema audit export', `Write ${DEFAULT_FILE}`],
    ['mnema audit export | gzip > evidence.gz', 'Write it to standard output'],
    ['mnema audit export v2.bundle --rev v2.0', 'Export a release'],
  ],
  async run(context, flags, [operand]) {
    if (operand !== undefined && flags.output !== undefined)
      throw new MnemaError('usage', 'the file to write is named twice', 'Leave out --output');
    const name = operand ?? flags.output ?? (process.stdout.isTTY || flags.json ? DEFAULT_FILE : STANDARD_OUTPUT);
    if (name === STANDARD_OUTPUT) {
      // A bundle holds other people's bytes as they are, and a terminal would act on them.
      if (process.stdout.isTTY || flags.json)
        throw new MnemaError('usage', 'a bundle cannot go to a terminal, or beside --json', 'Name a file');
      const workspace = context.open();
      const exported = await exportToOutput(workspace, flags.rev);
      printExported(err, workspace, 'the bundle to standard output', exported);
      return exitFor(exported.report.verdict, false);
    }
    const workspace = context.open();
    const file = resolve(context.folder, name);
    const exported = await exportBundle(workspace, file, { revision: flags.rev, force: flags.force });
    const { commit, report, leftOut } = exported;
    if (flags.json) out.json({ file, commit, page: packageFile(PAGE), leftOut, ...report });
    else printExported(out, workspace, name, exported);
    return exitFor(report.verdict, false);
  },
});

/** `audit verify --bundle`. It opens no workspace, so it neither reads nor writes the machine's home. */
export async function showBundle(
  context: Context,
  file: string,
  options: CheckOptions,
  asJson?: boolean,
): Promise<number> {
  const trust = context.options.trust ?? (process.env.MNEMA_TRUST?.trim() || undefined);
  const report = await checkBundle(resolve(context.folder, file), {
    trust,
    require: options.require,
    onProgress: context.options.onProgress,
  });
  if (asJson) out.json(report);
  else out.write(reportText(tellReport(report), (tone) => out.mark(tone)));
  return exitFor(report.verdict, true);
}
