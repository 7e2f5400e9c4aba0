/** A file that two names reach, through a link to a folder. Each name is signed, and a person sees one row. */
import { addTo, compareText } from '../base/collections.ts';
import type { Tree } from '../base/tree.ts';
import type { TrackedPath } from './scan.ts';
import type { FileState } from './state.ts';

/** Where a path's own entry is, or would be, with these links to folders resolved. */
export function realPathOf(tree: Tree, links: readonly TrackedPath[], path: string): string {
  // Links come in the order of the walk, so the last that fits is the innermost.
  const link = links.findLast((it) => !it.outside && path.startsWith(`${it.path}/`));
  const folder = link?.entry === undefined ? undefined : tree.follow(link.entry).end?.path;
  return link && folder !== undefined ? `${folder}${path.slice(link.path.length)}`.replace(/^\//, '') : path;
}

/**
 * Folds the rows that are one file in one state into one row: that of a name which `isPreferred`, and
 * the real name if it can be. The other rows become its `twins`.
 */
export function foldAliases(
  files: readonly FileState[],
  isFolded: (file: FileState) => boolean,
  isPreferred: (path: string) => boolean = () => true,
): FileState[] {
  if (!files.some(({ realPath }) => realPath !== undefined)) return [...files];
  const groups = new Map<string, FileState[]>();
  const keyOf = (file: FileState): string =>
    JSON.stringify([
      isFolded(file) ? (file.realPath ?? file.path) : [file.path],
      file.class,
      file.state,
      file.reason,
      file.version,
      file.local,
    ]);
  for (const file of files) addTo(groups, keyOf(file), file);
  const rank = ({ path, realPath }: FileState): number =>
    (isPreferred(path) ? 0 : 2) + (realPath === undefined ? 0 : 1);
  const rows = Array.from(groups.values(), (group) => {
    const [first, ...others] = group.sort((a, b) => rank(a) - rank(b));
    const twins = others.flatMap((file) => [file, ...(file.twins ?? [])]).concat(first?.twins ?? []);
    return first && twins.length > 0 ? { ...first, twins, aliases: twins.map(({ path }) => path) } : first;
  });
  return rows.flatMap((file) => file ?? []).sort((a, b) => compareText(a.path, b.path));
}
