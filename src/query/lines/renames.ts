/** Finds renames. A rename is a deletion and a creation in one act: one call, or one signing. */
import { posix } from 'node:path';
import { groupBy } from '../../base/collections.ts';
import { parseVersion } from '../../memory/version.ts';
import type { EventLog } from '../event-log.ts';
import { type Revision, revisions } from '../file-history.ts';
import type { Run } from '../runs.ts';
import type { Versions } from '../version-content.ts';

/** An act that deletes or creates more files than this is searched only for renames that left the content as it was. */
const MOST_COMPARED = 20;

/** The files that one act deleted, or those that it created. */
interface ActFiles {
  all: Revision[];
  byDigest: Map<string | undefined, Revision[]>;
}

/** Each act is read once, however many of its files are asked about. */
export class Renames {
  private readonly log: EventLog;
  private readonly versions: Versions;
  private readonly runs: readonly Run[];
  private readonly places: Map<string, number>;
  private readonly deletionsByRun = new Map<Run, Map<string, Revision[]>>();
  private readonly acts = new Map<string, ActFiles>();

  constructor(log: EventLog, versions: Versions, runs: readonly Run[]) {
    this.log = log;
    this.versions = versions;
    this.runs = runs;
    this.places = new Map(runs.map(({ name }, index) => [name, index]));
  }

  /** The index of a revision's run. */
  placeOf({ run }: Revision): number {
    return this.places.get(run.name) ?? 0;
  }

  /**
   * The deleted file that a new one was made from: one with the same content, or else with at least half of its lines.
   * Where content is missing, it is one that cannot be ruled out, so that no line is wrongly taken for a new one.
   */
  sourceOf(created: Revision): Revision | undefined {
    const digest = digestOf(created.after);
    if (digest === undefined) return undefined;
    const { all, byDigest } = this.filesOf(created, 'deleted');
    const isOther = ({ path }: Revision): boolean => path !== created.path;
    const name = `/${posix.basename(created.path)}`;
    const likeliest = (files: readonly Revision[]): Revision | undefined =>
      files.find(({ path }) => `/${path}`.endsWith(name)) ?? files[0];
    const same = likeliest(byDigest.get(digest)?.filter(isOther) ?? []);
    const deleted = same || all.length > MOST_COMPARED ? [] : all.filter(isOther);
    if (deleted.length === 0) return same;

    const text = this.textOf(created.path, created.after);
    if (!text) return likeliest(deleted);
    const later = new Set(text);
    if (later.size === 0) return undefined;
    const texts = new Map(deleted.map((it) => [it, this.textOf(it.path, it.before)]));
    const sharesHalf = (earlier: readonly string[] = []): boolean =>
      2 * earlier.filter((line) => later.has(line)).length >= Math.max(earlier.length, later.size);
    return deleted.find((it) => sharesHalf(texts.get(it))) ?? likeliest(deleted.filter((it) => !texts.get(it)));
  }

  /** The files that may have been made from a deleted one. `sourceOf` tells whether they were. */
  candidatesFrom(deleted: Revision): readonly Revision[] {
    const { all, byDigest } = this.filesOf(deleted, 'created');
    return all.length <= MOST_COMPARED ? all : (byDigest.get(digestOf(deleted.before)) ?? []);
  }

  private filesOf(revision: Revision, which: 'deleted' | 'created'): ActFiles {
    const [act, call, place] = [actOf(revision), callOf(revision), this.placeOf(revision)];
    const key = `${which} ${place} ${act}`;
    const known = this.acts.get(key);
    if (known) return known;
    // A seal can fall between two writes of one call.
    const reach = call === undefined ? 0 : 1;
    const near = this.runs.slice(Math.max(0, place - reach), place + reach + 1);
    const all =
      which === 'deleted'
        ? near.flatMap((run) => this.deletionsIn(run).get(act) ?? [])
        : [...revisions(this.log, { kinds: [revision.event.kind], call }, near)].filter(
            (it) => it.before === null && actOf(it) === act,
          );
    const files = { all, byDigest: groupBy(all, (it) => digestOf(which === 'deleted' ? it.before : it.after)) };
    this.acts.set(key, files);
    return files;
  }

  /** By their acts. */
  private deletionsIn(run: Run): Map<string, Revision[]> {
    const byAct = this.deletionsByRun.get(run) ?? groupBy(revisions(this.log, { deletions: true }, [run]), actOf);
    this.deletionsByRun.set(run, byAct);
    return byAct;
  }

  /** The lines that are long enough to tell files apart. Undefined if the content is not here. */
  private textOf(path: string, version: string | null): string[] | undefined {
    const lines = this.versions.lines(path, version);
    if (lines === 'unavailable') return undefined;
    return typeof lines === 'string' ? [] : lines.filter((line) => line.trim().length > 3);
  }
}

function callOf({ event: { data } }: Revision): string | undefined {
  return typeof data.call_id === 'string' ? data.call_id : undefined;
}

function actOf(revision: Revision): string {
  return `${revision.event.kind} ${callOf(revision) ?? ''}`;
}

function digestOf(version: string | null): string | undefined {
  return parseVersion(version ?? '').digest;
}
