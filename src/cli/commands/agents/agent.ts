import { resolve } from 'node:path';
import { shellWord } from '../../../base/visible.ts';
import type { Site } from '../../../hosts/host.ts';
import { HOSTS, hostNamed } from '../../../hosts/hosts.ts';
import { installHost, uninstallHost } from '../../../hosts/install.ts';
import { command, flag } from '../../command.ts';
import type { Context } from '../../context.ts';
import { exitFor } from '../../exit.ts';
import { printReport } from '../../print/report.ts';
import { out } from '../../terminal.ts';
import { diagnose } from '../checking/doctor.ts';
import { offerHooks } from '../setup/hooks.ts';

const NAMES = HOSTS.map(({ name }) => name).join(', ');

function siteOf({ folder, options }: Context, named: string | undefined): Site {
  return { current: folder, named: named && resolve(folder, named), env: process.env, options };
}

export const install = command({
  summary: `Log what an agent writes to its memory: ${NAMES}`,
  operands: '<host> [folder]',
  options: { hooks: { ...flag('Install the git hooks too (--no-hooks to leave them out)'), default: true } },
  examples: [
    ['mnema agent install claude-code', 'Cover this project and its auto memory'],
    ['mnema agent install openclaw ~/.openclaw/workspace-work', 'Cover a workspace other than the default'],
  ],
  async run(context, flags, [name, folder]) {
    const { trails, settings, skill, skillKept } = await installHost(hostNamed(name), siteOf(context, folder));
    for (const { workspace, started } of trails)
      out.say('good', `${started ? 'started a' : 'kept the'} trail in ${workspace.root}`);
    out.say('good', `the hooks are in ${settings}; they apply from the host's next start`);
    if (skillKept) out.say('note', `${skill} is not the skill of this release, and was left alone`);
    else out.say('good', `the agent's skill is in ${skill}`);
    if (flags.hooks && trails[0]) await offerHooks(trails[0].workspace);

    // Files that nobody has signed yet are what a first installation finds, and no failure of it.
    const codes: number[] = [];
    for (const { workspace } of trails) {
      out.line();
      out.line(`mnema doctor ${shellWord(workspace.root)}`);
      const report = await diagnose(workspace, {});
      // A memory that is still empty is no fault of its policy.
      printReport({ ...report, advice: report.advice?.filter(({ code }) => code !== 'nothing-tracked') });
      if (report.verdict === 'drift')
        out.line(`Next: read those files, then sign them with: mnema record ${shellWord(workspace.root)}`);
      codes.push(exitFor(report.verdict, false));
    }
    return codes.find(Boolean);
  },
});

export const uninstall = command({
  summary: "Take mnema's hooks and skill out of a host; the trail stays",
  operands: '<host> [folder]',
  examples: [['mnema agent uninstall claude-code', "Leave this project's settings as they were"]],
  async run(context, _, [name, folder]) {
    const changed = await uninstallHost(hostNamed(name), siteOf(context, folder));
    for (const file of changed) out.say('good', `took mnema out of ${file}`);
    if (changed.length === 0) out.say('good', 'nothing to do: mnema is not set up there');
    else out.say('note', 'the trail stays, and so do any git hooks: mnema hooks uninstall');
    return undefined;
  },
});

export const hook = command({
  summary: "The entry that a host's hooks call, with the payload on standard input",
  operands: '<host> [folders..]',
  examples: [
    ['mnema hook claude-code < payload.json', 'Exit 0 when done, 2 to block the call, 1 on any other failure'],
  ],
  async run({ folder }, _, operands) {
    process.chdir(folder);
    return (await import('../../entries/host-hook.ts')).hook(operands);
  },
});
