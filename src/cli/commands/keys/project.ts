import { resolve } from 'node:path';
import type { Imported } from '../../../approve/envelopes.ts';
import { exportSecret, importSecret } from '../../../approve/envelopes.ts';
import { projectIds, trustProject } from '../../../approve/trust.ts';
import type { Collection } from '../../../auth/envelope.ts';
import { decodeEnvelope } from '../../../auth/envelope.ts';
import type { PublicKey } from '../../../auth/public-key.ts';
import { MnemaError } from '../../../base/errors.ts';
import { LIMITS } from '../../../base/limits.ts';
import { plural } from '../../../base/visible.ts';
import { knownTrails } from '../../../workspace/known-trails.ts';
import { Workspace } from '../../../workspace/workspace.ts';
import { decryptIfNeeded, encrypt } from '../../age.ts';
import { command, flag, json, text } from '../../command.ts';
import type { Context } from '../../context.ts';
import { EXIT } from '../../exit.ts';
import { readStandardInput } from '../../input.ts';
import { sshKey, sshKeyOption } from '../../ssh-key.ts';
import { err, out } from '../../terminal.ts';

export const id = command({
  summary: 'Print the project id, which others give to --trust',
  options: { json },
  examples: [['mnema project id', 'Print it, to send by a channel other than the repository']],
  async run(context, flags) {
    const ids = await projectIds(context.open());
    if (flags.json) out.json({ id: ids.project, rotation: ids.rotation, trusted: ids.trusted });
    else out.line(ids.project);
    if (ids.trusted) return undefined;
    err.problem('bad', {
      message: 'this is not the project that this machine trusts here',
      remedy: 'See what happened: mnema doctor',
    });
    return EXIT.broken;
  },
});

export const trust = command({
  summary: 'Trust a project, or one of two rival rotations, by its id',
  operands: '<id>',
  examples: [['mnema project trust <id>', 'In this folder and for its remote, trust the id that a member gave you']],
  async run(context, _, [given = '']) {
    const { project, rotation } = await trustProject(context.open(), given);
    out.say('good', `trusting project ${project}${rotation ? `, through rotation ${rotation}` : ''}`);
    return undefined;
  },
});

async function exportOne(context: Context, agent: string | undefined, signer: string | undefined): Promise<string> {
  if (signer === undefined) return exportSecret(context.open(), agent);
  return (await import('../../../signer/export.ts')).exportForSigner(context.open(), signer, context.folder);
}

async function exportAll({ folder, options }: Context): Promise<string> {
  const { exportAllSecrets } = await import('../../../approve/all-secrets.ts');
  // The envelope holds what the home does, whatever this run was handed.
  const env = { ...process.env, MNEMA_SECRET: undefined };
  const { envelope, projects, leftOut } = exportAllSecrets(new Workspace(folder, { ...options, env }));
  err.say('note', `the export holds the secrets of ${plural(projects.length, 'project')}`);
  for (const project of leftOut)
    err.say('warn', `left out project ${project}: this machine is not a current member of it`);
  return envelope;
}

async function importAll(
  context: Context,
  collection: Collection,
  key: PublicKey | undefined,
  hooks: boolean,
): Promise<void> {
  const { importAllSecrets } = await import('../../../approve/all-secrets.ts');
  const anywhere = new Workspace(context.folder, context.options);
  const outcomes = await importAllSecrets(anywhere, collection, key);
  for (const outcome of outcomes) {
    if (!('refused' in outcome)) printImported(outcome);
    else
      err.problem('bad', {
        message: `project ${outcome.project}: ${outcome.refused.message}`,
        remedy: outcome.refused.remedy,
      });
  }
  const imported = new Set(outcomes.flatMap((outcome) => ('refused' in outcome ? [] : outcome.project)));
  if (hooks) {
    const { offerHooks } = await import('../setup/hooks.ts');
    const known = knownTrails(anywhere.home).flatMap(({ path, project }) => (imported.has(project) ? path : []));
    const here = imported.has(anywhere.claimedProject()?.id ?? '') ? [anywhere.root] : [];
    for (const folder of new Set([...here, ...known])) await offerHooks(new Workspace(folder, context.options));
  }
  if (imported.size > 0) out.line('In each clone that you make from now on, run: mnema hooks install');
  if (imported.size === outcomes.length) return;
  const problem = `${plural(outcomes.length - imported.size, 'project')} of ${outcomes.length} could not be imported`;
  throw new MnemaError('bad-input', problem, 'The lines above say why');
}

function printImported({ certificate: { actor, role, project }, signer }: Imported): void {
  const how = signer ? `through the signer at ${signer}` : `as ${actor} (${role})`;
  out.say('good', `this machine now writes ${how} to project ${project}`);
}

export const secretExport = command({
  summary: "Print the project's secret, for a teammate or an agent",
  options: {
    agent: text('Make a key for an agent of this name: it may log events and sign normal files only'),
    signer: { ...text('Give no key, but the address of the signer that runs as this user'), conflicts: 'agent' },
    all: {
      ...flag('Every project of which this machine is a member, in one export'),
      conflicts: ['agent', 'signer'],
    },
    to: { ...text('Encrypt to an age recipient'), array: true, conflicts: 'passphrase' },
    passphrase: flag('Encrypt with a passphrase, from the terminal or MNEMA_PASSPHRASE'),
  },
  examples: [
    ['mnema project secret export --to age1…', 'For a teammate, encrypted'],
    ['mnema project secret export --all --passphrase', 'For your next machine, from any folder'],
    ['mnema project secret export --agent ci-bot', 'For a container, as MNEMA_SECRET'],
    ['mnema project secret export --signer /run/mnema/signer.sock', "For an agent's user, with no private key"],
  ],
  async run(context, flags) {
    const envelope = flags.all ? await exportAll(context) : await exportOne(context, flags.agent, flags.signer);
    out.write(flags.to || flags.passphrase ? await encrypt(envelope, flags.to ?? []) : `${envelope}\n`);
    return undefined;
  },
});

export const secretImport = command({
  summary: 'Take in an exported secret from stdin, so that this machine can write',
  options: {
    identity: { ...text('The age key file that opens an encrypted secret'), alias: 'i' },
    passphrase: { ...flag('Not needed: a secret that has a passphrase asks for it'), hidden: true },
    'ssh-key': sshKeyOption,
    hooks: { ...flag('Install the git hooks (--no-hooks to leave them out)'), default: true },
  },
  examples: [['mnema project secret import < secret.txt', 'Join the project from a clone']],
  async run(context, flags) {
    const key = await sshKey(context, flags['ssh-key']);
    if (process.stdin.isTTY) err.line('Paste the exported secret, then press Enter and Ctrl-D:');
    const input = await readStandardInput(LIMITS.envelopeBytes);
    const envelope = decodeEnvelope(
      await decryptIfNeeded(input, flags.identity && resolve(context.folder, flags.identity)),
    );
    if (envelope.role === 'collection') {
      await importAll(context, envelope, key, flags.hooks ?? true);
      return undefined;
    }
    const workspace = context.open();
    printImported(await importSecret(workspace, envelope, key));
    if (flags.hooks) await (await import('../setup/hooks.ts')).offerHooks(workspace);
    return undefined;
  },
});
