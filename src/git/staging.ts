/** The commit that is being made: its parents, and changes to the index that it is made from. */
import { basename, join } from 'node:path';
import { readText, writeFile } from '../disk/atomic-file.ts';
import { indexEnvironment } from './file-list.ts';
import type { Repository } from './repository.ts';

export function parentCommits(repository: Repository): string[] {
  const { gitDir, head } = repository.state();
  const merged = readText(join(gitDir, 'MERGE_HEAD'))?.match(/^[0-9a-f]{40,64}$/gm) ?? [];
  return head ? [head, ...merged] : merged;
}

export interface IndexChange {
  /** Staged from the working folder. */
  add: readonly string[];
  /** Taken out of the index only. */
  remove: readonly string[];
}

/** `indexFile` is the one that the hook was given. */
export function changeIndex(repository: Repository, indexFile: string | undefined, { add, remove }: IndexChange): void {
  const listed = (paths: readonly string[]): string => paths.map((path) => `${repository.prefix}${path}\0`).join('');
  const update = (flag: string, paths: readonly string[]): void => {
    if (paths.length === 0) return;
    repository.run(['update-index', flag, '-z', '--stdin'], { input: listed(paths), env: indexEnvironment(indexFile) });
  };
  update('--force-remove', remove);
  update('--add', add);
  // This is the index of `git commit <path>`. The post-commit hook brings the real one into line for these paths.
  if (indexFile && basename(indexFile).startsWith('next-index') && add.length + remove.length > 0) {
    const note = join(repository.state().gitDir, 'mnema-staged');
    writeFile(note, (readText(note) ?? '') + listed([...add, ...remove]), { durable: false, mode: 0o666 });
  }
}
