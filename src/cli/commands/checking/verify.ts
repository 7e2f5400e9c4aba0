import { MnemaError } from '../../../base/errors.ts';
import { type Checked, type CheckOptions, checkAnchors, checkCommit, checkFolder } from '../../../check/check.ts';
import { startThreadEarly } from '../../../check/inspect-thread.ts';
import type { Witness } from '../../../findings/finding.ts';
import { checkChange } from '../../../pull-request/check-change.ts';
import { type ChangeReport, changeVerdict } from '../../../report/change-report.ts';
import { segmentReports, toReport } from '../../../report/report.ts';
import { requireRepository } from '../../../workspace/clone.ts';
import { openRepository } from '../../../workspace/find-trail.ts';
import { Remedies } from '../../../workspace/remedies.ts';
import type { Workspace } from '../../../workspace/workspace.ts';
import { command, flag, json, text, trust } from '../../command.ts';
import type { Context } from '../../context.ts';
import { exitFor } from '../../exit.ts';
import { printReport, type ReportStyle } from '../../print/report.ts';
import { out } from '../../terminal.ts';
import { witness, witnessesOf } from '../anchors/witnesses.ts';

const WITNESSES: readonly Witness[] = ['links', 'history', 'pins', 'anchors'];

export const checks = {
  trust,
  require: { ...text(`Exit 3 unless the trail could be compared with this: ${WITNESSES.join(', ')}`), array: true },
  verbose: { ...flag('Also say how it was checked, and list what needs nothing done'), alias: 'v' },
  json,
} as const;

const FORMATS = ['text', 'json', 'markdown', 'github'] as const;

const rev = text('Verify a commit, from git objects only');

export function checkOptions(flags: { require?: string[] }): CheckOptions {
  const require = (flags.require ?? [])
    .flatMap((list) => list.split(','))
    .map((name) => {
      const witness = WITNESSES.find((it) => it === name.trim().toLowerCase());
      if (!witness)
        throw new MnemaError('usage', `--require does not know "${name}"`, `Name one of: ${WITNESSES.join(', ')}`);
      return witness;
    });
  return { require };
}

/** With a revision the repository can be bare, and need have no trail checked out. */
function openAt(context: Context, folder: string | undefined, revision: string | undefined): Workspace {
  return revision === undefined ? context.open(folder) : openRepository(context.folder, folder ?? '.', context.options);
}

async function checkAt(workspace: Workspace, revision: string | undefined, options: CheckOptions): Promise<Checked> {
  if (revision === undefined) return checkFolder(workspace, options);
  const commit = requireRepository(workspace).commit(revision);
  const checked = checkCommit(workspace, commit, options);
  if (checked) return checkAnchors(workspace, checked, options, commit);
  throw new MnemaError(
    'no-trail',
    `there is no trail in ${revision}`,
    'If it is in a subfolder, name that: mnema verify --rev <commit> <folder>',
  );
}

export function styleFor(workspace: Workspace, flags: { verbose?: boolean }): ReportStyle {
  return { remedies: new Remedies(workspace), verbose: flags.verbose };
}

export function show(report: ChangeReport, asJson: boolean | undefined, strict: boolean, style?: ReportStyle): number {
  if (asJson) out.json(report);
  else printReport(report, style);
  return exitFor(changeVerdict(report), strict);
}

function formatOf({ format, json }: { format?: string; json?: boolean }): (typeof FORMATS)[number] {
  const known = FORMATS.find((it) => it === (format?.trim().toLowerCase() ?? (json ? 'json' : 'text')));
  if (known) return known;
  throw new MnemaError('usage', `there is no format "${format}"`, `Name one of: ${FORMATS.join(', ')}`);
}

export const verify = command({
  summary: 'Check the trail and the tracked files',
  operands: '[folder]',
  options: {
    strict: flag('Exit 2 if a file has drifted'),
    base: text('The branch that this change is to join. Drift that it has too fails nothing'),
    format: { ...text(`How to print it: ${FORMATS.join(', ')}`), conflicts: 'json' },
    rev,
    witness,
    ...checks,
  },
  examples: [
    ['mnema verify --strict', 'Fail on a broken trail or on drift'],
    ['mnema verify --strict --trust <id> --require history', 'Check a clone as a stranger, in CI'],
    [
      'mnema verify --strict --base origin/main --format markdown',
      'Judge a pull request, and sum it up for a reviewer',
    ],
  ],
  async run(context, flags, [folder]) {
    const { strict = false } = flags;
    const format = formatOf(flags);
    const witnesses = await witnessesOf(context, flags.witness, 'verify');
    const options: CheckOptions = { ...checkOptions(flags), anchors: witnesses && { reach: 'online', witnesses } };
    const workspace = openAt(context, folder, flags.rev);
    const change = await checkChange(workspace, flags, (more) =>
      checkAt(workspace, flags.rev, { ...options, ...more }),
    );
    if (format === 'text' || format === 'json')
      return show(change.report, format === 'json', strict, styleFor(workspace, flags));

    const summary = await (await import('../../../pull-request/summary.ts')).summarize(workspace, change, flags.rev);
    if (format === 'github') (await import('../../print/github.ts')).printForGitHub(summary, strict);
    else await out.send((await import('../../../report/change-summary.ts')).toMarkdown(summary));
    return exitFor(changeVerdict(change.report), strict);
  },
});

export const memoryVerify = command({
  summary: 'Fail unless every tracked file is exactly as it was signed',
  operands: '[folder]',
  options: checks,
  examples: [['mnema memory verify', 'Also fail on logged writes that nobody has signed']],
  async run(context, flags, [folder]) {
    const workspace = context.open(folder);
    const report = toReport(await checkFolder(workspace, checkOptions(flags)));
    const unsigned = report.verdict === 'intact' && report.files.some(({ state }) => state !== 'verified');
    return show(unsigned ? { ...report, verdict: 'drift' } : report, flags.json, true, styleFor(workspace, flags));
  },
});

export const auditVerify = command({
  summary: 'Check the trail alone, from scratch, and list each trail file with its signer',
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
    const workspace = openAt(context, folder, flags.rev);
    if (flags.rev === undefined) startThreadEarly(workspace.root);
    const checked = await checkAt(workspace, flags.rev, {
      ...checkOptions(flags),
      fromScratch: true,
      trailOnly: true,
      anchors: { reach: flags['verify-anchors'] ? 'online' : 'offline' },
    });
    return show(
      { ...toReport(checked), segments: segmentReports(checked.trail, checked.provenTimes) },
      flags.json,
      true,
      styleFor(workspace, { verbose: true }),
    );
  },
});
