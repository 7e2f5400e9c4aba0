/** The two ways to say who a publisher is. */
import { plainText } from '../../../base/bytes.ts';
import type { Publisher } from '../../../memory/config.ts';
import { publicKeyIn, publicPem } from '../../../skills/keys.ts';
import { usageError } from '../../arguments.ts';
import { text } from '../../command.ts';
import type { Context } from '../../context.ts';
import { readCertificates, readSmallFile } from '../../small-files.ts';

export const publisherOptions = {
  ca: { ...text("A PEM file with the publisher's root certificate"), conflicts: 'key' },
  key: text("A PEM file with the publisher's public key"),
} as const;

/** Nothing private in the file is kept. */
export async function publisherFrom(
  context: Context,
  command: string,
  name: string,
  { ca, key }: { ca?: string; key?: string },
): Promise<Publisher> {
  if (ca !== undefined) return { name, ca: await readCertificates(context, ca) };
  if (key === undefined) throw usageError('--ca or --key is needed, to say whom to trust', command);
  return { name, key: publicPem(publicKeyIn(plainText(readSmallFile(context, key)), key)) };
}
