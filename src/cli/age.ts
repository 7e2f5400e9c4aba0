/** The envelope in the age format, for channels that should not see it. */
import fs from 'node:fs';
import { plainText } from '../base/bytes.ts';
import { MnemaError, messageOf } from '../base/errors.ts';
import { askSecretly } from './input.ts';

const ARMOR = /-----BEGIN AGE ENCRYPTED FILE-----([\s\S]*?)(-----END AGE ENCRYPTED FILE-----|$)/;
const MAGIC = 'age-encryption.org/';

async function passphrase(confirm: boolean): Promise<string> {
  const given = process.env.MNEMA_PASSPHRASE;
  const phrase = given || (await askSecretly('Passphrase: '));
  if (!phrase)
    throw new MnemaError('usage', 'no passphrase was given', 'Run this at a terminal, or set MNEMA_PASSPHRASE');
  if (confirm && !given && phrase !== (await askSecretly('The same again: '))) {
    throw new MnemaError('usage', 'the two passphrases differ', 'Try again');
  }
  return phrase;
}

/** With no recipients, to a passphrase. */
export async function encrypt(envelope: string, recipients: readonly string[]): Promise<string> {
  const { Encrypter, armor } = await import('age-encryption');
  const encrypter = new Encrypter();
  if (recipients.length === 0) encrypter.setPassphrase(await passphrase(true));
  for (const recipient of recipients) {
    try {
      encrypter.addRecipient(recipient.trim());
    } catch (error) {
      throw new MnemaError(
        'usage',
        '--to is not an age recipient',
        'A recipient starts with age1; age-keygen prints one',
        error,
      );
    }
  }
  return armor.encode(await encrypter.encrypt(`${envelope}\n`));
}

/** The envelope's text, opened first if it is encrypted. */
export async function decryptIfNeeded(input: Uint8Array, identityFile: string | undefined): Promise<string> {
  const text = plainText(input);
  const armored = ARMOR.exec(text)?.[1];
  if (armored === undefined && !text.startsWith(MAGIC)) return text;
  const file = armored === undefined ? input : Buffer.from(armored, 'base64');
  const { Decrypter } = await import('age-encryption');
  const decrypter = new Decrypter();
  const toPassphrase = plainText(file).includes('\n-> scrypt ');
  if (!toPassphrase && identityFile === undefined) {
    throw new MnemaError(
      'usage',
      'the exported secret is encrypted to an age recipient',
      'Name your age key file with --identity',
    );
  }
  const identities =
    identityFile === undefined ? [] : (fs.readFileSync(identityFile, 'utf8').match(/AGE-SECRET-KEY-\S+/g) ?? []);
  if (toPassphrase) decrypter.addPassphrase(await passphrase(false));
  try {
    for (const identity of identities) decrypter.addIdentity(identity);
    return await decrypter.decrypt(file, 'text');
  } catch (error) {
    const remedy = `Check the ${toPassphrase ? 'passphrase' : 'key file'}, and that the whole text was copied`;
    throw new MnemaError('bad-input', `the encrypted secret could not be opened: ${messageOf(error)}`, remedy, error);
  }
}
