import { homedir } from 'node:os';
import { join, resolve } from 'node:path';

/** The machine's home: keys, journals, pins and kept content. Nothing in it is ever committed. */
export function defaultHome(env: NodeJS.ProcessEnv = process.env): string {
  return resolve(env.MNEMA_HOME || join(env.XDG_CONFIG_HOME || join(homedir(), '.config'), 'mnema'));
}
