/** Witness repositories that are named on the command line. */
import fs from 'node:fs';
import { resolve } from 'node:path';
import type { ProviderConfig } from '../../../memory/providers.ts';
import { text } from '../../command.ts';
import type { Context } from '../../context.ts';

export const witness = {
  ...text('Also ask this repository of anchors, whatever the config says'),
  array: true,
} as const;

/** A path that is there is made absolute, since git runs in another folder. */
export function gitAddress(context: Context, given: string): string {
  const path = resolve(context.folder, given.trim());
  return /^\.\.?\//.test(given.trim()) || (given.trim() !== '' && fs.existsSync(path)) ? path : given;
}

/** `command` is the one whose help an error points to. */
export async function witnessesOf(
  context: Context,
  urls: readonly string[] | undefined,
  command = 'anchor-verify',
): Promise<ProviderConfig[] | undefined> {
  if (!urls) return undefined;
  const { checkProvider } = await import('../../../approve/add-provider.ts');
  return urls.map((url) =>
    checkProvider({ provider: 'git-signed', url: gitAddress(context, url) }, command, 'witness'),
  );
}
