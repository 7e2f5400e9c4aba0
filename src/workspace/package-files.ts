import fs from 'node:fs';
import { createRequire } from 'node:module';
import { dirname, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { once } from '../base/collections.ts';
import { ownLocation } from '../disk/dependencies.ts';

/** The source and both builds stand two folders below the package's root. A service's bundle stands anywhere. */
const packageRoot = once((): string => {
  const location = ownLocation();
  const folder = dirname(location.startsWith('file:') ? fileURLToPath(location) : location);
  const root = join(folder, '../..');
  if (fs.existsSync(join(root, 'dist/cli/mnema.cjs'))) return root;
  const folders = createRequire(location).resolve.paths('mnema-audit') ?? [];
  const installed = folders.map((it) => join(it, 'mnema-audit')).find((it) => fs.existsSync(it));
  return installed ?? join(folder, 'node_modules/mnema-audit');
});

/** A file that ships in the package. It is absent for a bundle that has no installed package beside it. */
export function packageFile(path: string): string {
  return join(packageRoot(), path);
}

/** A shell script from `hooks/`, below the function with which it keeps a checkout's programs off its PATH. */
export function hookScript(name: string): string {
  return ['safe-path.sh', name].map((file) => fs.readFileSync(packageFile(`hooks/${file}`), 'utf8')).join('');
}

export function packageVersion(): string {
  const { version }: { version: string } = JSON.parse(fs.readFileSync(packageFile('package.json'), 'utf8'));
  return version;
}
