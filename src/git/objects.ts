import { createHash } from 'node:crypto';
import { LINE_FEED } from '../base/bytes.ts';
import type { Unreadable } from '../base/tree.ts';
import { collectBuffers } from '../disk/garbage.ts';
import type { Repository } from './repository.ts';
import { records } from './run.ts';

/** The id that git gives a blob with this content, in a repository whose ids look like `sample`. */
export function blobId(content: string | Uint8Array, sample: string): string {
  const hash = createHash(sample.length === 40 ? 'sha1' : 'sha256');
  return hash
    .update(`blob ${Buffer.byteLength(content)}\0`)
    .update(content)
    .digest('hex');
}

/** How much is asked of git at a time. */
const BATCH_BYTES = 4 * 1024 * 1024;

/** The id and size of each object, named by id or as `<commit>:<path>`; undefined for one that is not there. */
export function describeObjects(
  repository: Repository,
  names: readonly string[],
): ({ oid: string; size: number } | undefined)[] {
  if (names.length === 0) return [];
  const lines = records(
    repository.ask(['cat-file', '--batch-check', '--buffer'], { input: `${names.join('\n')}\n` }),
    '\n',
  );
  return names.map((_, index) => {
    const [, oid, size] = /^([0-9a-f]+) blob (\d+)$/.exec(lines[index] ?? '') ?? [];
    return oid ? { oid, size: Number(size) } : undefined;
  });
}

/** The content of each blob, in order. Sizes are asked first, so that one past the limit is never loaded. */
export function* readBlobs(
  repository: Repository,
  names: readonly string[],
  limit: number,
): Generator<Uint8Array | Unreadable, Unreadable> {
  const objects = describeObjects(repository, names);
  for (let start = 0, end = 0; start < objects.length; start = end) {
    if (start > 0) collectBuffers();
    let input = '';
    for (let bytes = 0; end < objects.length && bytes < BATCH_BYTES; end++) {
      const object = objects[end];
      if (!object || object.size > limit) continue;
      bytes += object.size;
      input += `${object.oid}\n`;
    }
    const output = input === '' ? Buffer.alloc(0) : repository.run(['cat-file', '--batch', '--buffer'], { input });
    let offset = 0;
    for (const object of objects.slice(start, end)) {
      if (!object || object.size > limit) yield { unreadable: object ? 'too-large' : 'denied' };
      else {
        offset = output.indexOf(LINE_FEED, offset) + 1;
        yield output.subarray(offset, offset + object.size);
        offset += object.size + 1;
      }
    }
  }
  return { unreadable: 'missing' };
}
