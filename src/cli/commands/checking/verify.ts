import { MnemaError } from '../../../base/errors.ts';
import { plural } from '../../../base/visible.ts';
import { type Checked, type CheckOptions, checkAnchors, checkCommit, checkFolder } from '../../../check/check.ts';
import type { Witness } from '../../../findings/finding.ts';
import { type Report, segmentReports, toReport } from '../../../report/report.ts';
import { fileTone, stateOf } from '../../../report/summary.ts';
import { requireRepository } from '../../../workspace/clone.ts';
import { openRepository } from '../../../workspace/find-trail.ts';
import { command, flag, json, text, trust } from '../../command.ts';
import type { Context } from '../../context.ts';
import { exitFor } from '../../exit.ts';
import { printFindings, printRecord, printReport, printVerdict } from '../../print/report.ts';
import { out } from '../../terminal.ts';

const WITNESSES: readonly Witness[] = ['links', 'history', 'pins', 'anchors'];

export const checks = {
  trust,
  require: { ...text(`Exit 3 unless this witness could be asked: ${WITNESSES.join(', ')}`), array: true },
  json,
} as const;

/** Up to this many files, `status` lists them all. */
const FEW = 20;

const rev = text('Verify a commit, from git objects only');

export function checkOptions(flags: { require?: string[] }): CheckOptions {
  const require = (flags.require ?? [])
    .flatMap((list) => list.split(','))
    .map((name) => {
      const witness = WITNESSES.find((it) => it === name.trim().toLowerCase());
      if (!witness)
        throw new MnemaError('usage', `there is no witness "${name}"`, `Name one of: ${WITNESSES.join(', ')}`);
      return witness;
    });
  return { require };
}

async function checkAt(
  context: Context,
  folder: string | undefined,
  revision: string | undefined,
  options: CheckOptions,
): Promise<Checked> {
  if (revision === undefined) return checkFolder(context.open(folder), options);
  const workspace = openRepository(context.folder, folder ?? '.', context.options);
  const commit = requireRepository(workspace).commit(revision);
  const checked = checkCommit(workspace, commit, options);
  if (checked) return checkAnchors(workspace, checked, options, commit);
  throw new MnemaError(
    'no-trail',
    `there is no trail in ${revision}`,
    'If it is in a subfolder, name that: mnema verify --rev <commit> <folder>',
  );
}

export function show(report: Report, asJson: boolean | undefined, strict: boolean): number {
  if (asJson) out.json(report);
  else printReport(report);
  return exitFor(report.verdict, strict);
}

export const verify = command({
  summary: 'Check the trail and the tracked files',
  operands: '[folder]',
  options: { strict: flag('Exit 2 if a file has drifted'), rev, ...checks },
  examples: [
    ['mnema verify --strict', 'Fail on a broken trail or on drift'],
    ['mnema verify --strict --trust <id> --require history', 'Check a clone as a stranger, in CI'],
  ],
  async run(context, flags, [folder]) {
    return show(
      toReport(await checkAt(context, folder, flags.rev, checkOptions(flags))),
      flags.json,
      flags.strict === true,
    );
  },
});

export const memoryVerify = command({
  summary: 'Fail unless every tracked file is exactly as it was signed',
  operands: '[folder]',
  options: checks,
  examples: [['mnema memory verify', 'Also fail on logged writes that nobody has signed']],
  async run(context, flags, [folder]) {
    const report = toReport(await checkFolder(context.open(folder), checkOptions(flags)));
    const unsigned = report.verdict === 'intact' && report.files.some(({ state }) => state !== 'verified');
    return show(unsigned ? { ...report, verdict: 'drift' } : report, flags.json, true);
  },
});

export const auditVerify = command({
  summary: 'Check the trail alone, from scratch, and show its coverage segment by segment',
  operands: '[folder]',
  options: {
    rev,
    'verify-anchors': flag('Also compare the trail with every anchor, asking the providers'),
    bundle: {
      ...text('Check a file that `mnema audit export` wrote, with no repository'),
      conflicts: ['rev', 'verify-anchors'],
    },
    ...checks,
  },
  examples: [
    ['mnema audit verify', 'Check every byte again, with no cache'],
    ['mnema audit verify --verify-anchors', 'Also catch a rewrite by someone who has every key'],
    ['mnema audit verify --bundle mnema.bundle --trust <id>', 'Check evidence as an outsider'],
  ],
  async run(context, flags, [folder]) {
    if (flags.bundle !== undefined) {
      if (folder !== undefined) throw new MnemaError('usage', 'both a folder and a bundle are named', 'Leave one out');
      return (await import('../evidence/bundle.ts')).showBundle(context, flags.bundle, checkOptions(flags), flags.json);
    }
    const checked = await checkAt(context, folder, flags.rev, {
      ...checkOptions(flags),
      fromScratch: true,
      trailOnly: true,
      anchors: { reach: flags['verify-anchors'] ? 'online' : 'offline' },
    });
    return show(
      { ...toReport(checked), segments: segmentReports(checked.trail, checked.provenTimes) },
      flags.json,
      true,
    );
  },
});

export const status = command({
  summary: 'Show in short what is signed and what has changed',
  operands: '[folder]',
  options: { all: flag('List verified files too, however many there are'), trust, json },
  examples: [['mnema status', 'List the tracked files and their states']],
  async run(context, flags, [folder]) {
    const report = toReport(await checkFolder(context.open(folder)));
    if (flags.json) return show(report, true, false);
    const files = report.files.filter(({ state }) => flags.all || report.files.length <= FEW || state !== 'verified');
    const rows = files.map((file) => [
      stateOf(file),
      file.class,
      `${file.path}${file.local ? ' (this folder only)' : ''}`,
    ]);
    out.table(rows, (row) => fileTone(files[row] ?? { state: 'unknown', class: 'critical' }));
    if (files.length < report.files.length)
      out.say(
        'note',
        `${plural(report.files.length - files.length, 'verified file')} not listed. See them: mnema status --all`,
      );
    printFindings(out, report);
    printRecord(report);
    printVerdict(report);
    if (report.verdict === 'drift') out.line('  See what changed: mnema diff. Sign it: mnema record');
    return exitFor(report.verdict, false);
  },
});
