/** Finds the uncommitted work on a file that a stash holds, so that a writer can state it again after later work. */

import { once } from '../../base/collections.ts';
import { type FileHistory, liveSignatures, type Reaches, type Signature, type Step } from '../history.ts';
import { type Merges, Runs } from '../runs.ts';
import { formatVersion, parseVersion } from '../version.ts';
import { carriedRun, changesOf, latestRun, tipAt, withChanges } from './carried.ts';
import type { UncommittedWork, WorkEntry } from './work.ts';
import { isBlobOf, isCommitted, saysStashed, uncommittedEntries, versionLeftBy } from './work.ts';

export class StashedWork {
  private readonly history: FileHistory;
  private readonly work: UncommittedWork;
  private readonly reaches: Reaches;
  private readonly merges: Merges;
  private readonly entries: WorkEntry[];
  private readonly blobs: () => (string | null)[];

  constructor(history: FileHistory, work: UncommittedWork, reaches: Reaches, merges: Merges) {
    this.history = history.inFull?.() ?? history;
    this.work = work;
    this.reaches = reaches;
    this.merges = merges;
    this.entries = uncommittedEntries(this.history, work, reaches);
    this.blobs = once(() => work.inStashes());
  }

  /** The versions of this work that stashes hold. Git is asked only if there is such work. */
  versions(): (string | null)[] {
    const merged = this.mergedIntoHead();
    const left = new Set(this.entries.concat(merged ?? []).map(versionLeftBy));
    return [...left].filter((version) => this.isStashed(version));
  }

  /**
   * The latest stashed work as one step from where the stash was made, with the segment of its last event.
   * Undefined if the file, at the version `present`, has that change already.
   */
  change(present: string): Step | undefined {
    const last = this.latest(present);
    const step =
      (last && ('digest' in last ? this.signedChange(last) : this.loggedChange(last, present))) ??
      this.mergedIntoHead();
    return step && withChanges([tipAt(present)], [step], this.merges) !== present ? step : undefined;
  }

  /**
   * The stashed signature that a later one has replaced, and what a copy of it must replace for a pop to be green.
   * Undefined if the pop would conflict with `present`, the signed version, or change nothing.
   */
  replacedSignature(present: string): Signature | undefined {
    const { signatures, steps, isNormal } = this.history;
    const live = liveSignatures(signatures);
    const last = this.latest(present);
    if (!last || !('digest' in last) || !this.wasStashed(last, last.digest)) return undefined;
    const replacing = (some: readonly Signature[]): Signature => ({ ...last, replaces: some.map(({ id }) => id) });
    const bases = this.basesOf(last);
    if (bases.length > 0 && bases.every(({ digest }) => digest === present)) return replacing(live);
    // No logged write counts beside two live signatures that differ, so a normal file gets a step instead.
    if (isNormal) return undefined;
    const copy = { ...replacing(bases), id: '' };
    const { sides } = new Runs({ signatures: [...signatures, copy], steps }, this.reaches, this.merges).expected;
    const merged = this.merges.combine(sides);
    return merged && merged !== present ? replacing(bases) : undefined;
  }

  private isStashed(version: string | null): boolean {
    return this.blobs().some((blob) => isBlobOf(this.history, blob, version));
  }

  /** What the work after this entry says. A stash alone proves nothing, since anyone can make one of an old version. */
  private wasStashed(entry: WorkEntry, version: string | null): boolean | undefined {
    return saysStashed(this.entries.slice(this.entries.indexOf(entry) + 1), version);
  }

  private latest(present: string): WorkEntry | undefined {
    return this.entries.findLast((entry) => versionLeftBy(entry) !== present && this.isStashed(versionLeftBy(entry)));
  }

  /** The committed signatures that this one replaces, directly or by way of uncommitted ones. */
  private basesOf(signature: Signature): Signature[] {
    const earlier = new Set([signature]);
    for (const later of earlier) {
      if (isCommitted(this.work, later)) continue;
      for (const it of this.history.signatures) if (later.replaces.includes(it.id)) earlier.add(it);
    }
    return liveSignatures([...earlier].filter((it) => isCommitted(this.work, it)));
  }

  /** The committed version from which the work began that this signature covers. */
  private startOf({ segment }: Signature): string | null | undefined {
    const { signatures, steps } = this.history;
    const cameBefore = (it: WorkEntry): boolean =>
      isCommitted(this.work, it) && this.reaches(segment, it.segment ?? '');
    const earlier = { signatures: signatures.filter(cameBefore), steps: steps.filter(cameBefore) };
    const [start, other] = new Runs(earlier, this.reaches, this.merges).expected.sides;
    return other ? undefined : start?.version;
  }

  private signedChange(signature: Signature): Step | undefined {
    const { digest: after, segment, role } = signature;
    const before = this.startOf(signature);
    if (before === undefined || !this.wasStashed(signature, after)) return undefined;
    // Only a member's signature clears the flags of the write that made the version.
    const flags = role === 'member' ? undefined : this.history.steps.findLast((step) => step.after === after)?.flags;
    return { before, after, flags, segment };
  }

  private loggedChange(last: Step, present: string): Step | undefined {
    const { signatures, steps } = this.history;
    const upTo = steps.slice(0, steps.indexOf(last) + 1).filter((step) => !isCommitted(this.work, step));
    const [change, more] = changesOf(latestRun(upTo));
    if (!change || more || this.wasStashed(last, last.after) === false) return undefined;
    // The stash also holds signed work that the writes went on from.
    const signed = signatures.findLast((it) => it.digest === change.before && !isCommitted(this.work, it));
    return { ...change, before: (signed && change.before !== present && this.startOf(signed)) || change.before };
  }

  /** Writes that git merged into a pull and then stashed. No event need name the version that the stash holds. */
  private mergedIntoHead(): Step | undefined {
    const { work, reaches, merges } = this;
    const { signatures, steps, isNormal } = this.history;
    if (!isNormal || this.entries.length === 0 || this.blobs().length === 0) return undefined;
    const committed = signatures.filter((it) => isCommitted(work, it));
    for (const [index, last] of [...steps.entries()].reverse()) {
      const next = steps[index + 1];
      const goesOn = next?.before === last.after && !next.stashed;
      const digest = goesOn || isCommitted(work, last) ? undefined : work.inHead();
      const run = digest && carriedRun({ signatures: committed, steps: steps.slice(0, index + 1) }, work, reaches);
      if (!run) continue;
      const before = formatVersion({ ...parseVersion(last.after ?? ''), digest });
      const after = withChanges([tipAt(before)], run.changes, merges);
      if (!after || !this.isStashed(after) || this.wasStashed(last, after) === false) continue;
      const flags = [...new Set(run.changes.flatMap((step) => step.flags ?? []))];
      return { before, after, flags, segment: last.segment };
    }
    return undefined;
  }
}
