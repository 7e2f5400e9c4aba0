import { resolve } from 'node:path';
import { exportSecret, importSecret } from '../../../approve/envelopes.ts';
import { projectIds, trustProject } from '../../../approve/trust.ts';
import { LIMITS } from '../../../base/limits.ts';
import { decryptIfNeeded, encrypt } from '../../age.ts';
import { command, flag, json, text } from '../../command.ts';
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
  examples: [['mnema project trust <id>', 'Pin this folder and its remote to the id that a member gave you']],
  async run(context, _, [given = '']) {
    const { project, rotation } = await trustProject(context.open(), given);
    out.say('good', `trusting project ${project}${rotation ? `, through rotation ${rotation}` : ''}`);
    return undefined;
  },
});

export const secretExport = command({
  summary: "Print the project's secret as an envelope, for a teammate or an agent",
  options: {
    agent: text('Make a key for an agent of this name: it may log events and sign normal files only'),
    signer: { ...text('Give no key, but the address of the signer that runs as this user'), conflicts: 'agent' },
    to: { ...text('Encrypt to an age recipient'), array: true, conflicts: 'passphrase' },
    passphrase: flag('Encrypt with a passphrase, from the terminal or MNEMA_PASSPHRASE'),
  },
  examples: [
    ['mnema project secret export --to age1…', 'For a teammate, encrypted'],
    ['mnema project secret export --agent ci-bot', 'For a container, as MNEMA_SECRET'],
    ['mnema project secret export --signer /run/mnema/signer.sock', "For an agent's user, with no private key"],
  ],
  async run(context, flags) {
    const envelope =
      flags.signer === undefined
        ? await exportSecret(context.open(), flags.agent)
        : await (await import('../../../signer/export.ts')).exportForSigner(
            context.open(),
            flags.signer,
            context.folder,
          );
    out.write(flags.to || flags.passphrase ? await encrypt(envelope, flags.to ?? []) : `${envelope}\n`);
    return undefined;
  },
});

export const secretImport = command({
  summary: 'Take in an envelope from stdin, so that this machine can write',
  options: {
    identity: { ...text('The age key file that opens an encrypted envelope'), alias: 'i' },
    passphrase: { ...flag('Not needed: an envelope that has a passphrase asks for it'), hidden: true },
    'ssh-key': sshKeyOption,
    hooks: { ...flag('Install the git hooks (--no-hooks to leave them out)'), default: true },
  },
  examples: [['mnema project secret import < envelope.txt', 'Join the project from a clone']],
  async run(context, flags) {
    const workspace = context.open();
    const key = await sshKey(context, flags['ssh-key']);
    if (process.stdin.isTTY) err.line('Paste the envelope, then press Enter and Ctrl-D:');
    const input = await readStandardInput(LIMITS.envelopeBytes);
    const envelope = await decryptIfNeeded(input, flags.identity && resolve(context.folder, flags.identity));
    const { certificate, signer } = await importSecret(workspace, envelope, key);
    const { actor, role, project } = certificate;
    const how = signer ? `through the signer at ${signer}` : `as ${actor} (${role})`;
    out.say('good', `this machine now writes ${how} to project ${project}`);
    if (flags.hooks) await (await import('../setup/hooks.ts')).offerHooks(workspace);
    return undefined;
  },
});
