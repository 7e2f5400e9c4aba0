/** The words for findings about keys, and about which project a trail is of. */

import type { FindingOf, Words } from './finding.ts';
import { acceptCommand } from './finding.ts';
import { andMore, FIX } from './segment-words.ts';

const KEY_FAULTS = {
  invalid: 'is not what the project key signed',
  missing: 'is missing, though its certificate is here',
  uncertified: 'has no valid certificate from the project key',
};

const PINNED_BY = {
  name: 'the one that you named is',
  folder: 'this folder is pinned to',
  remote: 'this git remote is pinned to',
};

export function badKey(finding: FindingOf<'bad-key'>): Words {
  return {
    message: `${finding.where} ${KEY_FAULTS[finding.fault]}`,
    remedy: `${FIX}. If it was never part of the trail, delete it, or: ${acceptCommand(finding)}`,
  };
}

export function badProject({ where, fault }: FindingOf<'bad-project'>): Words {
  return {
    message: `${where} is ${fault === 'missing' ? 'missing' : 'not a project key'}, so nothing can be verified`,
    remedy: `${FIX}. To give up this trail and start a new one: mnema init --force`,
  };
}

export function untrustedKey(finding: FindingOf<'untrusted-key'>): Words {
  return {
    message: `${andMore(finding.where, finding.segments)} signed by key ${short(finding.key)}, which has no certificate from this project`,
    remedy: `If its certificate was lost: mnema doctor --fix. If it is a forgery, delete it, or: ${acceptCommand(finding)}`,
  };
}

export function revokedKey(finding: FindingOf<'revoked-key'>): Words {
  return {
    message: `${andMore(finding.where, finding.segments)} signed by key ${short(finding.key)} (${finding.actor}), which was revoked or did not survive a rotation`,
    remedy: `Look at what it claims (mnema log), then set it aside: ${acceptCommand(finding)}`,
  };
}

export function projectMismatch({ actual, by, expected }: FindingOf<'project-mismatch'>): Words {
  return {
    message: `this trail is of project ${actual}, but ${PINNED_BY[by]} ${expected}`,
    remedy:
      'Get the original .mnema back from git. Only if a member confirms that the team started again: mnema project trust <the id that they give you>',
  };
}

export function projectReplaced({ former, actual }: FindingOf<'project-replaced'>): Words {
  return {
    message: `git's history holds a trail of another project, ${former}: this one, ${actual}, replaced it`,
    remedy: 'Ask a member for the right id, then: mnema project trust <id>',
  };
}

export function rivalRotations({ rotations }: FindingOf<'rival-rotations'>): Words {
  return {
    message: `rival rotations each claim to follow the same project key: ${rotations.join(', ')}`,
    remedy: 'Ask the member who rotated the secret which is theirs, then: mnema project trust <rotation id>',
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
