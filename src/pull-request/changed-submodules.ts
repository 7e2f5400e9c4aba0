/** The submodules through which a change can bring in a stranger's files. */
import { join } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import { addTo } from '../base/collections.ts';
import { gitFolderOf } from '../git/dot-git/folders.ts';
import { commitFiles, GitTree, submoduleAt } from '../git/git-tree.ts';
import type { Repository } from '../git/repository.ts';
import { records } from '../git/run.ts';
import type { ChangedSubmodules } from '../verify/unseen-submodules.ts';

/**
 * Those of `submodules` that the change adds or takes from another source, and those that it moves in a repository
 * that is cloned here. A mere move in one that is not cloned, such as a private one, is left out.
 * `change` is a commit, or undefined for the index.
 */
export function changedSubmodules(
  repository: Repository,
  submodules: ReadonlyMap<string, string>,
  base: string,
  change: string | undefined,
): ChangedSubmodules {
  const before = new GitTree(repository, commitFiles(repository, base)).git.submodules();
  const [oldEntries, newEntries] = [gitmodulesAt(repository, base), gitmodulesAt(repository, change ?? '')];
  const [oldSources, newSources] = [sourcesIn(oldEntries), sourcesIn(newEntries)];
  // Any edit of `.gitmodules` can be the reason why a clone failed.
  const isEdited = !isDeepStrictEqual(oldEntries, newEntries);
  const isChanged = ([path, commit]: [string, string]): boolean => {
    const fromTop = repository.prefix + path;
    if (!before.has(path) || !isDeepStrictEqual(oldSources.get(fromTop), newSources.get(fromTop))) return true;
    return before.get(path) !== commit && (isEdited || gitFolderOf(join(repository.top, fromTop)) !== undefined);
  };
  return {
    commits: new Map([...submodules].filter(isChanged)),
    treeAt: (path, commit) => submoduleAt(repository, path, commit)?.tree,
  };
}

/** Each entry is a key, a line feed and a value. None if the file is missing, or git cannot read it. */
function gitmodulesAt(repository: Repository, revision: string): string[] {
  return records(
    repository.ask(['config', '-z', '--list', '--no-includes', '--blob', `${revision}:.gitmodules`]),
    '\0',
  );
}

/** By path from the top, the entries of `.gitmodules` that say where a submodule comes from and whether git fetches it. */
function sourcesIn(gitmodules: readonly string[]): Map<string, string[][]> {
  const byName = new Map<string, string[]>();
  const byPath = new Map<string, string[][]>();
  for (const entry of gitmodules) {
    const [, name, key, value = ''] = /^submodule\.([^\n]*)\.(path|url|update)\n(.*)$/s.exec(entry) ?? [];
    if (name === undefined) continue;
    const entries = byName.get(name) ?? [];
    byName.set(name, entries);
    entries.push(entry);
    if (key === 'path') addTo(byPath, value, entries);
  }
  return byPath;
}
