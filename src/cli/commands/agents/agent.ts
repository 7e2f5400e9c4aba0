import { resolve } from 'node:path';
import { MnemaError } from '../../../base/errors.ts';
import { plural } from '../../../base/visible.ts';
import { guardTrail } from '../../../hosts/guard/concerns.ts';
import type { Site } from '../../../hosts/host.ts';
import { HOSTS, hostNamed } from '../../../hosts/hosts.ts';
import type { Installed } from '../../../hosts/install/install.ts';
import { hostsOnThisMachine, installHost, uninstallHost } from '../../../hosts/install/install.ts';
import { canLog } from '../../../hosts/install/own-change.ts';
import { projectTrail } from '../../../workspace/related-trails.ts';
import { Remedies } from '../../../workspace/remedies.ts';
import type { Workspace } from '../../../workspace/workspace.ts';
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
  summary: `Guard what an agent loads, and log what it writes: ${NAMES}`,
  operands: '[host] [folder]',
  options: {
    hooks: { ...flag('Install the git hooks too (--no-hooks to leave them out)'), default: true },
    ask: {
      ...flag('Ask before the agent writes a critical file (--no-ask for a bot that is meant to)'),
      default: true,
    },
  },
  examples: [
    ['mnema agent install', 'Set up every host that is on this machine'],
    ['mnema agent install claude-code', 'Cover this project, its auto memory and ~/.claude'],
    ['mnema agent install openclaw ~/.openclaw/workspace-work', 'Cover a workspace other than the default'],
  ],
  async run(context, flags, [name, folder]) {
    const hosts = name === undefined ? hostsOnThisMachine(process.env) : [hostNamed(name)];
    if (hosts.length === 0)
      throw new MnemaError('usage', 'no agent host was found on this machine', `Name one of: ${NAMES}`);
    const workspaces = new Map<string, Workspace>();
    for (const host of hosts) {
      const installed = await installHost(host, siteOf(context, folder), { noAsk: !flags.ask });
      printInstalled(host.name, installed);
      const [first] = installed.trails;
      if (flags.hooks && first && !workspaces.has(first.workspace.root)) await offerHooks(first.workspace);
      for (const { workspace } of installed.trails) workspaces.set(workspace.root, workspace.fresh());
    }
    const codes: number[] = [];
    for (const workspace of workspaces.values()) codes.push(await printState(workspace));
    return codes.find(Boolean);
  },
});

function printInstalled(host: string, { trails, settings, skill, skillKept, unlogged }: Installed): void {
  for (const { workspace, started, found } of trails) {
    const logged = found > 0 ? `, and logged ${plural(found, 'file')} there as found` : '';
    out.say('good', `${started ? 'started a' : 'kept the'} trail in ${workspace.root}${logged}`);
  }
  out.say('good', `${host}: the hooks are in ${settings}; they apply from its next start`);
  if (unlogged) {
    const message = "this machine does not hold the project's secret: the hooks guard its files, and log no writes";
    out.problem('note', { message, remedy: 'To log them too: mnema project secret import, then install again' });
  } else if (skillKept) out.say('note', `${skill} is not the skill of this release, and was left alone`);
  else out.say('good', `the agent's skill is in ${skill}`);
}

/** Files that nobody has signed yet are what a first installation finds, and no failure of it. */
async function printState(workspace: Workspace): Promise<number> {
  const report = await diagnose(workspace, {});
  const remedies = new Remedies(workspace);
  const { mnema } = remedies;
  // A memory that is still empty is no fault of its policy.
  const advice = report.advice?.filter(({ code }) => code !== 'nothing-tracked') ?? [];
  const changed = report.files.filter(({ state }) => state === 'suspect' || state === 'unknown');
  const { concerns } = await guardTrail(projectTrail(workspace.root), {}, workspace.options);
  const isStopped = concerns.some(({ level }) => level === 'block');
  if (changed.length + advice.length + report.findings.length > 0) {
    out.line();
    out.line(`${mnema} doctor`);
    printReport({ ...report, advice }, { remedies });
  }
  if (report.verdict === 'drift' && isStopped) {
    const step = canLog(workspace) ? `signed them: ${mnema} record` : `allowed them: ${mnema} allow`;
    out.line(`Next: an agent waits until you have read those files and ${step}`);
  } else if (report.verdict === 'drift' && changed.length === 0)
    out.say('note', `when you like, read and sign what was found: ${mnema} review`);
  return exitFor(report.verdict, false);
}

export const uninstall = command({
  summary: "Take mnema's hooks and skill out of a host; the trail stays",
  operands: '<host> [folder]',
  examples: [['mnema agent uninstall claude-code', "Leave this project's settings as they were"]],
  async run(context, _, [name, folder]) {
    const { changed, stillServed } = await uninstallHost(hostNamed(name), siteOf(context, folder));
    for (const file of changed) out.say('good', `took mnema out of ${file}`);
    if (stillServed.length > 0)
      out.say('note', `the hooks stay, in every folder, while they also serve: ${stillServed.join(', ')}`);
    else if (changed.length === 0) out.say('good', 'nothing to do: mnema is not set up there');
    else out.say('note', 'the trail stays, and so do any git hooks: mnema hooks uninstall');
    return undefined;
  },
});

export const hook = command({
  summary: "The entry that a host's hooks call, with the payload on standard input",
  operands: '<host> [folders..]',
  examples: [
    [
      'mnema hook claude-code < payload.json',
      'Exit 0 when done, 2 to block the prompt or the call, 1 on any other failure',
    ],
  ],
  async run({ folder }, _, operands) {
    process.chdir(folder);
    return (await import('../../entries/host-hook.ts')).hook(operands);
  },
});
