import fs from 'node:fs';
import { homedir } from 'node:os';
import { join, resolve } from 'node:path';
import { fileURLToPath } from 'node:url';

/** The machine's home: keys, journals, pins and kept content. Nothing in it is ever committed. */
export function defaultHome(env: NodeJS.ProcessEnv = process.env): string {
  return resolve(env.MNEMA_HOME || join(env.XDG_CONFIG_HOME || join(homedir(), '.config'), 'mnema'));
}

export function projectHome(home: string, project: string): string {
  return join(home, 'projects', project);
}

/** A file that ships in the package. The source and both builds stand two folders below its root. */
export function packageFile(path: string): string {
  return fileURLToPath(new URL(`../../${path}`, import.meta.url));
}

export function packageVersion(): string {
  const { version }: { version: string } = JSON.parse(fs.readFileSync(packageFile('package.json'), 'utf8'));
  return version;
}
