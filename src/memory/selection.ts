/** Parts of a trail's folder, named by files and folders. */
import type { Policy } from './policy.ts';

/** Whether a path is one of those given or, unless `exact`, lies under one. */
export function selection(paths: readonly string[] | undefined, exact: boolean): (path: string) => boolean {
  const given = new Set(paths);
  if (!paths || given.has('')) return () => true;
  return (path) => {
    for (let end = path.length; end > 0; end = exact ? 0 : path.lastIndexOf('/', end - 1)) {
      if (given.has(path.slice(0, end))) return true;
    }
    return false;
  };
}

/** These paths, and every folder on the way to one. */
export function withFolders(paths: readonly string[]): Set<string> {
  return new Set(
    paths.flatMap((path) => path.split('/').map((_, index, names) => names.slice(0, index + 1).join('/'))),
  );
}

/** Whether a folder is one of these paths, lies under one or is on the way to one, in any letter case. */
export function leadsTo(paths: readonly string[]): (folder: string) => boolean {
  const lower = paths.map((path) => path.toLowerCase());
  const [within, onTheWay] = [selection(lower, false), withFolders(lower)];
  return (folder) => folder === '' || onTheWay.has(folder.toLowerCase()) || within(folder.toLowerCase());
}

/** The policy that tracks only what is at or under these paths. Case is ignored, as some file systems ignore it. */
export function narrowed(policy: Policy, paths: readonly string[] | undefined): Policy {
  if (!paths) return policy;
  const within = selection(
    paths.map((path) => path.toLowerCase()),
    false,
  );
  const matters = leadsTo(paths);
  return {
    ...policy,
    classOf: (path) => (within(path.toLowerCase()) ? policy.classOf(path) : undefined),
    skips: (folder) => !matters(folder) || policy.skips(folder),
  };
}
