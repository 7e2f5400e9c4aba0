/** Finds the writes that put a file's flagged lines there, so that they alone can be undone. */
import { MnemaError } from '../base/errors.ts';
import { isSeriousFlag } from '../memory/flags/names.ts';
import { fileHistory, type Revision } from './file-history.ts';
import { stateOf, type TrailReader } from './trail-reader.ts';

function hasSerious(flags: unknown): boolean {
  return Array.isArray(flags) && flags.some(isSeriousFlag);
}

/** The ids of the writes that added a flagged line since the file last had none unsigned. */
export function flaggedWrites(reader: TrailReader, path: string): string[] {
  const isWrite = ({ event }: Revision): boolean => event.kind === 'write';
  const dataOf = ({ event }: Revision): Record<string, unknown> => reader.log.writeData(event);
  const history = hasSerious(stateOf(reader, path)?.flags) ? fileHistory(reader.log, path) : [];
  // A signature after the last write is an agent's, since a member's would have cleared the flags.
  const untilLast = history.slice(0, history.findLastIndex(isWrite) + 1);
  const run = untilLast.slice(untilLast.findLastIndex((it) => !isWrite(it) || !hasSerious(dataOf(it).flags)) + 1);
  const ids = run.filter((it) => hasSerious(dataOf(it).added_flags)).map(({ id }) => id);
  if (ids.length > 0) return ids;
  throw new MnemaError(
    'usage',
    `no logged write put a flagged line into ${path} that is still unsigned`,
    'See what is unsigned: mnema diff',
  );
}
