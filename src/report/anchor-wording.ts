/** The words for what anchors show. */
import { LIMITS } from '../base/limits.ts';
import { plural } from '../base/visible.ts';
import { type Finding, findingId } from '../verify/findings.ts';
import type { AnchorState, AnchorSummary } from '../verify/outcome.ts';
import type { Tone } from './summary.ts';
import type { Words } from './wording.ts';

export type AnchorFinding = Extract<Finding, { code: `anchor-${string}` | 'bad-anchor' }>;

export const ANCHOR_TONES: Record<AnchorState, Tone> = {
  match: 'good',
  ahead: 'good',
  behind: 'unsure',
  pending: 'unsure',
  none: 'unsure',
  unknown: 'unsure',
  mismatch: 'bad',
};

const MISSING = {
  'no-provider': {
    message: 'there is no anchor: no provider is set up',
    remedy: 'Set one up: mnema anchor-add --help',
  },
  none: { message: 'no anchor of this trail was found', remedy: 'Make one: mnema anchor' },
  pending: {
    message: 'the only anchors of this trail are pending, so they prove nothing yet',
    remedy: 'A calendar takes some hours to reach a Bitcoin block. Then run: mnema anchor',
  },
};

/** `accept` is the command that accepts the finding. */
export function describeAnchorFinding(finding: AnchorFinding, accept: string): Words {
  const { where, subjects } = finding;
  const more = subjects.length > 1 ? ` (and ${plural(subjects.length - 1, 'more segment')})` : '';
  switch (finding.code) {
    case 'anchor-mismatch':
      return {
        message: `segment ${where}${more} was anchored${finding.branch ? ` on ${finding.branch}` : ''}, and is not in this trail: its history was rewritten or cut`,
        remedy: `Get the original from another clone, and treat the keys as stolen. In a fork, add the original as a git remote. If it was dropped on purpose: ${accept}`,
      };
    case 'anchor-lost':
      return {
        message: `${where} no longer has anchor ${finding.commit}, which this machine saw there: its branch was rewritten or deleted`,
        remedy: `Restore that branch and protect it. If that cannot be done: ${accept}`,
      };
    case 'bad-anchor':
      return {
        message: `${where} is not a valid anchor: ${finding.problem}`,
        remedy: `If it is a file, get it back from git or delete it. Otherwise: ${accept}`,
      };
    case 'anchor-postdated':
      return {
        message: `${where}${more} has an event dated ${finding.dated}, over ${LIMITS.clockAllowanceHours} hours after its anchor of ${finding.anchored}`,
        remedy: `Check the clocks of the machines that wrote and stamped it, then: ${accept}`,
      };
    case 'anchor-behind':
      return {
        message: `this checkout lacks anchored heads that the remote's branch ${where} has`,
        remedy: 'Pull or merge that branch, then run this again',
      };
    case 'anchor-unchecked':
      return {
        message: `${where} could not be checked: ${finding.problem}`,
        remedy: `Check the address and the network, then try again${subjects.length > 0 ? `. It is no longer in the config; if it is gone for good: ${accept}` : ''}`,
      };
    case 'anchor-missing':
      if (finding.why !== 'named') return MISSING[finding.why];
      return {
        message: `the witness ${where} has no anchor of this trail`,
        remedy: 'Check the address that --witness gives',
      };
    case 'anchor-uncommitted':
      return {
        message: `heads that were anchored on ${where} before they were committed are not here: they still wait for a commit, or were cut`,
        remedy:
          'Commit .mnema in the folder that anchored them, pull, and run this again. If that folder lacks them, treat the keys as stolen',
      };
    case 'anchor-unconfirmed':
      return {
        message: {
          root: `the config checks ${where} against another root than the one that this machine has pinned`,
          acceptance:
            'the loss of anchored history, or of its witness, was accepted in the trail, as a stolen key could do too',
          'former-branch': `heads that were anchored on ${where} are not here: that branch was deleted, or its name given to a new branch. A rewrite can be made to look so too`,
          copy: 'heads that were anchored in a folder with no git are not here: it is a copy, as in a container. A rewrite can be made to look so too',
          fork: `heads that were anchored on ${where} of another remote are not here: one of the two is a fork. A rewrite can be made to look so too`,
        }[finding.what],
        remedy: `Ask a member, outside the repository. If it is right: mnema anchor-verify --confirm ${findingId(finding)}`,
      };
  }
}

/** What follows the state's own word. */
export function describeAnchors({ state, unanchored }: AnchorSummary): string {
  return {
    match: 'every event is anchored, and every anchored head is here',
    ahead: `every anchored head is here; ${plural(unanchored, 'event')} not anchored yet`,
    behind: 'the remote branch has anchored heads that are not here yet',
    mismatch: 'the trail and its anchors disagree',
    pending: 'no proof is complete yet',
    none: 'there is no anchor to compare with',
    unknown: 'not every anchor could be checked or accounted for',
  }[state];
}
