/** What git makes of a file's bytes when it stores them, and when it checks that out again. */
import { checkAttributes, converting } from './attributes.ts';
import type { Repository } from './repository.ts';

/** Which of these files git converts by attributes that no commit shows, because they are this machine's own. */
export function convertedPaths(repository: Repository, paths: readonly string[]): Set<string> {
  if (paths.length === 0 || !repository.hasFilters()) return new Set();
  const converted = converting(
    checkAttributes(
      repository,
      paths.map((path) => repository.prefix + path),
    ),
  );
  return new Set(paths.filter((path) => converted.has(repository.prefix + path)));
}

/** It runs the filters that this machine's git is set up with, as `git add` does, and leaves the blob in git. */
export function storedForms(
  repository: Repository,
  path: string,
  bytes: Uint8Array,
): Record<'stored' | 'checkout', Uint8Array> {
  const place = `--path=${repository.prefix}${path}`;
  const oid = repository.run(['hash-object', '-w', '--stdin', place], { input: bytes }).toString().trim();
  return {
    stored: repository.run(['cat-file', 'blob', oid]),
    checkout: repository.run(['cat-file', '--filters', place, oid]),
  };
}
