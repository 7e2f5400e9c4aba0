/** What a review shows of each file that is not as signed, and which choices are open for it. */

import { plainText } from '../base/bytes.ts';
import { addTo } from '../base/collections.ts';
import { MnemaError } from '../base/errors.ts';
import { isSettings } from '../base/layout.ts';
import { plural } from '../base/visible.ts';
import { type Identity, requireMember } from '../identity/credentials.ts';
import { isSeriousFlag } from '../memory/flags/names.ts';
import type { FileState } from '../memory/state.ts';
import { diffVersions, type FileDiff } from '../query/diff.ts';
import type { EventLog } from '../query/event-log.ts';
import { type Revision, revisions } from '../query/file-history.ts';
import type { TrailReader } from '../query/trail-reader.ts';
import { signedVersion } from '../query/version-names.ts';
import { describeAuthor, toSecond } from '../report/event-wording.ts';
import { type PublishedSkill, publishedSkills } from '../skills/published.ts';
import { needsMember } from './restore.ts';
import { plan } from './restore-file.ts';
import { checkSettings } from './signatures.ts';

export type Choice = 'sign' | 'restore' | 'skip';

export interface ReviewItem extends Pick<FileState, 'path' | 'class' | 'state' | 'reason'> {
  /** From the signed version to the one that was there. Signing approves `after`; restoring puts `before` back. */
  diff: FileDiff;
  /** An added line hides text, runs a download or holds a secret. */
  alarming: boolean;
  /** Who wrote it, newest first. `known` is false where that is nobody. */
  authors: { text: string; known: boolean }[];
  /** The signed skill that it is part of. */
  skill?: PublishedSkill;
  /** Why a choice is not open. */
  barred: Partial<Record<Choice, string>>;
  /** It was shown before, and has changed since. */
  again?: true;
}

const MOST_AUTHORS = 3;

export async function reviewItems(
  reader: TrailReader,
  identity: Identity,
  selected: (path: string) => boolean,
  noRestoring: string | undefined,
): Promise<ReviewItem[]> {
  const { basis, versions, log } = reader;
  const files = reader.files.filter((file) => file.state !== 'verified' && selected(file.path) && !needsPolicy(file));
  const writes = writesSinceSigned(log, new Set(files.map(({ path }) => path)));
  const skills = await publishedSkills(basis.tree, basis.settings.config.publishers, files);
  const skillOf = new Map(skills.flatMap((skill) => skill.paths.map((path) => [path, skill])));
  const items = files.map((file): ReviewItem => {
    const { path, state, reason } = file;
    const diff = diffVersions(versions, path, signedVersion(file), file.version);
    const authors = authorsOf(file, writes.get(path) ?? []);
    const barred = barsOn(reader, identity, file, diff, noRestoring);
    return {
      path,
      class: file.class,
      state,
      reason,
      diff,
      alarming: diff.flags.some(({ flags }) => flags.some(isSeriousFlag)),
      authors,
      skill: skillOf.get(path),
      barred,
    };
  });
  return items.sort((a, b) => urgency(b) - urgency(a));
}

/** A signature would not help it: the policy must track it first. */
function needsPolicy({ reason, loadedThrough }: FileState): boolean {
  return reason === 'uncovered' && !loadedThrough;
}

function urgency(item: ReviewItem): number {
  return (item.alarming ? 4 : 0) + (item.class === 'critical' ? 2 : 0) + (item.state === 'suspect' ? 1 : 0);
}

function writesSinceSigned(log: EventLog, paths: ReadonlySet<string>): Map<string, Revision[]> {
  const writes = new Map<string, Revision[]>();
  for (const revision of paths.size > 0 ? revisions(log) : []) {
    if (revision.replaces) writes.delete(revision.path);
    else if (paths.has(revision.path)) addTo(writes, revision.path, revision);
  }
  return writes;
}

function authorsOf({ state, reason, version, live }: FileState, writes: readonly Revision[]): ReviewItem['authors'] {
  if (reason === 'merged' || state === 'combined')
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

function barsOn(
  reader: TrailReader,
  identity: Identity,
  file: FileState,
  diff: FileDiff,
  noRestoring: string | undefined,
): ReviewItem['barred'] {
  const { path, version } = file;
  const refusalOf = (after: string | null, check: () => void): string | undefined => {
    try {
      if (needsMember(reader, { path, file, after })) requireMember(identity, 'sign a critical file');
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
      checkSettings(path, plainText(reader.versions.content(path, version ?? null) ?? new Uint8Array()));
  };
  return {
    sign:
      shown && !(isSettings(path) && !version)
        ? refusalOf(version, checkText)
        : 'there is no content to show, so none to sign',
    restore: noRestoring ?? refusalOf(before, () => plan(reader, path, before)),
  };
}
