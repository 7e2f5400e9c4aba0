import { type KeyChange, type KeyInfo, listKeys, revokeKey, rotateSecret } from '../../../approve/revoke.ts';
import { actorSlug } from '../../../auth/certificate.ts';
import { plural } from '../../../base/visible.ts';
import { refusal } from '../../../report/refusal.ts';
import { command, flag, json, text } from '../../command.ts';
import { out } from '../../terminal.ts';

function keyRow({ fingerprint, role, status, segments, actor, thisMachine }: KeyInfo): string[] {
  return [
    fingerprint.slice(0, 16),
    role,
    status,
    plural(segments, 'trail file'),
    `${actor}${thisMachine ? ' (this machine)' : ''}`,
  ];
}

/** A line of ssh-keygen's allowed signers file. A revoked key gets none. */
function allowedSigner({ actor, publicKey, status }: KeyInfo): string {
  return status === 'revoked' ? '' : `${actorSlug(actor)} namespaces="git" ${publicKey}\n`;
}

function printChange({ revoked, cut, rotation }: KeyChange): undefined {
  for (const { actor, fingerprint } of revoked) out.say('good', `revoked key ${fingerprint.slice(0, 16)} of ${actor}`);
  if (cut.length > 0) {
    out.problem('warn', {
      message: `${plural(cut.length, 'trail file')} that it signed later will no longer count`,
      remedy: 'See the finding, and how to accept it: mnema doctor',
    });
  }
  if (rotation) {
    out.say('good', `rotated the secret: rotation ${rotation.id}`);
    out.line('These keys go on counting. Revoke any that you do not know:');
    out.table(rotation.survivors.map((key) => ['', ...keyRow(key)]));
    for (const { actor, fingerprint, branches } of rotation.cutOff) {
      out.problem('warn', {
        message: `key ${fingerprint.slice(0, 16)} of ${actor} is cut off too: it is only on ${branches.join(', ')}`,
        remedy:
          'If you know it, give its holder the new secret. They import it and, on that branch, run: mnema approve',
      });
    }
  }
  out.hint(
    `Next: commit and push .mnema${rotation ? ', and give each of the others the new secret: mnema project secret export' : ''}`,
  );
  return undefined;
}

export const list = command({
  summary: 'List the keys that may sign, and those that no longer may',
  options: {
    json,
    'allowed-signers': { ...flag('Print the file that `git verify-commit` needs for anchors'), conflicts: 'json' },
  },
  examples: [
    ['mnema keys list', 'Show each key with its actor and role'],
    ['mnema keys list --allowed-signers > signers', "For git's gpg.ssh.allowedSignersFile"],
  ],
  async run(context, flags) {
    const { keys, findings } = await listKeys(context.open());
    // A program would act on the list without looking at the exit code.
    if (findings.length > 0 && flags['allowed-signers']) throw refusal(findings);
    if (flags.json) out.json(keys);
    else if (flags['allowed-signers']) out.write(keys.map(allowedSigner).join(''));
    else out.table(keys.map(keyRow));
    if (findings.length > 0) throw refusal(findings);
    return undefined;
  },
});

export const revoke = command({
  summary: "Revoke an actor's keys, or one key. Revoking a member also rotates the secret",
  operands: '<actor-or-fingerprint>',
  options: { after: text('Keep trusting only this trail file and those before it') },
  examples: [
    ['mnema keys revoke ci-bot', 'What it has signed so far stays trusted'],
    ['mnema keys revoke 9f31c2d0 --after 412-77ab01c3e5d2f849', 'The key was stolen after that trail file'],
  ],
  run: async (context, flags, [who = '']) => printChange(await revokeKey(context.open(), who, flags.after)),
});

export const rotate = command({
  summary: "Replace the project's secret. The project id stays",
  examples: [['mnema project secret rotate', 'After an exported secret has leaked']],
  run: async (context) => printChange(await rotateSecret(context.open())),
});
