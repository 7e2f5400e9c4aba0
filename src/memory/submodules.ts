/**
 * A submodule is tracked as one thing, whose version is its commit. Where it is checked out, a file
 * in it gets a state of its own only if it is not what that commit holds.
 */
import { parentPath, resolvePath, type Tree } from '../base/tree.ts';
import type { FoundFiles } from './find-files.ts';
import type { Policy } from './policy.ts';
import { type FoundFile, listTracked, listTrackedIn, readTracked } from './scan.ts';
import { formatVersion, submoduleVersion } from './version.ts';

/** The versions that members have signed for a path: all, and those that are live. */
export type SignedVersions = (path: string) => { ever: (string | null)[]; live: (string | null)[] };

/** The files, with a row for each submodule that matters in place of its files. `scope` is the policy that they were found by. */
export function withSubmodules(found: FoundFiles, scope: Policy, signed: SignedVersions): FoundFile[] {
  const { tree, files, passed, referred } = found;
  const submodules = tree.git?.submodules();
  if (!submodules?.size) return files;
  const folders = [...submodules.keys()];
  const holderOf = (path: string | undefined): string | undefined =>
    folders.find((folder) => path === folder || path?.startsWith(`${folder}/`));
  const linkEnd = ({ entry = '', link }: FoundFile): string | undefined =>
    link === undefined || holderOf(entry) ? undefined : resolvePath(parentPath(entry), link);

  // What a link into a submodule leads to is not in a commit, or in a clone that is not recursive. Its text is.
  const links = [...files, ...passed.linksToFolders].filter(
    (file) => holderOf(linkEnd(file)) && scope.classOf(file.path),
  );
  const rows: FoundFile[] = [
    ...files.filter((file) => !holderOf(file.source ?? file.entry) && !links.includes(file)),
    ...links.map((file) => ({
      ...file,
      source: undefined,
      version: formatVersion({ executable: false, link: file.link }),
    })),
  ];
  for (const [folder, inGit] of submodules) {
    const path = folder.normalize('NFC');
    const inner = files.filter((file) => holderOf(file.source ?? file.entry) === folder);
    const { ever, live } = signed(path);
    const isTracked =
      scope.classOf(path) ||
      inner.length > 0 ||
      links.some((file) => holderOf(linkEnd(file)) === folder) ||
      (live.some(Boolean) && !scope.excludes?.(path)) ||
      (!scope.skips(path) && [...referred.keys()].some((it) => it.startsWith(`${path.toLowerCase()}/`)));
    const waysIn = [...passed.linksToFolders, ...(passed.linksToNothing ?? [])].flatMap((link) => {
      const source = linkEnd(link);
      return source !== undefined && holderOf(source) === folder ? { path: link.path, source } : [];
    });
    if (!isTracked && !holdsTrackedFile(tree, folder, inGit, scope, waysIn)) continue;
    const checkedOut = tree.git?.checkedOut?.(folder);
    const [there, next] = [submoduleVersion(checkedOut?.commit ?? inGit), submoduleVersion(inGit)];
    // A pull moves the commit that git has, and leaves the folder as it was until the next update.
    const version = live.includes(there) && !ever.includes(next) ? next : there;
    rows.push({ path, entry: folder, outside: false, nested: false, version });
    const differing = checkedOut ? differingFrom(tree, checkedOut.tree, inner, scope) : inner;
    rows.push(...differing.map((file) => (links.includes(file) ? underItsOwnName(file) : file)));
  }
  return rows;
}

/**
 * For a submodule of a commit, as far as this machine has its commit. A working folder shows its files by itself.
 * `waysIn` are the links into it, under whose names its files may be tracked too.
 */
function holdsTrackedFile(
  { git }: Tree,
  folder: string,
  commit: string,
  scope: Policy,
  waysIn: readonly { path: string; source: string }[],
): boolean {
  const isSkipped = scope.skips(folder.normalize('NFC')) && waysIn.length === 0;
  const tree = isSkipped ? undefined : git?.submoduleAt?.(folder, commit);
  if (!tree) return false;
  const within = [...(tree.git?.submodules() ?? [])];
  return (
    listTracked(tree, scope).length > 0 ||
    waysIn.some((start) => listTrackedIn(tree, scope, start).length > 0) ||
    within.some(([path, named]) => holdsTrackedFile(tree, path, named, scope, waysIn))
  );
}

/** The files that the commit does not hold as they are, and those of the commit that are gone. */
function differingFrom(folder: Tree, commit: Tree, all: readonly FoundFile[], scope: Policy): FoundFile[] {
  // A submodule within it is covered by the same signature, while it is at the commit that this one names.
  let files = all;
  let within: FoundFile[] = [];
  for (const [path, named] of commit.git?.submodules() ?? []) {
    const inner = folder.git?.checkedOut?.(path);
    if (inner?.commit !== named) continue;
    const isInside = ({ source, entry }: FoundFile): boolean => (source ?? entry ?? '').startsWith(`${path}/`);
    within = within.concat(differingFrom(folder, inner.tree, files.filter(isInside), scope));
    files = files.filter((file) => !isInside(file));
  }
  const asCommitted = readTracked(
    commit,
    files.map(({ path, source, link, outside, nested }) => ({ path, source, link, outside, nested })),
  );
  const versions = new Map(asCommitted.map(({ path, version }) => [path, version]));
  const isCommitted = ({ path, version, wholeVersion, versionWithLf }: FoundFile): boolean => {
    const committed = versions.get(path);
    return committed !== undefined && [wholeVersion ?? version, versionWithLf].includes(committed);
  };
  const present = new Set(all.map(({ path }) => path));
  const gone = listTracked(commit, scope).filter(
    ({ path, source }) => source && !present.has(path) && !scope.litterOn?.(path),
  );
  return [
    ...within,
    ...files.filter((file) => !isCommitted(file)),
    ...gone.map((file): FoundFile => ({ ...file, problem: 'missing' })),
  ];
}

function underItsOwnName(file: FoundFile): FoundFile {
  const { source = file.path, version } = file;
  return {
    ...file,
    path: source.normalize('NFC'),
    entry: source,
    link: undefined,
    nested: true,
    version: version?.replace(/->.*/s, ''),
  };
}
