/** A person's review of the files that are not as signed, and what follows from their choices. */

import type { Identity } from '../identity/credentials.ts';
import { selection } from '../memory/selection.ts';
import { notTracked, stateOf, type TrailReader } from '../query/trail-reader.ts';
import { signedVersion } from '../query/version-names.ts';
import type { Workspace } from '../workspace/workspace.ts';
import { carryOut, openReaderToSign, type Restored } from './restore.ts';
import { type Plan, plan } from './restore-file.ts';
import { type Choice, type ReviewItem, reviewItems } from './review-items.ts';

/** Where the files of a review are: in the working folder, or in a commit. */
export interface ReviewSubject {
  /** The files as they are now. */
  openReader(): Promise<{ reader: TrailReader; identity: Identity }>;
  carryOut(reader: TrailReader, plans: readonly Plan[], exactly: ReadonlyMap<string, string | null>): Promise<Restored>;
  /** Why no file can be restored, if none can. */
  noRestoring?: string;
}

export class Review {
  /** Flagged files first, then critical ones. */
  items: ReviewItem[] = [];
  /** What has been restored and signed so far. */
  readonly outcome: Restored = { restored: [], signed: [], needMember: [], moved: [], sealed: [] };
  /** False until the person has confirmed their choices. */
  concluded = false;
  /** Whether this machine signs as a member, and not as an agent. */
  readonly byMember: boolean;
  private readonly subject: ReviewSubject;

  private constructor(subject: ReviewSubject, { certificate }: Identity) {
    this.byMember = certificate.role === 'member';
    this.subject = subject;
  }

  /** A review of the working folder. */
  static open(workspace: Workspace, options: { paths?: readonly string[]; message?: string } = {}): Promise<Review> {
    const subject: ReviewSubject = {
      openReader: () => openReaderToSign(workspace),
      carryOut: (reader, plans, exactly) => carryOut(reader, plans, exactly, options.message),
    };
    return Review.of(subject, options.paths);
  }

  static async of(subject: ReviewSubject, paths?: readonly string[]): Promise<Review> {
    const { reader, identity } = await subject.openReader();
    const stray = paths?.find((path) => !reader.files.some((file) => selection([path], false)(file.path)));
    if (stray !== undefined) throw notTracked(reader, stray);
    const review = new Review(subject, identity);
    review.items = await reviewItems(reader, identity, selection(paths, false), subject.noRestoring);
    return review;
  }

  /** Signs these items as they were shown. It is false, and signs nothing, if one has changed since. */
  sign(items: readonly ReviewItem[]): Promise<boolean> {
    return this.conclude(new Map(items.map((item) => [item, 'sign'])));
  }

  /**
   * Carries the choices out, and is true when all is done. Otherwise a chosen file has changed since it
   * was shown: its item is replaced, so it has no choice yet, and the choices for the others still stand.
   */
  async conclude(choices: ReadonlyMap<ReviewItem, Choice>): Promise<boolean> {
    const chosen = this.items.filter((item) => (choices.get(item) ?? 'skip') !== 'skip');
    this.concluded = chosen.length === 0;
    if (this.concluded) return true;
    const { reader, identity } = await this.subject.openReader();
    const changed = chosen.filter(({ path, diff }) => {
      const file = stateOf(reader, path);
      return (file ? file.version : null) !== diff.after || (file ? signedVersion(file) : null) !== diff.before;
    });
    if (changed.length > 0) {
      await this.showAgain(reader, identity, changed);
      return false;
    }

    const wanted = (item: ReviewItem): string | null =>
      item.diff[choices.get(item) === 'sign' ? 'after' : 'before'] ?? null;
    const plans = chosen
      .filter((item) => choices.get(item) === 'restore')
      .map((item) => plan(reader, item.path, wanted(item)));
    const { restored, signed, moved, ...rest } = await this.subject.carryOut(
      reader,
      plans,
      new Map(chosen.map((item) => [item.path, wanted(item)])),
    );
    const { outcome } = this;
    Object.assign(outcome, rest, {
      restored: outcome.restored.concat(restored),
      signed: outcome.signed.concat(signed),
    });
    this.concluded = moved.length === 0;
    if (this.concluded) return true;
    this.items = chosen.filter(({ path }) => moved.includes(path));
    await this.showAgain((await this.subject.openReader()).reader, identity, this.items);
    return false;
  }

  private async showAgain(reader: TrailReader, identity: Identity, stale: readonly ReviewItem[]): Promise<void> {
    const fresh = await reviewItems(
      reader,
      identity,
      selection(
        stale.map(({ path }) => path),
        true,
      ),
      this.subject.noRestoring,
    );
    this.items = this.items.flatMap((item) =>
      stale.includes(item)
        ? fresh.filter(({ path }) => path === item.path).map((it) => ({ ...it, again: true as const }))
        : item,
    );
  }
}
