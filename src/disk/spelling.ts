/** Names in a folder that ignores case, as on macOS and Windows: there `CLAUDE.md` also opens `claude.md`. */
import fs from 'node:fs';
import { dirname, join } from 'node:path';
import { listFolder, rename } from './atomic-file.ts';

/** A file or folder that is listed as `actual`, and also answers to `asked`. They differ in their last name alone. */
export interface OtherCase {
  asked: string;
  actual: string;
  isFolder: boolean;
}

/** The names along a path that the disk has in another case, outermost first. None where case matters. */
export function otherCases(root: string, path: string): OtherCase[] {
  const found: OtherCase[] = [];
  let lead = '';
  for (const name of path.split('/')) {
    const actual = listedName(join(root, lead), name);
    if (actual !== name) {
      const isFolder = fs.lstatSync(join(root, lead, actual)).isDirectory();
      found.push({ asked: lead + name, actual: lead + actual, isFolder });
    }
    lead += `${actual}/`;
  }
  return found;
}

/** A path as the disk spells it, as far as it exists. */
export function spellingOnDisk(root: string, path: string): string {
  const last = otherCases(root, path).at(-1)?.actual;
  return last === undefined ? path : [last, ...path.split('/').slice(last.split('/').length)].join('/');
}

/** Gives each name along a path the case that the path has. */
export function respell(root: string, path: string): void {
  for (const { asked, actual } of otherCases(root, path)) {
    // Some file systems take a rename to another case for no change.
    const between = join(root, dirname(actual), '.mnema-rename.tmp');
    rename(join(root, actual), between);
    rename(between, join(root, asked));
  }
}

function listedName(folder: string, name: string): string {
  const answersToBoth = [name.toLowerCase(), name.toUpperCase()].every((it) => fs.existsSync(join(folder, it)));
  const fold = (text: string): string => text.normalize('NFC').toLowerCase();
  const alike =
    answersToBoth && fs.existsSync(join(folder, name))
      ? listFolder(folder).filter((it) => fold(it) === fold(name))
      : [];
  return alike.some((it) => it.normalize('NFC') === name.normalize('NFC')) ? name : (alike[0] ?? name);
}
