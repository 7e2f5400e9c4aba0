/** A person's review of the files that are not as signed: what to show, and what follows from their choices. */

import { plainText } from '../base/bytes.ts';
import { addTo } from '../base/collections.ts';
import { MnemaError } from '../base/errors.ts';
import { isSettings } from '../base/layout.ts';
import { plural } from '../base/visible.ts';
import { type Identity, requireMember } from '../identity/credentials.ts';
import { selection } from '../memory/selection.ts';
import type { FileState } from '../memory/state.ts';
import { diffVersions, type FileDiff } from '../query/diff.ts';
import { type Revision, revisions } from '../query/file-history.ts';
import { type Inquiry, inquire, notTracked, stateOf } from '../query/inquiry.ts';
import { signedVersion } from '../query/version-names.ts';
import { describeAuthor, toSecond } from '../report/event-wording.ts';
import type { Workspace } from '../workspace/workspace.ts';
import { carryOut, inquireToSign, needsMember, type Restored } from './restore.ts';
import { plan } from './restore-file.ts';
import { checkSettings } from './signatures.ts';

export type Choice = 'sign' | 'restore' | 'skip';

export interface ReviewItem extends Pick<FileState, 'path' | 'class' | 'state' | 'reason'> {
  /** From the signed version to the one that was there. Signing approves `after`; restoring puts `before` back. */
  diff: FileDiff;
  /** Who wrote it, newest first. `known` is false where that is nobody. */
  authors: { text: string; known: boolean }[];
  /** Why a choice is not open. */
  barred: Partial<Record<Choice, string>>;
  /** It was shown before, and has changed since. */
  again?: true;
}

const MOST_AUTHORS = 3;

export class Review {
  /** Critical files first. */
  items: ReviewItem[] = [];
  /** What has been restored and signed so far. */
  readonly outcome: Restored = { restored: [], signed: [], needMember: [], moved: [], sealed: [] };
  private readonly workspace: Workspace;
  private readonly message?: string;

  private constructor(workspace: Workspace, message: string | undefined) {
    this.workspace = workspace;
    this.message = message;
  }

  static async open(
    workspace: Workspace,
    options: { paths?: readonly string[]; message?: string } = {},
  ): Promise<Review> {
    const { inquiry, identity } = await inquireToSign(workspace);
    const stray = options.paths?.find((path) => !inquiry.files.some((file) => selection([path], false)(file.path)));
    if (stray !== undefined) throw notTracked(inquiry, stray);
    const review = new Review(workspace, options.message);
    review.items = itemsOf(inquiry, identity, selection(options.paths, false));
    return review;
  }

  /**
   * Carries the choices out, and is true when all is done. Otherwise a chosen file has changed since it
   * was shown: its item is replaced, so it has no choice yet, and the choices for the others still stand.
   */
  async conclude(choices: ReadonlyMap<ReviewItem, Choice>): Promise<boolean> {
    const chosen = this.items.filter((item) => (choices.get(item) ?? 'skip') !== 'skip');
    if (chosen.length === 0) return true;
    const { inquiry, identity } = await inquireToSign(this.workspace);
    const changed = chosen.filter(({ path, diff }) => {
      const file = stateOf(inquiry, path);
      return (file ? file.version : null) !== diff.after || (file ? signedVersion(file) : null) !== diff.before;
    });
    if (changed.length > 0) {
      this.showAgain(inquiry, identity, changed);
      return false;
    }

    const wanted = (item: ReviewItem): string | null =>
      item.diff[choices.get(item) === 'sign' ? 'after' : 'before'] ?? null;
    const plans = chosen
      .filter((item) => choices.get(item) === 'restore')
      .map((item) => plan(inquiry, item.path, wanted(item)));
    const { restored, signed, moved, ...rest } = await carryOut(
      inquiry,
      plans,
      new Map(chosen.map((item) => [item.path, wanted(item)])),
      this.message,
    );
    const { outcome } = this;
    Object.assign(outcome, rest, {
      restored: outcome.restored.concat(restored),
      signed: outcome.signed.concat(signed),
    });
    if (moved.length === 0) return true;
    this.items = chosen.filter(({ path }) => moved.includes(path));
    this.showAgain(await inquire(this.workspace), identity, this.items);
    return false;
  }

