/** The words for findings and file states, shared by every front end. Callers escape them for their medium. */
import { formatBytes, LIMITS } from '../base/limits.ts';
import { pathArgument, plural } from '../base/visible.ts';
import type { LineFault } from '../chain/lines.ts';
import { type FileState, isDrift } from '../memory/state.ts';
import { type Cause, type Finding, findingId } from '../verify/findings.ts';
import { describeAnchorFinding } from './anchor-wording.ts';

export interface Words {
  message: string;
  remedy: string;
}

const FIX = 'Put it back: mnema doctor --fix';

const LINE_FAULTS: Record<LineFault['fault'], string> = {
  'not-an-event': 'is not a well-formed event',
  version: 'has another format version than its attestation',
  link: 'does not follow from the line before it',
  mac: 'has a wrong MAC',
  checkpoint: 'breaks the rule that a segment ends in its one checkpoint',
  data: 'has data that its kind does not allow, such as a path outside the folder',
};

const SEGMENT_FAULTS = {
  root: 'its bytes are not the ones that were attested',
  name: 'its name or its project is not the one that was attested',
  position: 'its number does not follow from its parents',
  'hmac-key': 'it names an HMAC key that is not one of this project',
};

const KEY_FAULTS = {
  invalid: 'is not what the project key signed',
  missing: 'is missing, though its certificate is here',
  uncertified: 'has no valid certificate from the project key',
};

const NO_WITNESS = {
  shallow: ['this is a shallow clone', 'Fetch the rest: git fetch --unshallow'],
  'no-git': ['this folder is in no git repository', 'Verify a clone of the repository instead'],
  'no-objects': ['git lacks objects that the history refers to', 'Fetch them: git fetch --refetch'],
  'not-asked': ['it does not apply to this kind of check', 'Leave it out of --require'],
} as const;

const PINNED_BY = {
  name: 'the one that you named is',
  folder: 'this folder is pinned to',
  remote: 'this git remote is pinned to',
};

