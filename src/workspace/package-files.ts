import fs from 'node:fs';
import { fileURLToPath } from 'node:url';

/** A file that ships in the package. The source and both builds stand two folders below its root. */
export function packageFile(path: string): string {
  return fileURLToPath(new URL(`../../${path}`, import.meta.url));
}

export function packageVersion(): string {
  const { version }: { version: string } = JSON.parse(fs.readFileSync(packageFile('package.json'), 'utf8'));
  return version;
}
