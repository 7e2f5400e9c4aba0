import { join, relative } from 'node:path';
import { isSettings, TRAIL } from '../base/layout.ts';
import { writeFile } from '../disk/atomic-file.ts';
import { spellingOnDisk } from '../disk/spelling.ts';
import { unstagedPaths } from '../git/staging.ts';
import type { Workspace } from '../workspace/workspace.ts';
import type { SignedFile } from './record.ts';

const MOST_PATHS = 8;

/** In git's folder. Each list takes the place of the last. */
const LIST_FILE = 'mnema-signed';

/** The paths to stage so that a commit has these files and their signatures. Undefined if git is to hold none of them. */
export function toStage(
  { root, repository }: Workspace,
  files: readonly Pick<SignedFile, 'path' | 'local'>[],
): string[] | undefined {
  const shared = files.flatMap(({ path, local }) => (local ? [] : path));
  if (!repository || shared.length === 0) return undefined;
  const paths = unstagedPaths(
    repository,
    shared.filter((path) => !isSettings(path)),
  );
  return [...paths.map((path) => spellingOnDisk(root, path)), TRAIL];
}

/**
 * A short `git add` for the paths of `toStage`. Many files are named by their tools' folders. If that is still long,
 * they are listed in a file, since any other folder can hold work of its own. `word` makes a path a word of the command.
 */
export function addCommand(
  { root, repository }: Workspace,
  paths: readonly string[],
  word: (path: string) => string,
): string {
  const isFew = (some: readonly string[]): boolean => some.filter((path) => path !== TRAIL).length <= MOST_PATHS;
  const folderOf = (path: string): string => /^(.*?\/)??(\.[^/]+|skills|memory)(?=\/)/.exec(path)?.[0] ?? path;
  const named = [...new Set(isFew(paths) ? paths : paths.map(folderOf))];
  if (isFew(named) || !repository) return `git add ${named.map(word).join(' ')}`;

  const list = join(repository.state().gitDir, LIST_FILE);
  const lines = paths.map((path) => `${quoted(`:(top,literal)${repository.prefix}${path}`)}\n`);
  writeFile(list, lines.join(''), { durable: false, mode: 0o666 });
  return `git add --pathspec-from-file ${word(relative(root, list))}`;
}

/** As git reads a line that starts with a quotation mark. */
function quoted(text: string): string {
  return `"${text.replace(/["\\]/g, '\\$&').replaceAll('\n', '\\n').replaceAll('\r', '\\r')}"`;
}
