import { followLink } from '../base/listed-tree.ts';
import type { FileList, GitFiles } from '../git/file-list.ts';
import type { GitTree } from '../git/git-tree.ts';
import type { Policy } from '../memory/policy.ts';

/**
 * The part of a list that a scan under this policy can come to: files that it tracks by their own
 * path, every link, and all that a link leads to. Scanning that finds what scanning the whole would.
 */
export function withinReach(list: FileList, policy: Policy, asTree: (files: GitFiles) => GitTree): GitTree {
  const links = new Set<string>();
  const direct = list.where((path, isLink) => {
    if (isLink) links.add(path);
    return isLink || policy.classOf(path.normalize('NFC')) !== undefined;
  });
  const tree = asTree(direct);
  const ends = new Set([...links].flatMap((link) => placesBeyond(link, links, tree)));
  if ([...ends].every((end) => direct.has(end))) return tree;
  return asTree(list.where((path) => direct.has(path) || isUnderAny(path, ends)));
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

function isUnderAny(path: string, tops: ReadonlySet<string>): boolean {
  for (let end = path.length; end > 0; end = path.lastIndexOf('/', end - 1)) {
    if (tops.has(path.slice(0, end))) return true;
  }
  return tops.has('');
}
