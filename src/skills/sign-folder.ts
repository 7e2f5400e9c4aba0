/** Signs a skill as its publisher. */
import { createPrivateKey, createPublicKey, type KeyObject, sign, X509Certificate } from 'node:crypto';
import { basename } from 'node:path';
import { sha256 } from '#crypto';
import { MnemaError } from '../base/errors.ts';
import { TRAIL } from '../base/layout.ts';
import { formatBytes, LIMITS } from '../base/limits.ts';
import { isUnreadable } from '../base/tree.ts';
import { plural } from '../base/visible.ts';
import { DiskTree } from '../disk/disk-tree.ts';
import { existsInFolder, writeInFolder } from '../disk/safe-write.ts';
import { SIGNATURE_FILE, SKILL_LIMITS } from './constants.ts';
import { CURVES, hashFor, keyHint, tidyPem } from './keys.ts';
import { ALWAYS_IGNORED, formatSignatureFile } from './signature-file.ts';
import { isIgnored, listSkill } from './skill-files.ts';

const MAKE_A_KEY = 'Make one: openssl ecparam -name secp384r1 -genkey -noout -out key.pem';

export interface SignedSkill {
  /** The subject of the certificate, or the key's fingerprint. */
  signer: string;
  files: string[];
  notCovered: string[];
}

export function isEncrypted(pem: string): boolean {
  return /BEGIN ENCRYPTED PRIVATE KEY|Proc-Type: 4,ENCRYPTED/.test(pem);
}

export function privateKeyIn(pem: string, source: string, passphrase?: string): KeyObject {
  let key: KeyObject;
  try {
    // In the older form of an encrypted key, an empty line ends the headers.
    key = createPrivateKey({ key: tidyPem(pem).replace(/^DEK-Info:.*$/m, '$&\n'), passphrase: passphrase ?? '' });
  } catch (error) {
    if (!isEncrypted(pem)) throw new MnemaError('bad-input', `${source} holds no private key`, MAKE_A_KEY, error);
    const remedy = 'Type its passphrase at a terminal, or set MNEMA_PASSPHRASE';
    throw new MnemaError('bad-input', `${source} is encrypted, and the passphrase does not open it`, remedy, error);
  }
  if (hashFor(key)) return key;
  throw new MnemaError('bad-input', `the key in ${source} is not on ${CURVES}, as skills need`, MAKE_A_KEY);
}

/**
 * `folder` is a real path. `chain` is PEM text with the key's certificate and its issuers, in any order. `passphrase`
 * opened the key, and serves to know an encrypted copy of it among the files.
 */
export async function signSkillFolder(
  folder: string,
  key: KeyObject,
  chain?: string,
  passphrase?: string,
): Promise<SignedSkill> {
  const publicKey = createPublicKey(key);
  const hint = keyHint(publicKey);
  const certified = chain === undefined ? undefined : await signersChain(chain, publicKey);
  // A trail in the skill's own folder changes with every signature.
  const ignored = [...ALWAYS_IGNORED, ...(existsInFolder(folder, TRAIL) ? [TRAIL] : [])];
  const { digests, notCovered } = hashFolder(folder, ignored, (bytes) => holdsKey(bytes, key, passphrase));
  const manifest = { digests, ignored, followsLinks: false };
  const text = formatSignatureFile(basename(folder), manifest, certified?.chain ?? hint, (bytes) =>
    sign(hashFor(key), bytes, key),
  );
  if (text.length > SKILL_LIMITS.signatureBytes) throw tooLarge(folder);
  writeInFolder(folder, SIGNATURE_FILE, text);
  return { signer: certified?.subject ?? `key ${hint.slice(0, 16)}`, files: [...digests.keys()], notCovered };
}

function tooLarge(folder: string): MnemaError {
  const most = `${plural(SKILL_LIMITS.entries, 'file')}, or ${formatBytes(SKILL_LIMITS.signatureBytes)} of signature`;
  return new MnemaError('limit', `${folder} needs more than ${most}`, "Sign a folder that has only the skill's files");
}

function hashFolder(
  folder: string,
  ignored: readonly string[],
  isKey: (bytes: Uint8Array) => boolean,
): { digests: Map<string, string>; notCovered: string[] } {
  const tree = new DiskTree(folder);
  const names = listSkill(tree, '')?.map(({ name }) => name);
  if (!names) throw tooLarge(folder);
  const covered = names.filter((name) => !isIgnored(name, ignored));
  if (covered.length === 0) throw new MnemaError('usage', `${folder} has no file to sign`, "Name the skill's folder");
  const digests = new Map<string, string>();
  for (const [name, file] of tree.read(covered, LIMITS.trackedFileBytes)) {
    if (isUnreadable(file)) {
      const rule = `a regular file of at most ${formatBytes(LIMITS.trackedFileBytes)}, with a UTF-8 name, that can be read`;
      throw new MnemaError('bad-input', `${name} is not ${rule}`, 'Take it out, or put a copy in place of a link');
    }
    if (isKey(file.bytes)) {
      const problem = `${name} is the private key, and would be published with the skill`;
      throw new MnemaError('not-allowed', problem, "Move it out of the skill's folder");
    }
    digests.set(name, sha256(file.bytes));
  }
  return { digests, notCovered: names.filter((name) => !digests.has(name)) };
}

function holdsKey(bytes: Uint8Array, key: KeyObject, passphrase?: string): boolean {
  if (bytes.length > LIMITS.receiptBytes || !Buffer.from(bytes).includes('PRIVATE KEY-----')) return false;
  try {
    return privateKeyIn(Buffer.from(bytes).toString(), 'a file', passphrase).equals(key);
  } catch (error) {
    if (error instanceof MnemaError) return false;
    throw error;
  }
}

/** The key's own certificate comes first, as the format requires. */
async function signersChain(pem: string, key: KeyObject): Promise<{ chain: Buffer[]; subject: string }> {
  const { certificatesIn, maySignCode, subjectOf } = await import('../proofs/certificates.ts');
  const all = certificatesIn(pem, 'the chain');
  const own = all.find(({ der }) => new X509Certificate(der).publicKey.equals(key));
  const refusal = (problem: string): MnemaError =>
    new MnemaError('bad-input', problem, "Give --chain the key's current signing certificate, and its issuers");
  if (!own) throw refusal('no certificate in the chain is for this key');
  if (all.length > SKILL_LIMITS.certificates)
    throw refusal(`the chain has over ${SKILL_LIMITS.certificates} certificates`);
  if (!maySignCode(own.parsed)) throw refusal("the key's certificate is not one for signing code");
  const chain = [own, ...all.filter((other) => other !== own)].map(({ der }) => Buffer.from(der));
  return { chain, subject: subjectOf(own) };
}