  private showAgain(inquiry: Inquiry, identity: Identity, stale: readonly ReviewItem[]): void {
    const fresh = itemsOf(
      inquiry,
      identity,
      selection(
        stale.map(({ path }) => path),
        true,
      ),
    );
    this.items = this.items.flatMap((item) =>
      stale.includes(item)
        ? fresh.filter(({ path }) => path === item.path).map((it) => ({ ...it, again: true as const }))
        : item,
    );
  }
}

function itemsOf(inquiry: Inquiry, identity: Identity, selected: (path: string) => boolean): ReviewItem[] {
  const files = inquiry.files.filter(({ path, state }) => state !== 'verified' && selected(path));
  const writes = writesSinceSigned(inquiry, new Set(files.map(({ path }) => path)));
  const urgency = (file: FileState): number =>
    (file.class === 'critical' ? 0 : 2) + (file.state === 'unreviewed' ? 1 : 0);
  return files
    .sort((a, b) => urgency(a) - urgency(b))
    .map((file) => {
      const { path, state, reason } = file;
      const diff = diffVersions(inquiry.versions, path, signedVersion(file), file.version);
      const authors = authorsOf(file, writes.get(path) ?? []);
      return { path, class: file.class, state, reason, diff, authors, barred: barsOn(inquiry, identity, file, diff) };
    });
}

function writesSinceSigned({ log }: Inquiry, paths: ReadonlySet<string>): Map<string, Revision[]> {
  const writes = new Map<string, Revision[]>();
  for (const revision of paths.size > 0 ? revisions(log) : []) {
    if (revision.replaces) writes.delete(revision.path);
    else if (paths.has(revision.path)) addTo(writes, revision.path, revision);
  }
  return writes;
}

function authorsOf({ state, reason, version, live }: FileState, writes: readonly Revision[]): ReviewItem['authors'] {
  if (reason === 'merged')
    return live.map(({ signer, at }) => ({ text: `signed by ${signer} at ${toSecond(at)}`, known: true }));
  // Writes that ended back at the signed version have no part in what is there now.
  const since = writes.slice(writes.findLastIndex(({ after }) => after === (live[0]?.digest ?? null)) + 1);
  const logged = since.filter(({ unattributed }) => !unattributed).reverse();
  const authors = logged
    .slice(0, MOST_AUTHORS)
    .map(({ event }) => ({ text: `written by ${describeAuthor(event)}, ${toSecond(event.at)}`, known: true }));
  if (logged.length > MOST_AUTHORS)
    authors.push({ text: `and ${plural(logged.length - MOST_AUTHORS, 'earlier write')}`, known: true });
  if (state !== 'suspect') return authors;
  const seen = since.findLast(({ unattributed, after }) => unattributed && after === version)?.event.at;
  const how = seen ? `first seen ${toSecond(seen)}` : 'no logged write explains it';
  return [{ text: `${logged.length > 0 ? 'partly ' : ''}written by nobody known: ${how}`, known: false }, ...authors];
}

function barsOn(inquiry: Inquiry, identity: Identity, file: FileState, diff: FileDiff): ReviewItem['barred'] {
  const { path, version } = file;
  const refusalOf = (after: string | null, check: () => void): string | undefined => {
    try {
      if (needsMember(inquiry, { path, file, after })) requireMember(identity, 'sign a critical file');
      check();
      return undefined;
    } catch (error) {
      if (error instanceof MnemaError) return error.message;
      throw error;
    }
  };
  const before = diff.before ?? null;
  const shown = version !== undefined && diff.withheld?.after !== 'unavailable' && file.reason !== 'collision';
  const checkText = (): void => {
    if (isSettings(path))
      checkSettings(path, plainText(inquiry.versions.content(path, version ?? null) ?? new Uint8Array()));
  };
  return {
    sign:
      shown && !(isSettings(path) && !version)
        ? refusalOf(version, checkText)
        : 'there is no content to show, so none to sign',
    restore: refusalOf(before, () => plan(inquiry, path, before)),
  };
}
