/** The words for file states, shared by every front end. Callers escape them for their medium. */

import { POLICY } from '../base/layout.ts';
import { formatBytes, LIMITS } from '../base/limits.ts';
import { pathArgument, plural } from '../base/visible.ts';
import type { Words } from '../findings/finding.ts';
import type { FileState } from '../memory/state.ts';

export const REASONS: Record<NonNullable<FileState['reason']>, string> = {
  modified: 'was changed, and nobody has signed the change',
  new: 'is new, and nobody has signed it',
  missing: 'is gone, and nobody has signed that',
  'rolled-back': 'was put back to an earlier version',
  merged: 'was signed at different versions, on two branches',
  collision: 'stands twice, under names that differ only in Unicode form',
  flagged: 'has unsigned lines that hide text, run a download or hold a secret',
  uncovered: 'is loaded by an agent, and the policy does not track it',
  attributes: 'is checked out differently than when it was signed, because a .gitattributes file changed',
  'trail-broken': 'cannot be judged until the trail is mended',
  denied: 'could not be read',
  'not-a-file': 'is not a regular file',
  'not-utf8': 'has a name that is not UTF-8, so it can be neither read nor signed',
  'too-large': `is larger than ${formatBytes(LIMITS.trackedFileBytes)}`,
  'too-deep': `lies more than ${LIMITS.pathDepth} folders deep, or holds a name that is too long for a disk`,
  'too-many-entries': `lies beyond links that lead to more than ${plural(LIMITS.entriesBeyondLinks, 'file')}`,
};

/** For drift that a merge or a revert leaves. It also puts back the trail files that git took away, and commits. */
const APPROVE = 'mnema approve';

type DescribedFile = Pick<
  FileState,
  'path' | 'class' | 'state' | 'reason' | 'aliases' | 'loadedThrough' | 'submodule' | 'setAside'
> & {
  /** Unset if no version of it is signed. */
  signedBy?: string;
  lastLogged?: string | null;
};

/**
 * Undefined for a file that needs nothing. The remedy has a line for each step, and its commands work
 * from the folder `from`, which is relative to the trail's. `canLog` is false on a machine with no secret.
 */
export function describeFile(file: DescribedFile, from = '', canLog = true): Words | undefined {
  if (file.state === 'verified' || file.state === 'combined') return undefined;
  const notes = [
    ...(file.submodule === file.path ? ['a submodule'] : []),
    ...(file.aliases ? [`also ${file.aliases.join(', ')}`] : []),
    ...(file.loadedThrough?.length ? [`loaded through ${file.loadedThrough[0]}`] : []),
  ];
  const name = notes.length > 0 ? `${file.path} (${notes.join('; ')})` : file.path;
  if (file.state === 'suspect' && file.setAside === 'stashed') {
    return {
      message: `${name} has a signed change in a stash, and this commit has to take that signature`,
      remedy: `Bring the change back: git stash pop\nOr sign the file as it is: mnema record ${pathArgument(relativeTo(from, file.path))}`,
    };
  }
  const what = file.reason ? REASONS[file.reason] : 'was changed by logged writes that nobody has signed';
  return {
    message: `${name} ${what}`,
    remedy: remedyFor(file, (path) => pathArgument(relativeTo(from, path)), canLog),
  };
}

function remedyFor(file: DescribedFile, argument: (path: string) => string, canLog: boolean): string {
  const { state, reason, submodule } = file;
  const path = argument(file.path);
  if (reason === 'trail-broken') return 'See what is wrong with the trail: mnema doctor';
  if (reason === 'collision') return 'Rename or delete one of the two';
  if (reason === 'not-utf8') return 'Rename it, then run: mnema record';
  if (reason === 'too-many-entries') return `Remove those links\nOr exclude them in ${POLICY}, then run: mnema record`;
  if (state === 'unknown') {
    const mend = reason === 'denied' ? 'Make it readable' : 'Take it out of the folder';
    return `${mend}\nOr exclude it in ${POLICY}, then run: mnema record`;
  }
  if (reason === 'uncovered') return 'See why:  mnema coverage\nTrack it: mnema policy-init --update && mnema record';
  const keep = `mnema record ${path}`;
  if (reason === 'attributes')
    return steps(`git check-attr --all -- ${path}`, 'take that line out of .gitattributes', keep);
  if (submodule === file.path)
    return steps(`git log -p -1 --submodule -- ${path}`, `git submodule update --init -- ${path}`, keep);
  if (submodule !== undefined && reason === 'missing')
    return `Get it back: git -C ${argument(submodule)} checkout HEAD -- ${pathArgument(file.path.slice(submodule.length + 1))}`;
  if (reason === 'flagged') return steps(`mnema blame ${path}`, `mnema undo --flagged ${path}`, keep);
  if (reason === 'merged' && submodule === undefined)
    return steps(`mnema diff ${path}`, 'edit it to the version that you want, then keep that', APPROVE);
  const [see, keepAny] = [`mnema diff ${path}`, reason === 'rolled-back' ? APPROVE : keep];
  if (submodule !== undefined) return steps(see, `git -C ${argument(submodule)} stash --include-untracked`, keepAny);
  if (state !== 'unreviewed') {
    const to = reason === 'new' ? ' --to none' : !canLog && file.lastLogged !== undefined ? ' --to logged' : '';
    return steps(see, `mnema restore ${path}${to}`, keepAny);
  }
  // Logged writes are undone only by a write that is logged too.
  const restore = `${canLog ? '' : 'ask a member to run: '}mnema restore ${path}`;
  // A file with no signed version to go back to may be all that an agent has learned.
  return file.signedBy
    ? steps(see, restore, keep)
    : `See it:   ${see}\nDrop it:  ${restore} --to none\nKeep it:  ${keep}`;
}

function steps(see: string, undo: string, keep: string): string {
  return `See it:   ${see}\nUndo it:  ${undo}\nKeep it:  ${keep}`;
}

function relativeTo(folder: string, path: string): string {
  const [from, to] = [folder.split('/').filter(Boolean), path.split('/')];
  const shared = from.findIndex((name, index) => name !== to[index]);
  const kept = shared === -1 ? from.length : shared;
  return [...from.slice(kept).map(() => '..'), ...to.slice(kept)].join('/') || '.';
}
