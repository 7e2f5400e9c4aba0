/** Follows a file's logged writes from its signed version, through every branch, to where they end. */

import { once } from '../base/collections.ts';
import type { VersionNode } from './combine.ts';
import type { FileHistory, Reaches, Signature, Step } from './history.ts';
import { liveSignatures } from './history.ts';
import { contentOf } from './version.ts';

/** Where branches always overlap, following each write from its start would lead back through the whole history. */
const MOST_ROUNDS_BACK = 100;

/** A signature, or a write that went on from a version that the trail knows. */
export interface RunTip extends VersionNode {
  /** The root of its segment; undefined while it is pending. */
  segment?: string;
  signature?: Signature;
  step?: Step;
  /** Set on a write that went on from an outdated version. It counts only merged with the present one. */
  isOutdated?: true;
  /** Of a write: how many were taken before it. */
  order?: number;
  /** The signed versions that it is, or is built on. */
  builtOn: readonly (string | null)[];
  follows: readonly RunTip[];
  /** Of a write: the ends of runs that it closed, also those that a signature had settled. */
  closed?: readonly RunTip[];
}

/** What the trail expects of a file, at one point of its history. */
export interface ExpectedVersions {
  /** The live signatures. */
  signed: readonly RunTip[];
  /** Where the runs of writes end that no signature has settled. */
  ends: readonly RunTip[];
  /** The ends that can stand alone, as when a merge kept one run and discarded the others. None may lose a signed change. */
  whole: readonly RunTip[];
  /** What a clean merge has to take in: the ends, and unless all are whole, the signatures that none descends from. */
  sides: readonly RunTip[];
}

/** What can be found out about the merges of one file's branches. */
export interface Merges {
  /** The version that these sides merge to, if they merge cleanly. */
  combine(sides: readonly RunTip[]): string | undefined;
  /** The digest of the file, or null for none, in each commit in which these segments first stood together. */
  whereMet(segments: readonly string[]): (string | null)[];
}

/** Where runs met, a merge may keep any of them. What it kept then is the only one that counts afterwards. */
export function wasDiscardedInMerge(expected: ExpectedVersions, found: string | null, merges: Merges): boolean {
  const segments = expected.sides.flatMap(({ segment }) => segment ?? []);
  if (expected.ends.length === 0 || segments.length < 2 || segments.length < expected.sides.length) return false;
  const others = merges.whereMet(segments).filter((digest) => digest !== contentOf(found));
  if (others.length === 0) return false;
  const standing = expected.sides.filter(({ isOutdated }) => !isOutdated);
  const wasKept = (version: string | null | undefined): boolean =>
    version !== undefined && others.includes(contentOf(version));
  return standing.some(({ version }) => wasKept(version)) || wasKept(merges.combine(expected.sides));
}

export class Runs {
  readonly expected: ExpectedVersions;
  /** True if a write did not go on from an expected version. */
  passedOver = false;
  private readonly history: FileHistory;
  private readonly reaches: Reaches;
  private readonly merges: Merges;
  private readonly signatureTips = new Map<string, RunTip>();
  private ends: RunTip[] = [];
  private readonly outdated: RunTip[] = [];
  /** The latest write that counts, for each version. */
  private readonly written = new Map<string | null, RunTip>();
  private taken = 0;

  constructor(history: FileHistory, reaches: Reaches, merges: Merges) {
    this.history = history;
    this.reaches = reaches;
    this.merges = merges;
    const live = liveSignatures(history.signatures);
    const open = this.unsettledBy(live);
    const seesAll = open.every((step) => live.every((signature) => this.sees(step.segment, signature.segment)));
    if (seesAll) for (const step of open) this.take(step, live);
    else this.takeConcurrent(open);
    this.expected = this.expectedAt(undefined, live);
  }

