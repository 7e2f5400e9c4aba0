import type { PublicKey } from '../auth/public-key.ts';
import { text } from './command.ts';
import type { Context } from './context.ts';

export const sshKeyOption = text('Sign with this Ed25519 key in ssh-agent: its .pub file, or its line');

export async function sshKey({ folder }: Context, given: string | undefined): Promise<PublicKey | undefined> {
  return given === undefined ? undefined : (await import('../identity/ssh-key.ts')).readSshKey(given, folder);
}
