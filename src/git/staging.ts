/** The commit that is being made: its parents, and changes to the index that it is made from. */
import { basename, join } from 'node:path';
import { chunks } from '../base/collections.ts';
import { readText, writeFile } from '../disk/atomic-file.ts';
import { indexEnvironment } from './file-list.ts';
import type { Repository } from './repository.ts';
import { records } from './run.ts';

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

/** The commits whose changes the working folder holds: the parents, and what is being picked or squashed. */
export function commitsInFolder(repository: Repository): string[] {
  const { gitDir } = repository.state();
  const others = ['CHERRY_PICK_HEAD', 'SQUASH_MSG'].flatMap(
    (name) => /^(?:commit )?([0-9a-f]{40,64})$/m.exec(readText(join(gitDir, name)) ?? '')?.[1] ?? [],
  );
  return [...parentCommits(repository), ...others];
}

/** Whether a merge, a pick or a revert waits for its commit. Another commit must not come between. */
export function isMidOperation(repository: Repository): boolean {
  return ['MERGE_HEAD', 'CHERRY_PICK_HEAD', 'REVERT_HEAD'].some((name) => repository.findCommit(name) !== undefined);
}

/** Which of these paths, from the trail's folder, differ from the index or are new to it. */
export function unstagedPaths(repository: Repository, paths: readonly string[]): string[] {
  const { prefix } = repository;
  const listed = ['ls-files', '-z', '--modified', '--others', '--exclude-standard', '--'];
  const found = [...chunks(paths, 200)].flatMap((some) =>
    records(repository.run([...listed, ...some.map((path) => prefix + path)]), '\0'),
  );
  return [...new Set(found)].map((path) => path.slice(prefix.length));
}
