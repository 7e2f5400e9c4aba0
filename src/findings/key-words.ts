/** The words for findings about keys, and about which project a trail is of. */

import type { FindingOf, Words } from './finding.ts';
import { acceptCommand } from './finding.ts';
import { andMore, FIX } from './segment-words.ts';

const KEY_FAULTS = {
  invalid: 'is not what the project key signed',
  missing: 'is missing, though its certificate is here',
  uncertified: 'has no valid certificate from the project key',
};

const EXPECTED_BY = {
  name: 'the one that you named is',
  folder: 'this folder was first used with',
  remote: 'this git remote was first used with',
};

export function badKey(finding: FindingOf<'bad-key'>): Words {
  return {
    message: `${finding.where} ${KEY_FAULTS[finding.fault]}`,
    remedy: `${FIX}\nIf it was never part of the trail, delete it, or leave it without effect: ${acceptCommand(finding)}`,
  };
}

export function badProject({ where, fault }: FindingOf<'bad-project'>): Words {
  return {
    message: `${where} is ${fault === 'missing' ? 'missing' : 'not a project key'}, so nothing can be verified`,
    remedy: `${FIX}\nTo give up this trail and start a new one: mnema init --force`,
  };
}

export function untrustedKey(finding: FindingOf<'untrusted-key'>): Words {
  return {
    message: `${andMore(finding.where, finding.segments)} signed by key ${short(finding.key)}, which has no certificate from this project`,
    remedy: `If its certificate was lost: mnema doctor --fix\nIf it is a forgery, delete it, or leave it without effect: ${acceptCommand(finding)}`,
  };
}

export function revokedKey(finding: FindingOf<'revoked-key'>): Words {
  return {
    message: `${andMore(finding.where, finding.segments)} signed by key ${short(finding.key)} (${finding.actor}), which was revoked, or cut off when the secret was rotated`,
    remedy: `See what it claims: mnema log\nLeave it without effect: ${acceptCommand(finding)}`,
  };
}

export function projectMismatch({ actual, by, expected }: FindingOf<'project-mismatch'>): Words {
  return {
    message: `this trail is of project ${actual}, but ${EXPECTED_BY[by]} ${expected}`,
    remedy:
      'Get the original .mnema back from git\nOnly if a member confirms that the team started again, ask them for the id: mnema project trust <id>',
  };
}

export function projectReplaced({ former, actual }: FindingOf<'project-replaced'>): Words {
  return {
    message: `git's history holds a trail of another project, ${former}: this one, ${actual}, replaced it`,
    remedy: 'Ask a member for the right id, then run: mnema project trust <id>',
  };
}

export function rivalRotations({ rotations }: FindingOf<'rival-rotations'>): Words {
  return {
    message: `the secret was rotated more than once from the same key, and only one of these rival rotations can count: ${rotations.join(', ')}`,
    remedy: 'Ask the member who rotated the secret which id is theirs, then run: mnema project trust <id>',
  };
}

export function unnamedProject(): Words {
  return {
    message: 'no project id was given to trust, and anyone can make a bundle that agrees with itself',
    remedy: 'Get the id from a member, by another way than the bundle came, and give it as --trust or on the page',
  };
}

function short(fingerprint: string): string {
  return fingerprint.slice(0, 16);
}
