import fs from 'node:fs';
import { resolve } from 'node:path';
import { KEY_TYPE, type PublicKey, parsePublicKey } from '../auth/public-key.ts';
import { plainText } from '../base/bytes.ts';
import { MnemaError } from '../base/errors.ts';
import { LIMITS } from '../base/limits.ts';
import { ifPresent } from '../disk/atomic-file.ts';

const KEY_LINE = /^((?:ssh|ecdsa|sk)-[\w@.-]{1,60})\s+(AAAA\S*)/;
const REMEDY = 'Give the .pub file of an Ed25519 key, or its line from: ssh-add -L';

/** The public key that a person names, by its line or by its file. Errors never quote what may be a private key. */
export function readSshKey(given: string, folder: string): PublicKey {
  const refuse = (problem: string): never => {
    throw new MnemaError('bad-input', `--ssh-key: ${problem}`, REMEDY);
  };
  const fromFile = (path: string): string => {
    const stats = ifPresent(() => fs.statSync(path));
    if (!stats || stats.isDirectory()) return refuse(`there is no file ${path}`);
    return stats.size > LIMITS.certificateBytes ? '' : plainText(fs.readFileSync(path));
  };
  const isText = KEY_LINE.test(given.trim()) || given.includes('PRIVATE KEY');
  const text = (isText ? given : fromFile(resolve(folder, given))).trim();
  if (text.includes('PRIVATE KEY')) return refuse('this is a private key');
  const [, type, encoded] = KEY_LINE.exec(text) ?? [];
  if (!type) return refuse("this is not a public key in OpenSSH's form");
  if (type !== KEY_TYPE) return refuse(`this key is of type ${type}, and only ${KEY_TYPE} keys are supported`);
  if (/\n\s*[^\s#]/.test(text)) return refuse('there is more than one line, so it is not clear which key is meant');
  return parsePublicKey(`${type} ${encoded}`) ?? refuse('the key is cut off or damaged');
}