  /**
   * Some writes were made on a branch that lacked a live signature, so the walk starts at what all of them had.
   * That brings in earlier writes, of which the same can be true.
   */
  private takeConcurrent(open: readonly Step[]): void {
    const { signatures } = this.history;
    const met = new Set<string | undefined>();
    let [steps, shared] = [open, signatures];
    for (let round = 0; round < MOST_ROUNDS_BACK; round++) {
      const segments = [...new Set(steps.map(({ segment }) => segment))].filter((it) => !met.has(it));
      if (segments.length === 0) break;
      for (const segment of segments) met.add(segment);
      shared = shared.filter((signature) => segments.every((it) => this.sees(it, signature.segment)));
      steps = this.unsettledBy(liveSignatures(shared));
    }
    for (const step of steps)
      this.take(step, liveSignatures(signatures.filter(({ segment }) => this.sees(step.segment, segment))));
  }

  private take(step: Step, live: readonly Signature[]): void {
    const expected = this.expectedAt(step.segment, live);
    const { sides } = expected;
    const outdated = sides.find(({ isOutdated }) => isOutdated);
    const standing = sides.filter((side) => side !== outdated);
    if (this.extendsRun(step, expected)) this.addEnd(step, live, standing);
    else if (outdated?.version === step.before) this.addOutdated(step, outdated);
    else if (this.extendsMerge(step, expected)) this.addEnd(step, live, sides);
    else this.addOutdated(step, standing.length === 1 ? this.earlierVersion(step) : undefined);
  }

  private extendsRun({ before, after, mayRestart }: Step, expected: ExpectedVersions): boolean {
    const { signed, whole } = expected;
    if (whole.some(({ version }) => version === before) && !wasDiscardedInMerge(expected, before, this.merges))
      return true;
    const signedVersion = signed[0]?.version ?? null;
    if (signed.some(({ version }) => version !== signedVersion)) return false;
    // Going back to the signed version on the record, as `restore` does, mends a run that was broken.
    return after === signedVersion || (before === signedVersion && (!!mayRestart || whole.length === 0));
  }

  private extendsMerge({ before, joined, segment }: Step, expected: ExpectedVersions): boolean {
    const { sides } = expected;
    if (sides.length < 2) return false;
    // While a write is pending, another pull can replace the side that its writer merged an outdated run with.
    if (joined && (segment !== undefined || !sides.some(({ isOutdated }) => isOutdated))) return true;
    return this.merges.combine(sides) === before && !wasDiscardedInMerge(expected, before, this.merges);
  }

  /** A write that counts closes every run that its segment descends from, so a run that a merge discarded stays closed. */
  private addEnd(step: Step, live: readonly Signature[], sides: readonly RunTip[]): void {
    const { after: version, segment } = step;
    const follows = [...this.signaturesUnseenBy(sides, live), ...sides];
    const builtOn = live.map(({ digest }) => digest);
    const tip = { version, segment, step, order: this.taken++, builtOn, follows, closed: this.endsSeenFrom(segment) };
    this.ends = [...this.ends.filter((end) => !this.sees(segment, end.segment)), tip];
    this.written.set(version, tip);
  }

  /**
   * A write is sealed after whatever was pulled while it was pending, as with `git pull --autostash`.
   * It then seems to go on from an outdated version, `from`. Without one, it counts for nothing.
   */
  private addOutdated(step: Step, from: RunTip | undefined): void {
    this.passedOver = true;
    if (!from) return;
    const { after: version, segment } = step;
    this.outdated.push({ version, segment, step, isOutdated: true, order: this.taken++, builtOn: [], follows: [from] });
  }

  /** The write or the signature before this write that left the version which it began from. */
  private earlierVersion({ before, segment }: Step): RunTip | undefined {
    if (before === null) return undefined;
    const signature = this.signatureByVersion().get(before);
    const candidates = [this.written.get(before), signature && this.tipOf(signature)];
    return candidates.find((tip) => tip && this.sees(segment, tip.segment));
  }

