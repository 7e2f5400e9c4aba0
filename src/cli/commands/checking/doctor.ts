import { advise, signingInUse } from '../../../advice/advice.ts';
import { newGrants } from '../../../advice/grants.ts';
import { type CheckOptions, checkFolder } from '../../../check/check.ts';
import { checkRelatedTrails } from '../../../check/other-trails.ts';
import { adviseOnHosts } from '../../../hosts/advice.ts';
import { type Report, toReport } from '../../../report/report.ts';
import type { Workspace } from '../../../workspace/workspace.ts';
import { command, flag } from '../../command.ts';
import { printRelated } from '../../print/report.ts';
import { err, out, type Terminal } from '../../terminal.ts';
import { checkOptions, checks, show, styleFor } from './verify.ts';

async function fix(workspace: Workspace, terminal: Terminal): Promise<void> {
  const { repair } = await import('../../../maintain/repair.ts');
  const { restored, keptAside, logged } = await repair(workspace);
  for (const path of restored) terminal.say('good', `put back ${path}`);
  if (keptAside) terminal.say('note', `the damaged bytes are kept in ${keptAside}`);
  if (restored.length === 0) terminal.say('note', 'no trail file was put back');
  else if (!logged) terminal.say('note', 'this machine cannot write to the trail, so the repair is not logged');
}

export async function diagnose(workspace: Workspace, options: CheckOptions): Promise<Report> {
  const checked = await checkFolder(workspace, options);
  const grants = newGrants(workspace, checked, 'doctor').map((words) => ({ code: 'new-grant', ...words }));
  return {
    ...toReport(checked),
    advice: [...(await advise(workspace, checked)), ...(await adviseOnHosts(workspace, checked.files)), ...grants],
    signing: signingInUse(workspace, checked),
  };
}

export const doctor = command({
  summary: 'Verify strictly, check the set-up, and give the remedy for each problem',
  operands: '[folder]',
  options: { fix: flag('Put back missing or damaged trail files'), ...checks },
  examples: [
    ['mnema doctor', 'Are the memory and its trail as they were signed?'],
    ['mnema doctor --fix', "Restore trail files from this machine's copies and from git"],
  ],
  async run(context, flags, [folder]) {
    const options = checkOptions(flags);
    if (flags.fix) await fix(context.open(folder), flags.json ? err : out);
    const workspace = context.open(folder);
    const report = { ...(await diagnose(workspace, options)), related: await checkRelatedTrails(workspace) };
    const exit = show(report, flags.json, true, styleFor(workspace, flags));
    if (!flags.json) printRelated(report.related);
    return exit;
  },
});
