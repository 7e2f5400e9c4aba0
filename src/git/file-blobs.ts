import type { Repository } from './repository.ts';
import { records } from './run.ts';

/** The id of every blob that the index, a ref, a reflog or a stash has at a path in the trail's folder, newest first. */
export function blobsAt(repository: Repository, path: string): string[] {
  const spellings = [...new Set([path, path.normalize('NFD')])].map((name) => repository.prefix + name);
  const staged = records(repository.ask(['ls-files', '-z', '--stage', '--', ...spellings]), '\0');
  const commits = repository.ask(['rev-list', '--all', '--reflog', '--full-history', '--', ...spellings])?.toString();
  const options = ['--stdin', '--root', '--no-commit-id', '-m', '-r', '--raw', '--no-abbrev', '--no-renames'];
  const changes = commits
    ? repository.ask(['diff-tree', ...options, '--', ...spellings], { input: commits })
    : undefined;
  const ids = [
    ...staged.map((entry) => entry.split(' ')[1]),
    ...records(changes, '\n').map((line) => line.split(' ')[3]),
  ];
  return [...new Set(ids.flatMap((id) => (id && /[^0]/.test(id) ? id : [])))];
}
