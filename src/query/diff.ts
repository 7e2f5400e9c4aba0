/** What changed between two versions of tracked files. */

import { compareText } from '../base/collections.ts';
import { visible } from '../base/visible.ts';
import type { FlaggedLine } from '../memory/flags/flags.ts';
import { type Hunk, hunksOf, type NoLines } from '../memory/line-diff.ts';
import { selection } from '../memory/selection.ts';
import { isSubmoduleVersion, parseVersion } from '../memory/version.ts';
import { notTracked, type TrailReader } from './trail-reader.ts';
import type { Versions } from './version-content.ts';
import { type NamedVersions, versionsNamed } from './version-names.ts';

export interface FileDiff {
  path: string;
  change: 'new' | 'changed' | 'deleted';
  /** Versions; null where the file is absent, and undefined where it could not be read. */
  before?: string | null;
  after?: string | null;
  added: number;
  removed: number;
  /** An added line holds characters that do not show. */
  hidden: boolean;
  /** The lines that have a flag which they did not have before. */
  flags: FlaggedLine[];
  /** Why a side has no lines. If only the earlier has none, the hunks are the whole of the later. */
  withheld?: { before?: NoLines; after?: NoLines };
  hunks: Hunk[];
}

export interface DiffOptions {
  /** Files or folders. The default is all that is tracked. */
  paths?: readonly string[];
  /** Names of versions, as version-names.ts has them. The defaults are `signed` and `working`. */
  from?: string;
  to?: string;
}

export function diffVersions(
  versions: Versions,
  path: string,
  before: string | null | undefined,
  after: string | null | undefined,
): FileDiff {
  const [earlier = [], later = []] = [before, after].map((version) =>
    version === undefined ? 'unavailable' : versions.lines(path, version),
  );
  const why = (lines: typeof earlier): NoLines | undefined => (typeof lines === 'string' ? lines : undefined);
  const sameContent =
    !!before &&
    !!after &&
    !isSubmoduleVersion(before) &&
    !isSubmoduleVersion(after) &&
    parseVersion(before).digest === parseVersion(after).digest;
  const hunks =
    sameContent || typeof later === 'string' ? [] : hunksOf(typeof earlier === 'string' ? [] : earlier, later);
  const lines = hunks.flatMap((hunk) => hunk.lines);
  const added = lines.filter(({ mark }) => mark === '+');
  return {
    path,
    change: after === null ? 'deleted' : before === null ? 'new' : 'changed',
    before,
    after,
    added: added.length,
    removed: lines.filter(({ mark }) => mark === '-').length,
    hidden: added.some(({ text }) => visible(text) !== text),
    flags: after && !sameContent ? versions.flags(path, after, [before ?? null]) : [],
    withheld: !sameContent && (why(earlier) || why(later)) ? { before: why(earlier), after: why(later) } : undefined,
    hunks,
  };
}

/** The files that differ, by path. */
export function diffFiles(
  reader: TrailReader,
  { paths, from = 'signed', to = 'working' }: DiffOptions = {},
): FileDiff[] {
  const file = paths?.length === 1 ? paths[0] : undefined;
  const [earlier, later] = [versionsNamed(reader, from, file), versionsNamed(reader, to, file)];
  const about = earlier.revision?.path ?? later.revision?.path;
  // Both events must be about the same file.
  if (earlier.revision && later.revision && later.revision.path !== about) versionsNamed(reader, to, about);

  const known = [...new Set([...earlier.versions.keys(), ...later.versions.keys(), ...reader.basis.ledger.paths()])];
  const stray = paths?.find((path) => !known.some(selection([path], false)));
  if (stray !== undefined) throw notTracked(reader, stray);
  const versionIn = ({ versions }: NamedVersions, path: string): string | null | undefined =>
    versions.has(path) ? versions.get(path) : null;
  return (about === undefined ? known : [about])
    .filter(selection(paths, false))
    .sort(compareText)
    .flatMap((path) => {
      const [before, after] = [versionIn(earlier, path), versionIn(later, path)];
      return before === after && before !== undefined ? [] : diffVersions(reader.versions, path, before, after);
    });
}
