/** Keys, certificates and tokens, in files that a person names. */
import fs from 'node:fs';
import { resolve } from 'node:path';
import { plainText } from '../base/bytes.ts';
import { MnemaError } from '../base/errors.ts';
import { formatBytes, LIMITS } from '../base/limits.ts';
import type { Context } from './context.ts';

export function readSmallFile(context: Context, path: string): Buffer {
  const file = resolve(context.folder, path);
  const stats = fs.statSync(file, { throwIfNoEntry: false });
  if (!stats?.isFile()) throw new MnemaError('usage', `there is no file ${path}`, 'Check the path');
  if (stats.size <= LIMITS.receiptBytes) return fs.readFileSync(file);
  const problem = `${path} is larger than ${formatBytes(LIMITS.receiptBytes)}`;
  throw new MnemaError('limit', problem, "Give one token or key, or only the signer's own certificates");
}

/** Only the certificates, as PEM in one spelling: the file may also hold a private key. */
export async function readCertificates(context: Context, path: string): Promise<string> {
  const { certificatePem, certificatesIn } = await import('../proofs/certificates.ts');
  return certificatesIn(plainText(readSmallFile(context, path)), path)
    .map(certificatePem)
    .join('');
}
