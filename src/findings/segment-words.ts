/** The words for findings about a trail's bytes, and about what is gone from it. */

import { POLICY } from '../base/layout.ts';
import { plural } from '../base/visible.ts';
import type { LineFault } from '../chain/lines.ts';
import type { Finding, FindingOf, Witness, Words } from './finding.ts';
import { acceptCommand } from './finding.ts';

export const FIX = 'Put it back: mnema doctor --fix';

const LINE_FAULTS: Record<LineFault['fault'], string> = {
  'not-an-event': 'is not a well-formed event',
  version: 'has another format version than its signature',
  link: 'does not follow from the line before it',
  mac: "was not written with the project's secret",
  checkpoint: 'does not end the file as mnema ends one',
  data: 'has data that its kind does not allow, such as a path outside the folder',
};

const SEGMENT_FAULTS = {
  root: 'its bytes are not the ones that were signed',
  name: 'its name or its project is not the one that was signed',
  position: 'its number does not follow from the trail files before it',
  copies: 'an archive holds another version of it',
  'hmac-key': "it was written with a secret that is not this project's",
};

const ARCHIVE_FAULTS = {
  digest: 'was altered or damaged: its bytes are not the ones that its name promises',
  form: 'is not an archive as mnema writes them',
  'too-large': 'unpacks to more than an archive may',
};

/** What a trail can be compared with, by the name that `--require` takes. */
export const COMPARED_WITH: Record<Witness, string> = {
  links: 'its own links',
  history: "git's history",
  pins: 'what was seen here before',
  anchors: 'its anchors',
};

const NO_WITNESS = {
  shallow: ['this is a shallow clone', 'Fetch the rest: git fetch --unshallow'],
  'no-git': ['this folder is in no git repository', 'Verify a clone of the repository instead'],
  'no-objects': ['git lacks objects that the history refers to', 'Fetch them: git fetch --refetch'],
  'not-asked': ['it does not apply to this kind of check', 'Leave it out of --require'],
} as const;

function fixOrAccept(finding: Finding): string {
  return finding.subjects.length > 0 ? `${FIX}\nIf no copy is left: ${acceptCommand(finding)}` : FIX;
}

export function altered(finding: FindingOf<'altered'>): Words {
  const { fault, where } = finding;
  const how = typeof fault === 'string' ? SEGMENT_FAULTS[fault] : `line ${fault.line} ${LINE_FAULTS[fault.fault]}`;
  return { message: `${where} was altered or damaged: ${how}`, remedy: fixOrAccept(finding) };
}

export function badMac(finding: FindingOf<'bad-mac'>): Words {
  return {
    message: `${finding.where} was altered or damaged: line ${finding.line} ${LINE_FAULTS.mac}`,
    remedy: fixOrAccept(finding),
  };
}

export function badAttestation(finding: FindingOf<'bad-attestation'>): Words {
  return {
    message: `${finding.where} was altered or damaged: it is not a valid signature of a trail file`,
    remedy: fixOrAccept(finding),
  };
}

export function badArchive(finding: FindingOf<'bad-archive'>): Words {
  return { message: `${finding.where} ${ARCHIVE_FAULTS[finding.fault]}`, remedy: fixOrAccept(finding) };
}

export function unsafeFile({ fault, where }: FindingOf<'unsafe-file'>): Words {
  const what = fault === 'too-large' ? 'larger than a trail file of its kind can be' : 'a link or another special file';
  return { message: `${where} is ${what}, and was not read`, remedy: 'Delete it, then run: mnema doctor --fix' };
}

export function removed(finding: FindingOf<'removed'>): Words {
  return {
    message: `${removedWhat(finding)}${because(finding)}`,
    remedy: `${FIX}\nIf it was dropped on purpose: ${acceptCommand(finding)}`,
  };
}

export function cherryPicked({ count }: FindingOf<'cherry-picked'>): Words {
  return {
    message: `a cherry-pick brought ${plural(count, 'trail file')} without the earlier ones, which only another branch has`,
    remedy: 'Make this branch stand alone: mnema approve',
  };
}

export function journalDamaged({ where, line }: FindingOf<'journal-damaged'>): Words {
  return {
    message: `this machine's file of pending events, ${where}, is damaged at line ${line}`,
    remedy: 'Save the events that are whole: mnema doctor --fix',
  };
}

export function unattested(finding: FindingOf<'unattested'>): Words {
  return {
    message: `${finding.where} has lost its signature (the .att file beside it), so nothing in it counts`,
    remedy: `${FIX}\nOr sign it again, on the machine that wrote it: mnema audit reattest\nIf neither can be done: ${acceptCommand(finding)}`,
  };
}

export function unreadable({ where }: FindingOf<'unreadable'>): Words {
  return { message: `${where} could not be read`, remedy: 'Make it readable: check its owner and its permissions' };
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
  return { message: `the trail could not be compared with ${COMPARED_WITH[finding.witness]}: ${why}`, remedy };
}

export function submoduleUnchecked({ where }: FindingOf<'submodule-unchecked'>): Words {
  return {
    message: `the change brings in the submodule ${where}, whose files are not all here to be checked`,
    remedy: `Get them, on the change's branch: git submodule update --init --recursive --checkout\nOr name or exclude it in ${POLICY}, then run: mnema record`,
  };
}

export function andMore(where: string, count: number): string {
  return count === 1 ? `${where} is` : `${where} and ${plural(count - 1, 'more trail file')} are`;
}

function removedWhat({ what, where, count }: Extract<Finding, { code: 'removed' }>): string {
  if (what === 'founding') return `the first trail file, which signs the policy, is missing from ${where}`;
  return `${andMore(`${what === 'segment' ? 'trail file' : 'key rotation'} ${where}`, count)} missing`;
}

const MISSED_BY: Record<Witness, string> = {
  links: 'another part of the trail refers to it',
  history: "git's history has it",
  pins: 'this machine has seen it here',
  anchors: 'it was anchored',
};

function because({ cause, what, witness }: FindingOf<'removed'>): string {
  if (cause === undefined) return what === 'founding' ? '' : `: ${MISSED_BY[witness]}`;
  if (cause === 'working-folder') return ': it is committed, but was deleted here';
  if (cause === 'branch-moved') return ': the branch was reset or rewritten to a commit without it';
  if (cause === 'never-committed') return ': this machine saw it in this folder, and it was deleted';
  return `: commit ${cause.commit.slice(0, 7)} (${cause.subject}) removed it`;
}
