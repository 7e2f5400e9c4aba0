/** Gathers the history of files under every name that they have had. */
import { addTo, groupBy } from '../../base/collections.ts';
import type { EventLog } from '../event-log.ts';
import { fileHistories, type Revision } from '../file-history.ts';
import type { Run } from '../runs.ts';
import type { Versions } from '../version-content.ts';
import { Lineage } from './lineage.ts';
import { Renames } from './renames.ts';

/**
 * Gives the lineage of each of these files, and of each other name that one of them has had. Names that renames
 * connect share theirs. With `runs`, the history starts where they do.
 */
export function fileLineages(
  log: EventLog,
  versions: Versions,
  files: Iterable<string>,
  runs: readonly Run[] = log.runs,
): (path: string) => Lineage<Revision> {
  const renames = new Renames(log, versions, runs);
  const paths = new Set(files);
  const history: Revision[] = [];
  const searched = new Set<readonly Revision[]>();
  const createdFrom = new Map<string | undefined, Revision[]>();
  for (let read = 0; read < paths.size; ) {
    const unread = [...paths].slice(read);
    read = paths.size;
    for (const revision of fileHistories(log, unread, runs)) {
      history.push(revision);
      if (revision.before === null) {
        const source = renames.sourceOf(revision);
        if (source?.before) revision.renamedFrom = { path: source.path, version: source.before };
        if (source) paths.add(source.path);
      } else if (revision.after === null) {
        const candidates = renames.candidatesFrom(revision);
        if (!searched.has(candidates)) for (const it of candidates) addTo(createdFrom, renames.sourceOf(it)?.id, it);
        searched.add(candidates);
        for (const { path } of createdFrom.get(revision.id) ?? []) paths.add(path);
      }
    }
  }
  if (paths.size > 1) history.sort((a, b) => renames.placeOf(a) - renames.placeOf(b) || a.event.seq - b.event.seq);

  const familyOf = families(history);
  const { graph } = log.loaded.trail;
  const lineage = (changes: readonly Revision[]): Lineage<Revision> =>
    new Lineage(changes, (later, earlier) => graph.reaches(later, earlier));
  const byFamily = groupBy(history, ({ path }) => familyOf(path));
  const lineages = new Map([...byFamily].map(([family, changes]) => [family, lineage(changes)]));
  return (path) => lineages.get(familyOf(path)) ?? lineage([]);
}

export function fileLineage(log: EventLog, versions: Versions, path: string): Lineage<Revision> {
  return fileLineages(log, versions, [path])(path);
}

/** Gives the same name for all that renames connect. */
function families(history: readonly Revision[]): (path: string) => string {
  const connected = new Map<string, string[]>();
  for (const { path, renamedFrom } of history) {
    if (!renamedFrom) continue;
    addTo(connected, path, renamedFrom.path);
    addTo(connected, renamedFrom.path, path);
  }
  const family = new Map<string, string>();
  for (const first of connected.keys()) {
    const members = new Set(family.has(first) ? [] : [first]);
    for (const member of members) {
      family.set(member, first);
      for (const other of connected.get(member) ?? []) members.add(other);
    }
  }
  return (path) => family.get(path) ?? path;
}
