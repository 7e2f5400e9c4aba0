/** The words for findings about a trail's bytes, and about what is gone from it. */

import { formatBytes, LIMITS } from '../base/limits.ts';
import { plural } from '../base/visible.ts';
import type { LineFault } from '../chain/lines.ts';
import type { Cause, Finding, FindingOf, Words } from './finding.ts';
import { acceptCommand } from './finding.ts';

export const FIX = 'Put it back: mnema doctor --fix';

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
  copies: 'an archive holds another version of it',
  'hmac-key': 'it names an HMAC key that is not one of this project',
};

const ARCHIVE_FAULTS = {
  digest: 'was altered or damaged: its bytes are not the ones that its name promises',
  form: 'is not an archive as mnema writes them',
  'too-large': 'unpacks to more than an archive may',
};

const NO_WITNESS = {
  shallow: ['this is a shallow clone', 'Fetch the rest: git fetch --unshallow'],
  'no-git': ['this folder is in no git repository', 'Verify a clone of the repository instead'],
  'no-objects': ['git lacks objects that the history refers to', 'Fetch them: git fetch --refetch'],
  'not-asked': ['it does not apply to this kind of check', 'Leave it out of --require'],
} as const;

function fixOrAccept(finding: Finding): string {
  return finding.subjects.length > 0 ? `${FIX}. If it cannot be restored: ${acceptCommand(finding)}` : FIX;
}

export function altered(finding: FindingOf<'altered'>): Words {
  const { fault, where } = finding;
  const how = typeof fault === 'string' ? SEGMENT_FAULTS[fault] : `line ${fault.line} ${LINE_FAULTS[fault.fault]}`;
  return { message: `${where} was altered or forged: ${how}`, remedy: fixOrAccept(finding) };
}

export function badMac(finding: FindingOf<'bad-mac'>): Words {
  return {
    message: `${finding.where} was altered or forged: line ${finding.line} ${LINE_FAULTS.mac}`,
    remedy: fixOrAccept(finding),
  };
}

export function badAttestation(finding: FindingOf<'bad-attestation'>): Words {
  return {
    message: `${finding.where} is not a valid attestation of a segment of this trail`,
    remedy: fixOrAccept(finding),
  };
}

export function badArchive(finding: FindingOf<'bad-archive'>): Words {
  return { message: `${finding.where} ${ARCHIVE_FAULTS[finding.fault]}`, remedy: fixOrAccept(finding) };
}

export function unsafeFile({ fault, where }: FindingOf<'unsafe-file'>): Words {
  const what =
    fault === 'too-large'
      ? `larger than a trail file of its kind can be (a segment: ${formatBytes(LIMITS.segmentBytes)})`
      : 'a link or another special file';
  return { message: `${where} is ${what}, and was not read`, remedy: 'Delete it, then run: mnema doctor --fix' };
}

export function removed(finding: FindingOf<'removed'>): Words {
  return {
    message: `${removedWhat(finding)}${because(finding.cause)} (witness: ${finding.witness})`,
    remedy: `${FIX}, then mnema record if a file went back too. If it was dropped on purpose: ${acceptCommand(finding)}`,
  };
}

export function cherryPicked({ count }: FindingOf<'cherry-picked'>): Words {
  return {
    message: `a cherry-pick brought ${plural(count, 'record')} of changes without the earlier ones, which only another branch has`,
    remedy: 'A member makes this branch stand alone: mnema approve',
  };
}

export function journalDamaged({ where, line }: FindingOf<'journal-damaged'>): Words {
  return {
    message: `the journal ${where} is damaged at line ${line}`,
    remedy: 'Save its sound events: mnema doctor --fix',
  };
}

export function unattested(finding: FindingOf<'unattested'>): Words {
  return {
    message: `${finding.where} has no attestation, so nothing in it counts`,
    remedy: `${FIX}. On the machine that sealed it: mnema audit reattest. Otherwise: ${acceptCommand(finding)}`,
  };
}

export function unreadable({ where }: FindingOf<'unreadable'>): Words {
  return { message: `${where} could not be read`, remedy: 'Check its owner and its permissions' };
}

export function newerFormat({ where, format }: FindingOf<'newer-format'>): Words {
  return { message: `${where} is of format ${format}, which is newer than this release`, remedy: 'Upgrade mnema' };
}

export function badSettings({ where, problem }: FindingOf<'bad-settings'>): Words {
  return {
    message: `the signed settings cannot be used: ${problem}`,
    remedy: `Correct ${where}, then run: mnema record`,
  };
}

export function witnessUnavailable(finding: FindingOf<'witness-unavailable'>): Words {
  const [why, remedy] = NO_WITNESS[finding.why];
  return { message: `the ${finding.witness} witness could not be asked: ${why}`, remedy };
}

export function andMore(where: string, count: number): string {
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
