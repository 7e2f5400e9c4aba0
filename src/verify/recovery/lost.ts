/** Finds the segments that a revert took away, or that were thrown away here, with the bytes that they go on counting by. */

import { type Certificate, certificateFiles, openCertificate } from '../../auth/certificate.ts';
import type { Keyring } from '../../auth/keyring.ts';
import { keyringWith } from '../../auth/keyring.ts';
import { exactText, utf8 } from '../../base/bytes.ts';
import { groupBy } from '../../base/collections.ts';
import { attestationPath, PROJECT_KEY, segmentOfPath, segmentPath } from '../../base/layout.ts';
import { LIMITS } from '../../base/limits.ts';
import { isUnreadable } from '../../base/tree.ts';
import type { Commits, Evidence, PastFile, ProjectMemory, TrailHistory } from '../evidence.ts';
import { inspect } from '../inspect.ts';
import type { JudgedSegments, Recovered, RecoveredSegment } from '../judge-segments.ts';
import { NOTHING_RECOVERED } from '../judge-segments.ts';
import type { TrailListing } from '../listing.ts';
import { checkSegment } from '../segment.ts';
import { type LostSegment, lostSegments, pastCertificates } from '../witnesses/history.ts';
import { thrownAway } from '../witnesses/pins.ts';

/** What `git revert`, and the revert buttons of GitHub, GitLab, Bitbucket, Azure and Gitea, write. */
const REVERT =
  /^(Merged PR \d+: )?(Revert|Reapply) ["'`]|^revert[:(]|^[ \t]*This reverts (commit|merge request|pull request) |^Reverts \S*[#!]\d/im;

type Files = [path: string, bytes: Uint8Array][];

/** Each commit that dropped a segment costs processes. With more than this, none is taken for a revert. */
const MOST_DROPS = 200;

export function recoverLost(own: JudgedSegments, listing: TrailListing, evidence: Evidence): Recovered {
  const { history, commits, trail } = own;
  if (!history || !commits) return NOTHING_RECOVERED;
  const memory = evidence.machine?.memoryOf(trail.keyring.project.id);
  const lost = lostSegments(history, trail);
  const losses = lost.flatMap(({ root, name, ...drop }): RecoveredSegment[] => {
    const revert = revertOf(drop, commits);
    return revert ? [{ root, name, cause: 'reverted', ...revert }] : [];
  });
  // Where an ancestor commit holds a segment, only a revert excuses its absence.
  const inAncestors = new Set(lost.map(({ root }) => root));
  for (const { root, name = '' } of own.folder && memory ? thrownAway(trail, own.folder, memory) : [])
    if (!inAncestors.has(root)) losses.push({ name, root, cause: 'thrown-away' });
  const isAbsent = ([path]: Files[number]): boolean => !listing.keyFiles.has(path) || path === PROJECT_KEY;
  const files = revertedKeyFiles(own, history, commits).filter(isAbsent);
  if (losses.length === 0)
    return files.length > 0 ? { ...NOTHING_RECOVERED, files: new Map(files) } : NOTHING_RECOVERED;

  const stored = storedVersions(losses, trail.archives, history, commits, memory);
  const keyring = keyringWith(trail.keyring, [
    ...pastCertificates(history),
    ...(own.folder?.local.certificates() ?? []),
    ...[...stored].flatMap(([path, versions]) =>
      path.endsWith('.cert') ? versions.flatMap(([, bytes]) => openCertificate(exactText(bytes) ?? '') ?? []) : [],
    ),
  ]);
  const segments = losses.filter((loss) => {
    const found = soundVersion(loss, stored, keyring, own);
    files.push(...(found ?? []));
    return found !== undefined;
  });
  const lacksProject = isUnreadable(listing.keyFiles.get(PROJECT_KEY) ?? {});
  if (lacksProject && segments.some(({ cause }) => cause === 'reverted'))
    files.push([PROJECT_KEY, utf8(keyring.project.text)]);
  return { ...NOTHING_RECOVERED, files: new Map(files.filter(isAbsent)), segments };
}

/** A revert can take a key's files away and leave its segments, as when the two came in different commits. */
function revertedKeyFiles({ trail }: JudgedSegments, history: TrailHistory, commits: Commits): Files {
  if (trail.attested.length === trail.segments.length) return [];
  const keys = trail.segments.flatMap(({ status, inspection: { attestation } }) =>
    status === 'broken' && 'root' in attestation ? attestation.key : [],
  );
  const unknown = new Set(keys.filter((key) => trail.keyring.certificatesOf(key).length === 0));
  if (unknown.size === 0) return [];
  const past = history.texts(({ path }) => path.endsWith('.cert'), LIMITS.certificateBytes);
  return [...groupBy(past, ([, text]) => text)].flatMap(([text, copies]) => {
    const certificate = openCertificate(text);
    if (!certificate || !unknown.has(certificate.key.fingerprint)) return [];
    const droppedBy = copies.flatMap(([{ commit }]) => commit ?? []);
    if (!revertOf({ droppedBy, isInTip: droppedBy.length < copies.length }, commits)) return [];
    const keyring = keyringWith(trail.keyring, [certificate]);
    return keyring.certificatesOf(certificate.key.fingerprint).flatMap((it) => keyFilesOf(it, keyring));
  });
}

function keyFilesOf(certificate: Certificate, { project }: Keyring): Files {
  return certificateFiles(certificate, project).map(([path, text]) => [path, utf8(text)]);
}

/**
 * The revert that took a trail file away, with its commit once it has one. A merge that brings a revert in lacks the
 * file too, and an earlier loss may have been mended. Any other commit that dropped it makes it a removal.
 */
function revertOf(
  { droppedBy, isInTip }: Pick<LostSegment, 'droppedBy' | 'isInTip'>,
  commits: Commits,
): { commit?: string } | undefined {
  if (isInTip) {
    const prepared = commits.prepared();
    return prepared && (prepared.isMerge || REVERT.test(prepared.message)) ? {} : undefined;
  }
  if (droppedBy.length > MOST_DROPS) return undefined;
  const reverts = droppedBy.filter((commit) => REVERT.test(commits.describe(commit).message));
  const isExplained = (commit: string): boolean =>
    reverts.includes(commit) ||
    reverts.some(
      (it) => commits.isAncestor(commit, it) || (commits.describe(commit).isMerge && commits.isAncestor(it, commit)),
    );
  return droppedBy.every(isExplained) ? { commit: reverts[0] } : undefined;
}

/** The bytes that may be those of each trail file. Git's reflogs are searched only for what the home has no copy of. */
function storedVersions(
  losses: readonly RecoveredSegment[],
  heldArchives: readonly string[],
  history: TrailHistory,
  commits: Commits,
  memory: ProjectMemory | undefined,
): Map<string, Files> {
  const files: Files = [];
  const [inHistory, inReflogs] = [new Set<string | undefined>(), new Set<string | undefined>()];
  for (const { name, cause } of losses) {
    const copy = memory?.ownCopy(name);
    if (copy) files.push([segmentPath(name), copy.segment], [attestationPath(name), copy.attestation]);
    else (cause === 'reverted' ? inHistory : inReflogs).add(name);
  }
  const isReverted = ({ path }: PastFile): boolean => inHistory.has(segmentOfPath(path));
  const past = [...history.texts(isReverted, LIMITS.segmentBytes), ...history.archivedTexts(heldArchives, isReverted)];
  for (const [{ path }, text] of past) files.push([path, utf8(text)]);
  if (inReflogs.size > 0)
    files.push(...commits.everHeld((path) => inReflogs.has(segmentOfPath(path)) || path.endsWith('.cert')));
  return groupBy(files, ([path]) => path);
}

/** The files of a sound segment, with those of its key. A revocation or a rotation is never let go, whatever the act. */
function soundVersion(
  { name, root }: RecoveredSegment,
  stored: ReadonlyMap<string, Files>,
  keyring: Keyring,
  { keys, trail }: JudgedSegments,
): Files | undefined {
  for (const attestation of stored.get(attestationPath(name)) ?? []) {
    for (const segment of stored.get(segmentPath(name)) ?? []) {
      const { sound } = checkSegment(
        name,
        inspect({ segment: segment[1], attestation: attestation[1] }, keys),
        keyring,
      );
      if (sound?.root !== root || trail.revocations.cuts(sound.key, root)) continue;
      if (sound.contents.revokes || sound.contents.rotates) return undefined;
      return [...keyFilesOf(sound.certificate, keyring), segment, attestation];
    }
  }
  return undefined;
}
