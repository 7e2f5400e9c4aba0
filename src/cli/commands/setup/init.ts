import { init as initTrail, updatePolicy, writeStarterPolicy } from '../../../approve/init.ts';
import { MnemaError } from '../../../base/errors.ts';
import { POLICY } from '../../../base/layout.ts';
import type { PolicyUpdate } from '../../../memory/starter-policy.ts';
import { command, flag } from '../../command.ts';
import { sshKey, sshKeyOption } from '../../ssh-key.ts';
import { out } from '../../terminal.ts';
import { offerHooks } from './hooks.ts';

/** Exactly this folder, whether or not a trail lies above it. */
export const init = command({
  summary: 'Start a trail: create its keys, its policy and the git hooks',
  operands: '[folder]',
  options: {
    hooks: { ...flag('Install the git hooks (--no-hooks to leave them out)'), default: true },
    force: flag('Start a new project in place of the trail that is here, if its secret is lost'),
    'ssh-key': sshKeyOption,
  },
  examples: [['mnema init && mnema record', 'Start a trail here, and sign the files that it tracks']],
  async run(context, flags, [folder]) {
    const workspace = context.exactly(folder);
    const { project, keptAside } = await initTrail(workspace, {
      force: flags.force,
      sshKey: await sshKey(context, flags['ssh-key']),
    });
    out.say('good', `started a trail in ${workspace.root}`);
    out.line(`  project ${project}`);
    if (keptAside) out.say('note', `the trail that it replaces is kept in ${keptAside}`);
    if (flags.force) out.say('note', `everyone who has a clone must now run: mnema project trust ${project}`);
    out.advise('note', `its keys are in ${workspace.home}. Keep a copy of the secret: mnema project secret export`);
    if (flags.hooks) await offerHooks(workspace);
    out.hint(`Next, see what ${POLICY} tracks: mnema coverage`);
    out.hint('Then sign it: mnema record');
    return undefined;
  },
});

function printUpdate({ added, removed }: PolicyUpdate): void {
  if (added.length + removed.length === 0) {
    out.advise('good', `${POLICY} already names all that agent tools load. Sign what is unsigned: mnema record`);
    return;
  }
  for (const pattern of added) out.line(`  + ${pattern}`);
  for (const line of removed) out.line(`  - ${line}`);
  if (removed.length > 0)
    out.say('note', 'generated folders are now left out by name, except for what git holds in them');
  out.advise('good', `updated ${POLICY}. Put it in force, and sign the files that it takes in: mnema record`);
}

export const policyInit = command({
  summary: 'Write a commented policy to start from, or bring one up to what agents load',
  operands: '[folder]',
  options: {
    force: flag('Write over the policy that is there'),
    update: flag('Add what agent tools load and the policy misses, and keep your lines'),
  },
  examples: [
    ['mnema policy-init', 'Write .mnema/policy, to edit before `mnema init`'],
    ['mnema policy-init --update && mnema record', 'Track and sign what the policy misses'],
  ],
  async run(context, flags, [folder]) {
    if (flags.update && flags.force)
      throw new MnemaError('usage', '--update keeps your lines, and --force drops them', 'Give one of the two');
    if (flags.update) {
      printUpdate(await updatePolicy(folder === undefined ? context.open() : context.exactly(folder)));
      return undefined;
    }
    const workspace = context.exactly(folder);
    writeStarterPolicy(workspace, flags.force === true);
    out.advise(
      'good',
      `wrote ${POLICY}. Edit it, then put it in force: ${workspace.claimedProject() ? 'mnema record' : 'mnema init'}`,
    );
    return undefined;
  },
});
