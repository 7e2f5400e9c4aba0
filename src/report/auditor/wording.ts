/** What happened and what to do, for a reader who has no repository and is no engineer. */
import { plural } from '../../base/visible.ts';
import type { Finding, FindingOf, Words } from '../../findings/finding.ts';
import { isBreak } from '../../findings/table.ts';
import type { FileReport } from '../report.ts';

const ASK_WHY = 'Do not rely on anything in this bundle. Ask the sender for a new one, and ask a member what happened.';
const GET_ID = 'from a member of the project, by another way than the bundle came';
/** Nobody can make a project whose id is this close to another's, so such an id was mistyped. */
const MOST_MISTYPED = 4;

export function explainFinding(finding: Finding): Words {
  const broken = (message: string): Words => ({ message, remedy: ASK_WHY });
  switch (finding.code) {
    case 'unnamed-project':
      return {
        message: 'No project id was given, so anyone could have made this bundle.',
        remedy: `Get the id ${GET_ID}, and give it on the page or as --trust.`,
      };
    case 'project-mismatch':
      return explainMismatch(finding);
    case 'altered':
    case 'bad-mac':
    case 'bad-archive':
      return broken('A record of events was changed after it was signed.');
    case 'bad-attestation':
      return broken('The signature of a record was changed or forged.');
    case 'unattested':
      return broken('A record has no signature, so it cannot be checked.');
    case 'removed':
      return broken('Signed records are missing from this bundle.');
    case 'bad-key':
      return broken("A signer's key was changed, taken out, or added by someone outside the project.");
    case 'bad-project':
      return broken("The project's own key is missing or was changed, so nothing can be checked.");
    case 'untrusted-key':
      return broken('Records were signed by someone whom the project never admitted.');
    case 'revoked-key':
      return broken(`Records were signed with a key of ${finding.actor} that the project has withdrawn.`);
    case 'rival-rotations':
      return {
        message: "Two people each replaced the project's secret, and only one of them can be right.",
        remedy: `Do not rely on this bundle yet. Get the id of the right rotation ${GET_ID}, and give that as the id.`,
      };
    case 'bad-anchor':
      return broken('A time stamp was changed or forged.');
    case 'anchor-postdated':
      return broken('A record claims a later time than its time stamp allows.');
    case 'newer-format':
      return { message: 'A newer version of mnema wrote this bundle.', remedy: 'Check it with the newest version.' };
    case 'witness-unavailable':
      return {
        message: `A bundle cannot be checked against ${finding.witness}.`,
        remedy: 'Leave it out of --require, or check a clone of the repository.',
      };
    default:
      return broken(`A part of this bundle ${isBreak(finding) ? 'is not as it was signed' : 'could not be checked'}.`);
  }
}

function explainMismatch({ expected, actual }: FindingOf<'project-mismatch'>): Words {
  const wrongDigits = (id: string): number => [...id].filter((digit, index) => digit !== actual[index]).length;
  const wrong = Math.min(...expected.split(', ').map(wrongDigits));
  if (wrong <= MOST_MISTYPED) {
    return {
      message: `The id that you gave differs from this project's in ${plural(wrong, 'digit')}, so it was probably mistyped.`,
      remedy: 'Compare it with the id that the member gave you, and try again. Until then, do not rely on the bundle.',
    };
  }
  return {
    message: 'This bundle is of another project than the one whose id you gave.',
    remedy: `Do not rely on it. Confirm the id with a member of the project, and ask the sender for that project's bundle.`,
  };
}

const FILE_REASONS: Partial<Record<NonNullable<FileReport['reason']>, string>> = {
  modified: 'was changed after it was signed',
  new: 'was never signed by anyone who may approve it',
  missing: 'was signed, and is missing from the bundle',
  'rolled-back': 'was put back to an older version',
  merged: 'was signed in two different versions, and nobody has chosen between them',
  flagged: 'has lines that nobody has signed, and that hide text, run a download or hold a secret',
  uncovered: 'is loaded by agents, and the project does not track it',
  collision: 'is there twice, under names that look the same',
};

/** For a file that has drifted, or could not be read. */
export function explainFile({ path, state, reason }: FileReport): Words {
  const otherwise =
    state === 'unreviewed'
      ? 'was written by an agent, and nobody has signed this version'
      : state === 'unknown'
        ? 'could not be checked'
        : 'is not as the project signed it';
  return {
    message: `${path} ${(reason && FILE_REASONS[reason]) ?? otherwise}.`,
    remedy: 'Do not rely on it. Ask the sender why, and for a bundle in which it is signed.',
  };
}

/** What stands where a verified file has its signer. An earlier version's signer says nothing of this one. */
export function describeUnsigned({ state, reason }: Pick<FileReport, 'state' | 'reason'>): string {
  if (state === 'unknown') return 'cannot be checked';
  if (state === 'combined') return 'each part is signed, the merge is not';
  return reason === 'missing' ? 'the signed file is not there' : 'this version is not signed';
}
