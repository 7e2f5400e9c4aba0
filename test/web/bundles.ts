import fs from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { encodeBundle } from '../../src/base/bundle.ts';
import { ROOT, scratch } from '../support/world.ts';

export const PAGE = pathToFileURL(join(ROOT, 'dist/verify.html')).href;

/** A forger needs no `audit export`: every file of the folder goes in as it stands. */
export function bundleOf({ dir }) {
  const under = (folder) =>
    fs.readdirSync(join(dir, folder), { withFileTypes: true }).flatMap((entry) => {
      const path = join(folder, entry.name);
      if (entry.isSymbolicLink()) return { path, link: fs.readlinkSync(join(dir, path)) };
      return entry.isDirectory() ? under(path) : { path, bytes: fs.readFileSync(join(dir, path)), executable: false };
    });
  const file = join(scratch('bundle'), 'evidence.bundle');
  fs.writeFileSync(file, Buffer.concat([...encodeBundle(under(''))]));
  return file;
}

/** A copy of a folder, for a forger to change. */
export function copyOf(shell) {
  const copy = shell.person.at();
  fs.cpSync(shell.dir, copy.dir, { recursive: true, filter: (path) => !path.endsWith('/.git') });
  return copy;
}
