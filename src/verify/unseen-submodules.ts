/** A change must not bring in a submodule that nobody has signed and that cannot be looked into. */
import type { Tree } from '../base/tree.ts';
import type { Finding } from '../findings/finding.ts';
import { withGapsFilled } from '../memory/find-files.ts';
import type { Policy } from '../memory/policy.ts';
import { listTracked } from '../memory/scan.ts';
import type { FileState } from '../memory/state.ts';

export interface ChangedSubmodules {
  /** The commit of each, by its path. */
  commits: ReadonlyMap<string, string>;
  /** A submodule's files at a commit, if this machine has that commit. */
  treeAt(submodule: string, commit: string): Tree | undefined;
}

/** `files` are those of the change. A submodule that has a state among them is judged by its signature instead. */
export function unseenSubmodules(changed: ChangedSubmodules, policy: Policy, files: readonly FileState[]): Finding[] {
  const scope = withGapsFilled(policy);
  const holdsNothingTracked = ([path, commit]: [string, string]): boolean => {
    if (scope.skips(path.normalize('NFC'))) return true;
    const tree = changed.treeAt(path, commit);
    if (!tree || listTracked(tree, scope).length > 0) return false;
    return [...(tree.git?.submodules() ?? [])].every(holdsNothingTracked);
  };
  const judged = new Set(files.map(({ path }) => path));
  return [...changed.commits]
    .filter((submodule) => !judged.has(submodule[0].normalize('NFC')) && !holdsNothingTracked(submodule))
    .map(([where]) => ({ code: 'submodule-unchecked', where, subjects: [] }));
}
