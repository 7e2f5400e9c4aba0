/** What a bundle cannot show, whatever its verdict. */
import { listSome } from '../../base/list-some.ts';
import { plural } from '../../base/visible.ts';

export interface NotChecked {
  code: 'hmac' | 'history' | 'pins' | 'anchors' | 'completeness' | 'submodules' | 'other-files';
  message: string;
}

interface Gaps {
  /** Whether a receipt proves the time of anything. */
  isTimed: boolean;
  /** Time stamps that prove nothing here, and those that are of events which the bundle lacks. */
  unproven: number;
  ofAbsent: number;
  submodules: readonly string[];
  otherFiles: readonly string[];
}

export function notChecked({ isTimed, unproven, ofAbsent, submodules, otherFiles }: Gaps): NotChecked[] {
  const times = [
    isTimed
      ? "Times other than the proven ones are the signers' own claims, and no outside service was asked."
      : "Times: no time stamp proves one, so every time is the signer's own claim.",
    unproven > 0 && `${plural(unproven, 'time stamp')} in the bundle could not be checked here.`,
  ];
  const completeness = [
    'Whether this is everything: the sender could have left out the newest records, or a file that was never signed.',
    ofAbsent > 0 && `The bundle holds ${plural(ofAbsent, 'time stamp')} of records that are not in it: ask why.`,
  ];
  const gaps: NotChecked[] = [
    { code: 'hmac', message: "A second code on each event (its HMAC), which only the project's members can check." },
    { code: 'history', message: "The project's git history, which would show whether records were ever taken out." },
    { code: 'pins', message: 'Whether an earlier bundle held more, or a key was revoked on another branch.' },
    { code: 'anchors', message: times.filter(Boolean).join(' ') },
    { code: 'completeness', message: completeness.filter(Boolean).join(' ') },
  ];
  if (submodules.length > 0) {
    const message = `The files in ${listSome(submodules)}: they are kept in another repository, and the bundle only names its version.`;
    gaps.push({ code: 'submodules', message });
  }
  if (otherFiles.length === 0) return gaps;
  const message = `${plural(otherFiles.length, 'other file')} in the bundle that nobody vouches for, such as ${otherFiles[0]}`;
  return [...gaps, { code: 'other-files', message }];
}
