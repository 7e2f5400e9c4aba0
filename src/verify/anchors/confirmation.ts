/**
 * Anchors are the defence against stolen keys, and a stolen key can sign an acceptance or a new root.
 * It can also make a rewrite look like a fork or a new branch. So each of these counts on a machine
 * only once a person there has confirmed it, as with a new project id.
 */

import { sha256 } from '#crypto';
import { groupBy } from '../../base/collections.ts';
import { type Finding, isAccepted } from '../../findings/finding.ts';
import { type ProviderConfig, providerId, providerLabel, rootOf } from '../../memory/providers.ts';
import type { JudgedTrail } from '../trail.ts';
import type { AnchorEvidence } from './evidence.ts';
import type { KnownProvider } from './known-providers.ts';

const NEED_CONFIRMING: readonly Finding['code'][] = [
  'anchor-mismatch',
  'anchor-lost',
  'anchor-unchecked',
  'newer-format',
];

export function rootSubject(config: ProviderConfig): string {
  return `root:${providerId(config)}:${sha256(rootOf(config) ?? '')}`;
}

export function changedRoot({ config, changed }: KnownProvider): Finding[] {
  if (changed.length === 0) return [];
  return [
    { code: 'anchor-unconfirmed', what: 'root', where: providerLabel(config), subjects: changed.map(rootSubject) },
  ];
}

/** Takes out the findings that were accepted, and asks for what is not confirmed yet. */
export function settle(found: readonly Finding[], trail: JudgedTrail, evidence: AnchorEvidence): Finding[] {
  const confirmed = new Set(evidence.confirmed);
  const isOpen = (finding: Finding): boolean =>
    !isAccepted(finding, finding.code === 'anchor-unconfirmed' ? confirmed : trail.accepted);
  const subjects = found
    .filter((finding) => NEED_CONFIRMING.includes(finding.code) && !isOpen(finding))
    .flatMap((finding) => finding.subjects.filter((it) => !confirmed.has(it)));
  const unconfirmed: Finding = { code: 'anchor-unconfirmed', what: 'acceptance', where: 'anchors', subjects };
  return [...joined(found.filter(isOpen)), ...(subjects.length > 0 ? [unconfirmed] : [])];
}

/** All the segments that are gone are one finding. So are all that are dated too late, and all of a former branch. */
function joined(findings: readonly Finding[]): Finding[] {
  const isJoined = (it: Finding): boolean =>
    it.code === 'anchor-mismatch' || it.code === 'anchor-postdated' || ('what' in it && it.what === 'former-branch');
  const groups = [...groupBy(findings.filter(isJoined), ({ code }) => code).values()];
  const wholes = groups.flatMap((group) =>
    group.slice(0, 1).map((first) => ({ ...first, subjects: [...new Set(group.flatMap((it) => it.subjects))] })),
  );
  return [...wholes, ...findings.filter((it) => !isJoined(it))];
}
