/** The words for findings about anchors. */

import { LIMITS } from '../base/limits.ts';
import { plural } from '../base/visible.ts';
import type { Finding, FindingOf, Words } from './finding.ts';
import { acceptCommand, findingId } from './finding.ts';

const MISSING = {
  'no-provider': {
    message: 'there is no anchor: no provider is set up',
    remedy: 'See how to set one up: mnema anchor-add --help',
  },
  none: { message: 'no anchor of this trail was found', remedy: 'Make one: mnema anchor' },
  pending: {
    message: 'the only anchors of this trail are pending, so they prove nothing yet',
    remedy: 'A calendar takes some hours to reach a Bitcoin block. Then run: mnema anchor',
  },
};

export function anchorMismatch(finding: FindingOf<'anchor-mismatch'>): Words {
  return {
    message: `trail file ${finding.where}${andOthers(finding)} was anchored${finding.branch ? ` on ${finding.branch}` : ''}, and is not in this trail: its history was rewritten or cut`,
    remedy: `Get the original from another clone, and treat the keys as stolen. In a fork, add the original as a git remote\nIf it was dropped on purpose: ${acceptCommand(finding)}`,
  };
}

export function anchorLost(finding: FindingOf<'anchor-lost'>): Words {
  return {
    message: `${finding.where} no longer has anchor ${finding.commit}, which this machine saw there: its branch was rewritten or deleted`,
    remedy: `Restore that branch and protect it\nIf that cannot be done: ${acceptCommand(finding)}`,
  };
}

export function badAnchor(finding: FindingOf<'bad-anchor'>): Words {
  return {
    message: `${finding.where} is not a valid anchor: ${finding.problem}`,
    remedy: `If it is a file, get it back from git or delete it\nOtherwise, leave it without effect: ${acceptCommand(finding)}`,
  };
}

export function anchorPostdated(finding: FindingOf<'anchor-postdated'>): Words {
  return {
    message: `${finding.where}${andOthers(finding)} has an event dated ${finding.dated}, over ${LIMITS.clockAllowanceHours} hours after its anchor of ${finding.anchored}`,
    remedy: `Check the clocks of the machines that wrote and stamped it, then run: ${acceptCommand(finding)}`,
  };
}

export function anchorBehind(finding: FindingOf<'anchor-behind'>): Words {
  return {
    message: `the remote's branch ${finding.where} has anchored events that are not here yet`,
    remedy: 'Pull or merge that branch, then run this again',
  };
}

export function anchorUnchecked(finding: FindingOf<'anchor-unchecked'>): Words {
  return {
    message: `${finding.where} could not be checked: ${finding.problem}`,
    remedy: `Check the address and the network, then try again${finding.subjects.length > 0 ? `\nIt is no longer in the config; if it is gone for good: ${acceptCommand(finding)}` : ''}`,
  };
}

export function anchorMissing(finding: FindingOf<'anchor-missing'>): Words {
  if (finding.why !== 'named') return MISSING[finding.why];
  return {
    message: `the repository ${finding.where} has no anchor of this trail`,
    remedy: 'Check the address that --witness gives',
  };
}

export function anchorUncommitted(finding: FindingOf<'anchor-uncommitted'>): Words {
  return {
    message: `events that were anchored on ${finding.where} before they were committed are not here: they still wait for a commit, or were cut`,
    remedy:
      'Commit .mnema in the folder that anchored them, pull, and run this again. If that folder lacks them, treat the keys as stolen',
  };
}

export function anchorUnconfirmed(finding: FindingOf<'anchor-unconfirmed'>): Words {
  return {
    message: {
      root: `the config checks ${finding.where} against another root certificate than the one that this machine first saw`,
      acceptance:
        'the loss of anchored history, or of the repository that held its anchors, was accepted in the trail, as a stolen key could do too',
      'former-branch': `events that were anchored on ${finding.where} are not here: that branch was deleted, or its name given to a new branch. A rewrite can be made to look so too`,
      copy: 'events that were anchored in a folder with no git are not here: it is a copy, as in a container. A rewrite can be made to look so too',
      fork: `events that were anchored on ${finding.where} of another remote are not here: one of the two is a fork. A rewrite can be made to look so too`,
    }[finding.what],
    remedy: `Ask a member, outside the repository. If it is right: mnema anchor-verify --confirm ${findingId(finding)}`,
  };
}

function andOthers({ subjects }: Finding): string {
  return subjects.length > 1 ? ` (and ${plural(subjects.length - 1, 'more trail file')})` : '';
}
