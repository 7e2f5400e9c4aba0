/** The part of a commit or an index that a scan can come to. In a large repository that is a small part. */
import { followLink } from '../base/listed-tree.ts';
import { ATTRIBUTES_FILE } from '../git/attributes.ts';
import { type FileList, type GitFiles, LINK } from '../git/file-list.ts';
import type { GitTree } from '../git/git-tree.ts';
import { selection } from '../memory/selection.ts';

/**
 * The files that are `wanted` by their own path, every link and submodule, all that a link leads to, and
 * the attributes. Scanning that finds what scanning the whole would.
 */
export function scannableFiles(
  list: FileList,
  wanted: (path: string) => boolean,
  asTree: (files: GitFiles) => GitTree,
): GitTree {
  const direct = list.where(
    (path, isRegular) => !isRegular || wanted(path.normalize('NFC')) || path.endsWith(ATTRIBUTES_FILE),
  );
  const links = new Set([...direct].flatMap(([path, { mode }]) => (mode === LINK ? path : [])));
  const tree = asTree(direct);
  const ends = [...new Set([...links].flatMap((link) => placesBeyond(link, links, tree)))];
  if (ends.every((end) => direct.has(end))) return tree;
  const isBeyond = selection(ends, false);
  return asTree(list.where((path) => direct.has(path) || isBeyond(path)));
}

/** Where a link ends if all that it names exists, and the folders that it only passes through. */
function placesBeyond(link: string, links: ReadonlySet<string>, tree: GitTree): string[] {
  const passed: string[] = [];
  const { end } = followLink(
    {
      targetOf: (path) => tree.targetOf(path),
      typeOf(path) {
        passed.push(path);
        return links.has(path) ? 'link' : 'folder';
      },
    },
    link,
  );
  const ends = end ? [end.path] : [];
  const isImplied = (folder: string): boolean => [...ends, link].some((path) => path.startsWith(`${folder}/`));
  return [...ends, ...passed.filter((path) => !isImplied(path))];
}
