import { MnemaError } from '../../../base/errors.ts';
import { plural } from '../../../base/visible.ts';
import { type Checked, checkFolder } from '../../../check/check.ts';
import { checkKnownTrails, checkRelatedTrails, type TrailStatus } from '../../../check/other-trails.ts';
import { lostHooks } from '../../../git-hooks/install/hooks.ts';
import { type Report, toReport } from '../../../report/report.ts';
import { fileTone, stateOf } from '../../../report/summary.ts';
import { type PublishedSkill, publishedSkills } from '../../../skills/published.ts';
import type { Verdict } from '../../../verify/outcome.ts';
import { Remedies } from '../../../workspace/remedies.ts';
import { command, flag, json, trust } from '../../command.ts';
import type { Context } from '../../context.ts';
import { exitFor } from '../../exit.ts';
import {
  printFindings,
  printRecord,
  printRelated,
  printTrailStatus,
  printTrust,
  printVerdict,
} from '../../print/report.ts';
import { out } from '../../terminal.ts';

/** Up to this many files, `status` lists them all. */
const FEW = 20;

const WORST_FIRST: readonly Verdict[] = ['broken', 'unknown', 'drift'];

async function everyTrail(context: Context, asJson: boolean | undefined): Promise<number> {
  const trails: TrailStatus[] = [];
  for await (const trail of checkKnownTrails(context.options)) {
    trails.push(trail);
    if (!asJson) printTrailStatus(trail);
  }
  if (asJson) out.json({ trails });
  else if (trails.length === 0) out.say('note', 'this machine has used no trail yet. Start one: mnema init');
  return exitFor(WORST_FIRST.find((verdict) => trails.some((it) => it.verdict === verdict)) ?? 'intact', false);
}

function printFiles({ files }: Report, verbose: boolean | undefined): void {
  const listed = files.filter(({ state }) => verbose || files.length <= FEW || state !== 'verified');
  const rows = listed.map((file) => [
    stateOf(file),
    file.class,
    `${file.path}${file.local ? ' (this folder only)' : ''}`,
  ]);
  out.table(rows, (row) => fileTone(listed[row] ?? { state: 'unknown', class: 'critical' }));
  if (listed.length < files.length)
    out.advise(
      'note',
      `${plural(files.length - listed.length, 'verified file')} not listed. See them: mnema status --verbose`,
    );
}

function printDiscarded(remedies: Remedies, { files }: Report): void {
  for (const { path } of files.filter(({ setAside }) => setAside === 'discarded')) {
    out.problem('note', {
      message: `an agent's uncommitted writes to ${path} were discarded`,
      remedy: remedies.commands(`Get them back: mnema restore ${remedies.path(path)} --to logged`),
    });
  }
}

/** The published skills in which something is not signed. */
async function changedSkills({ basis, files }: Checked): Promise<PublishedSkill[]> {
  const changed = files.filter(({ state }) => state !== 'verified');
  return basis ? publishedSkills(basis.tree, basis.settings.config.publishers, changed) : [];
}

export const status = command({
  summary: 'Show in short what is signed and what has changed',
  operands: '[folder]',
  options: {
    all: { ...flag('Give one line for each trail on this machine'), conflicts: ['verbose', 'trust'] },
    verbose: { ...flag('List verified files too, however many there are'), alias: 'v' },
    trust,
    json,
  },
  examples: [
    ['mnema status', 'List the tracked files and their states'],
    ['mnema status --all', 'Check all your repositories at once'],
  ],
  async run(context, flags, [folder]) {
    if (flags.all && folder !== undefined)
      throw new MnemaError('usage', 'both a folder and --all are given', 'Leave one out');
    if (flags.all) return everyTrail(context, flags.json);
    const workspace = context.open(folder);
    const checked = await checkFolder(workspace);
    const hooks = workspace.repository && lostHooks(workspace.repository);
    const report = {
      ...toReport(checked),
      advice: hooks && [{ code: 'hooks', ...hooks }],
      related: await checkRelatedTrails(workspace),
    };
    if (flags.json) out.json(report);
    else {
      printFiles(report, flags.verbose);
      for (const { tone, folder: skill, text } of await changedSkills(checked)) out.say(tone, `${skill}: ${text}`);
      const remedies = new Remedies(workspace);
      printDiscarded(remedies, report);
      printFindings(out, report, remedies);
      printRecord(report);
      if (hooks) out.problem('warn', remedies.words(hooks));
      printRelated(report.related);
      printVerdict(report);
      if (report.verdict === 'drift') {
        out.hint('  See it: mnema diff');
        out.hint('  Undo or keep each change: mnema review');
      }
      printTrust(report);
    }
    return exitFor(report.verdict, false);
  },
});
