/** Gathers the history of files under every name that they have had. A rename is a deletion and a creation in one act. */
import { posix } from 'node:path';
import { parseVersion } from '../../memory/version.ts';
import type { EventLog } from '../event-log.ts';
import { fileHistories, type Revision, revisions } from '../file-history.ts';
import type { Run } from '../runs.ts';
import type { Versions } from '../version-content.ts';
import { Lineage } from './lineage.ts';

/** An act that deletes more files than this is searched only for renames that left the content as it was. */
const MOST_COMPARED = 20;

/** With `runs`, the history starts where they do. */
export function fileLineage(
  log: EventLog,
  versions: Versions,
  files: readonly string[],
  runs: readonly Run[] = log.runs,
): Lineage<Revision> {
  const place = new Map(runs.map(({ name }, index) => [name, index]));
  const placeOf = ({ run }: Revision): number => place.get(run.name) ?? 0;
  const sameAct = (revision: Revision, deletions?: true): Revision[] => {
    const { kind, data } = revision.event;
    const call = typeof data.call_id === 'string' ? data.call_id : undefined;
    // A seal can fall between two writes of one call.
    const reach = call === undefined ? 0 : 1;
    const near = runs.slice(Math.max(0, placeOf(revision) - reach), placeOf(revision) + reach + 1);
    return [...revisions(log, { kinds: [kind], call, deletions }, near)].filter(
      (it) => it.path !== revision.path && it.event.data.call_id === data.call_id,
    );
  };

  const paths = new Set(files);
  const history: Revision[] = [];
  for (let read = 0; read < paths.size; ) {
    const unread = [...paths].slice(read);
    read = paths.size;
    for (const revision of fileHistories(log, unread, runs)) {
      history.push(revision);
      if (revision.before === null) {
        const source = sourceOf(versions, revision, sameAct(revision, true));
        if (source?.before) revision.renamedFrom = { path: source.path, version: source.before };
        if (source) paths.add(source.path);
      } else if (revision.after === null) {
        const created = sameAct(revision).filter(({ before }) => before === null);
        const compare = created.length <= MOST_COMPARED;
        for (const it of created) if (sourceOf(versions, it, [revision], compare)) paths.add(it.path);
      }
    }
  }
  if (paths.size > 1) history.sort((a, b) => placeOf(a) - placeOf(b) || a.event.seq - b.event.seq);
  const { graph } = log.loaded.trail;
  return new Lineage(history, (later, earlier) => graph.reaches(later, earlier));
}

/** The deleted file that a new one was made from: one with the same content, or else with at least half of its lines. */
function sourceOf(
  versions: Versions,
  created: Revision,
  deleted: readonly Revision[],
  compare = deleted.length <= MOST_COMPARED,
): Revision | undefined {
  const { digest } = parseVersion(created.after ?? '');
  if (digest === undefined) return undefined;
  const same = deleted.filter(({ before }) => parseVersion(before ?? '').digest === digest);
  if (same.length > 0) return same.find(({ path }) => posix.basename(path) === posix.basename(created.path)) ?? same[0];
  const textOf = (path: string, version: string | null): string[] => {
    const lines = versions.lines(path, version);
    return typeof lines === 'string' ? [] : lines.filter((line) => line.trim().length > 3);
  };
  if (!compare || deleted.length === 0) return undefined;
  const later = new Set(textOf(created.path, created.after));
  return deleted.find(({ path, before }) => {
    const earlier = textOf(path, before);
    return (
      later.size > 0 && 2 * earlier.filter((line) => later.has(line)).length >= Math.max(earlier.length, later.size)
    );
  });
}
