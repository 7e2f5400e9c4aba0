import { join, resolve } from 'node:path';
import { plainText } from '../../../base/bytes.ts';
import { emptyPath } from '../../../base/errors.ts';
import { plural } from '../../../base/visible.ts';
import { SIGNATURE_FILE } from '../../../skills/constants.ts';
import { isEncrypted, privateKeyIn, signSkillFolder } from '../../../skills/sign-folder.ts';
import { realFolder } from '../../../workspace/find-trail.ts';
import { command, json, text } from '../../command.ts';
import { askSecretly } from '../../input.ts';
import { readCertificates, readSmallFile } from '../../small-files.ts';
import { out } from '../../terminal.ts';

export const sign = command({
  summary: `Sign a skill as its publisher, into ${SIGNATURE_FILE}`,
  operands: '<folder>',
  options: {
    key: { ...text('A PEM file with your private key'), demandOption: true },
    chain: text("A PEM file with the key's certificate and its issuers"),
    json,
  },
  examples: [
    ['mnema skill sign ./pdf --key key.pem', 'For people who have your public key'],
    ['mnema skill sign ./pdf --key key.pem --chain chain.pem', 'For people who have your root certificate'],
  ],
  async run(context, flags, [folder = '']) {
    if (folder.trim() === '') throw emptyPath();
    const real = realFolder(resolve(context.folder, folder));
    const pem = plainText(readSmallFile(context, flags.key));
    const passphrase = isEncrypted(pem) ? (process.env.MNEMA_PASSPHRASE ?? (await askSecretly('Passphrase: '))) : '';
    const chain = flags.chain === undefined ? undefined : await readCertificates(context, flags.chain);
    const signed = await signSkillFolder(real, privateKeyIn(pem, flags.key, passphrase), chain, passphrase);
    if (flags.json) out.json(signed);
    else {
      out.say('good', `signed ${plural(signed.files.length, 'file')} as ${signed.signer}`);
      out.table(signed.notCovered.map((name) => ['  not covered', name]));
      out.line(`Next: publish ${join(folder, SIGNATURE_FILE)} with the skill`);
    }
    return undefined;
  },
});