export function describeFinding(finding: Finding): Words {
  const { where } = finding;
  const accept = `mnema audit accept ${findingId(finding)} --reason "…"`;
  const fixOrAccept = finding.subjects.length > 0 ? `${FIX}. If it cannot be restored: ${accept}` : FIX;
  switch (finding.code) {
    case 'altered': {
      const { fault } = finding;
      const how = typeof fault === 'string' ? SEGMENT_FAULTS[fault] : `line ${fault.line} ${LINE_FAULTS[fault.fault]}`;
      return { message: `${where} was altered or forged: ${how}`, remedy: fixOrAccept };
    }
    case 'bad-mac':
      return {
        message: `${where} was altered or forged: line ${finding.line} ${LINE_FAULTS.mac}`,
        remedy: fixOrAccept,
      };
    case 'bad-attestation':
      return { message: `${where} is not a valid attestation of a segment of this trail`, remedy: fixOrAccept };
    case 'bad-key':
      return {
        message: `${where} ${KEY_FAULTS[finding.fault]}`,
        remedy: `${FIX}. If it was never part of the trail, delete it, or: ${accept}`,
      };
    case 'bad-project':
      return {
        message: `${where} is ${finding.fault === 'missing' ? 'missing' : 'not a project key'}, so nothing can be verified`,
        remedy: `${FIX}. To give up this trail and start a new one: mnema init --force`,
      };
    case 'unsafe-file': {
      const what =
        finding.fault === 'too-large'
          ? `larger than a trail file of its kind can be (a segment: ${formatBytes(LIMITS.segmentBytes)})`
          : 'a link or another special file';
      return { message: `${where} is ${what}, and was not read`, remedy: 'Delete it, then run: mnema doctor --fix' };
    }
    case 'untrusted-key':
      return {
        message: `${andMore(where, finding.segments)} signed by key ${short(finding.key)}, which has no certificate from this project`,
        remedy: `If its certificate was lost: mnema doctor --fix. If it is a forgery, delete it, or: ${accept}`,
      };
    case 'revoked-key':
      return {
        message: `${andMore(where, finding.segments)} signed by key ${short(finding.key)} (${finding.actor}), which was revoked or did not survive a rotation`,
        remedy: `Look at what it claims (mnema log), then set it aside: ${accept}`,
      };
    case 'removed':
      return {
        message: `${removedWhat(finding)}${because(finding.cause)} (witness: ${finding.witness})`,
        remedy: `${FIX}, then mnema record if a file went back too. If it was dropped on purpose: ${accept}`,
      };
    case 'project-mismatch':
      return {
        message: `this trail is of project ${finding.actual}, but ${PINNED_BY[finding.by]} ${finding.expected}`,
        remedy:
          'Get the original .mnema back from git. Only if a member confirms that the team started again: mnema project trust <the id that they give you>',
      };
    case 'project-replaced':
      return {
        message: `git's history holds a trail of another project, ${finding.former}: this one, ${finding.actual}, replaced it`,
        remedy: 'Ask a member for the right id, then: mnema project trust <id>',
      };
    case 'rival-rotations':
      return {
        message: `rival rotations each claim to follow the same project key: ${finding.rotations.join(', ')}`,
        remedy: 'Ask the member who rotated the secret which is theirs, then: mnema project trust <rotation id>',
      };
    case 'journal-damaged':
      return {
        message: `the journal ${where} is damaged at line ${finding.line}`,
        remedy: 'Save its sound events: mnema doctor --fix',
      };
    case 'unnamed-project':
      return {
        message: 'no project id was given to trust, and anyone can make a bundle that agrees with itself',
        remedy: 'Get the id from a member, by another way than the bundle came, and give it as --trust or on the page',
      };
    case 'unattested':
      return {
        message: `${where} has no attestation, so nothing in it counts`,
        remedy: `${FIX}. On the machine that sealed it: mnema audit reattest. Otherwise: ${accept}`,
      };
    case 'unreadable':
      return { message: `${where} could not be read`, remedy: 'Check its owner and its permissions' };
    case 'newer-format':
      return {
        message: `${where} is of format ${finding.format}, which is newer than this release`,
        remedy: 'Upgrade mnema',
      };
    case 'bad-settings':
      return {
        message: `the signed settings cannot be used: ${finding.problem}`,
        remedy: `Correct ${where}, then run: mnema record`,
      };
    case 'witness-unavailable': {
      const [why, remedy] = NO_WITNESS[finding.why];
      return { message: `the ${finding.witness} witness could not be asked: ${why}`, remedy };
    }
    default:
      return describeAnchorFinding(finding, accept);
  }
}

const REASONS: Record<NonNullable<FileState['reason']>, string> = {
  modified: 'differs from its signed version, and no logged write explains that',
  new: 'is tracked and has no signature that counts',
  missing: 'is gone, and no logged write explains that',
  'rolled-back': 'was put back to an earlier version',
  merged: 'has signatures of different versions, from two branches',
  collision: 'stands twice, under names that differ only in Unicode form',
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
  if (file.state === 'verified') return undefined;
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

function short(fingerprint: string): string {
  return fingerprint.slice(0, 16);
}

function andMore(where: string, count: number): string {
  return count === 1 ? `${where} is` : `${where} and ${plural(count - 1, 'more segment')} are`;
}

function removedWhat({ what, where, count }: Extract<Finding, { code: 'removed' }>): string {
  if (what === 'founding') return `the first segment, which signs the policy, is missing from ${where}`;
  return `${andMore(`${what} ${where}`, count)} missing`;
}

function because(cause: Cause | undefined): string {
  if (cause === undefined) return '';
  if (cause === 'working-folder') return ': it is committed, but was deleted here';
  if (cause === 'branch-moved') return ': the branch was reset or rewritten to a commit without it';
  if (cause === 'never-committed') return ': this machine saw it in this folder, and it was deleted';
  return `: commit ${cause.commit.slice(0, 7)} (${cause.subject}) removed it`;
}
