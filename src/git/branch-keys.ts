import { exactText } from '../base/bytes.ts';
import { KEYS } from '../base/layout.ts';
import { LIMITS } from '../base/limits.ts';
import { isUnreadable } from '../base/tree.ts';
import { readBlobs } from './objects.ts';
import type { Repository } from './repository.ts';
import { records } from './run.ts';

export interface BranchKeyFile {
  /** As git shortens it: `topic`, or `origin/topic`. */
  branch: string;
  path: string;
  /** Anyone who can push a branch may have written it. */
  text: string;
}

/** The key files that local and fetched branches have, and HEAD lacks. A file comes once for each such branch. */
export function keyFilesOnBranches(repository: Repository): BranchKeyFile[] {
  const { head } = repository.state();
  if (!head) return [];
  const format = '--format=%(if)%(symref)%(then)%(else)%(objectname) %(refname:short)%(end)';
  const refs = records(
    repository.run(['for-each-ref', format, '--no-merged', head, 'refs/heads', 'refs/remotes']),
    '\n',
  );
  const files = refs.flatMap((ref) => {
    const [tip = '', branch = ''] = ref.split(' ');
    const options = ['-r', '-z', '--no-renames', '--name-only', '--diff-filter=A'];
    const added = repository.run(['diff-tree', ...options, head, tip, '--', repository.prefix + KEYS]);
    return records(added, '\0').flatMap((path) =>
      path.includes('\n') ? [] : { branch, path, object: `${tip}:${path}` },
    );
  });
  const blobs = readBlobs(
    repository,
    files.map(({ object }) => object),
    LIMITS.keyFileBytes,
  );
  return files.flatMap(({ branch, path }) => {
    const blob = blobs.next().value;
    const text = isUnreadable(blob) ? undefined : exactText(blob);
    return text === undefined ? [] : { branch, path: path.slice(repository.prefix.length), text };
  });
}
