/** The words for file states, shared by every front end. Callers escape them for their medium. */

import { formatBytes, LIMITS } from '../base/limits.ts';
import { pathArgument, plural } from '../base/visible.ts';
import type { Words } from '../findings/finding.ts';
import { type FileState, isDrift } from '../memory/state.ts';

const REASONS: Record<NonNullable<FileState['reason']>, string> = {
  modified: 'differs from its signed version, and no logged write explains that',
  new: 'is tracked and has no signature that counts',
  missing: 'is gone, and no logged write explains that',
  'rolled-back': 'was put back to an earlier version',
  merged: 'has signatures of different versions, from two branches',
  collision: 'stands twice, under names that differ only in Unicode form',
  flagged: 'has unsigned lines that hide text, run a download or hold a secret',
  'trail-broken': 'cannot be judged until the trail is mended',
  denied: 'could not be read',
  'not-a-file': 'is not a regular file',
  'too-large': `is larger than ${formatBytes(LIMITS.trackedFileBytes)}`,
  'too-deep': `lies more than ${LIMITS.pathDepth} folders deep, or holds a name that is too long for a disk`,
  'too-many-entries': `lies beyond links that lead to more than ${plural(LIMITS.entriesBeyondLinks, 'file')}`,
};

/** Undefined for a verified file. */
export function describeFile(file: Pick<FileState, 'path' | 'class' | 'state' | 'reason'>): Words | undefined {
  const path = pathArgument(file.path);
  if (file.state === 'verified' || file.state === 'combined') return undefined;
  const message = `${file.path} ${file.reason ? REASONS[file.reason] : 'was changed by logged writes that nobody has signed'}`;
  if (file.reason === 'trail-broken') return { message, remedy: 'Mend the findings first' };
  if (file.reason === 'collision') return { message, remedy: 'Rename or delete one of the two' };
  if (file.state === 'unknown')
    return { message, remedy: 'Make it readable, or exclude it in .mnema/policy and run: mnema record' };
  return {
    message,
    remedy: `${isDrift(file) ? 'Look' : 'When you like, look'}: mnema diff ${path}. Sign it: mnema record ${path}`,
  };
}