  private expectedAt(segment: string | undefined, live: readonly Signature[]): ExpectedVersions {
    const signed = live.map((signature) => this.tipOf(signature));
    const ends = this.endsSeenFrom(segment).filter((end) => !this.isSettled(end.segment, live));
    const whole = ends.filter((end) => signed.every((tip) => this.isBuiltOn(end, tip)));
    // A signature may have taken back what one end still has. Then another end that is built on it cannot stand in for it.
    const sides =
      ends.length > 0 && whole.length === ends.length ? ends : [...this.signaturesUnseenBy(ends, live), ...ends];
    const outdated = this.outdated.findLast((tip) => this.sees(segment, tip.segment));
    // Beside several sides, it would open a merge again that git's history has decided.
    const isOpen =
      outdated &&
      sides.length === 1 &&
      !this.isSettled(outdated.segment, live) &&
      !ends.some((end) => Number(end.order) > Number(outdated.order) && this.sees(end.segment, outdated.segment));
    const open = isOpen ? [outdated] : [];
    return { signed, ends: [...ends, ...open], whole, sides: [...sides, ...open] };
  }

  /**
   * A run is built on the version that was signed when it was written. It is not if another branch has signed that
   * version again in order to take back what the run went on from, as `approve` does after a revert.
   */
  private isBuiltOn(end: RunTip, { version, segment }: RunTip): boolean {
    if (!end.builtOn.includes(version)) return false;
    if (this.sees(end.segment, segment)) return true;
    if (end.builtOn.some((other) => other !== version)) return false;
    const run = new Set([end]);
    for (const tip of run) {
      const wasSeen = this.sees(segment, tip.segment);
      if (wasSeen && tip.version !== version) return false;
      if (!wasSeen && !tip.signature) for (const earlier of tip.follows) run.add(earlier);
    }
    return true;
  }

  /** The signatures from which none of these descends. */
  private signaturesUnseenBy(tips: readonly RunTip[], signatures: readonly Signature[]): RunTip[] {
    const unseen = signatures.filter(({ segment }) => !tips.some((tip) => this.sees(tip.segment, segment)));
    return unseen.map((signature) => this.tipOf(signature));
  }

  /** The latest writes that a segment descends from. On a branch, a run may end earlier than it does elsewhere. */
  private endsSeenFrom(segment: string | undefined): RunTip[] {
    if (this.ends.every((end) => this.sees(segment, end.segment))) return this.ends;
    const ahead = new Set(this.ends);
    const seen: RunTip[] = [];
    for (const tip of ahead) {
      if (this.sees(segment, tip.segment)) seen.push(tip);
      else for (const earlier of tip.closed ?? []) ahead.add(earlier);
    }
    return seen.filter((tip) => !seen.some((other) => other !== tip && this.sees(other.segment, tip.segment)));
  }

  /** A signature follows those that it replaces, and the runs that it settled. */
  private tipOf(signature: Signature): RunTip {
    const { id, digest: version, segment, replaces } = signature;
    const known = this.signatureTips.get(id);
    if (known) return known;
    const follows = once(() => [
      ...replaces.flatMap((other) => this.signatureById().get(other) ?? []).map((it) => this.tipOf(it)),
      ...this.endsSeenFrom(segment),
    ]);
    const tip = {
      version,
      segment,
      signature,
      builtOn: [version],
      get follows() {
        return follows();
      },
    };
    this.signatureTips.set(id, tip);
    return tip;
  }

  private readonly signatureById = once(() => new Map(this.history.signatures.map((it) => [it.id, it])));

  private readonly signatureByVersion = once(() => new Map(this.history.signatures.map((it) => [it.digest, it])));

  private unsettledBy(signatures: readonly Signature[]): Step[] {
    return this.history.steps.filter(({ segment }) => !this.isSettled(segment, signatures));
  }

  /** A signature settles every write that was sealed before it. */
  private isSettled(segment: string | undefined, signatures: readonly Signature[]): boolean {
    return segment !== undefined && signatures.some((signature) => this.reaches(signature.segment, segment));
  }

  /** What is pending comes after every segment. */
  private sees(later: string | undefined, earlier: string | undefined): boolean {
    return later === undefined || (earlier !== undefined && this.reaches(later, earlier));
  }
}
