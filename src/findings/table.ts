/** Every finding, with its exit code, its layers and its words. The compiler refuses a code that has no row. */
import * as anchors from './anchor-words.ts';
import type { Finding, FindingCode, FindingOf, Words } from './finding.ts';
import * as keys from './key-words.ts';
import * as segments from './segment-words.ts';

export const LAYERS = ['chain', 'authenticity', 'anchors'] as const;
export type LayerName = (typeof LAYERS)[number];

interface Row<Code extends FindingCode> {
  /** 1 if the trail is broken, 3 if something could not be checked. */
  exit: 1 | 3;
  /** The layers that the finding counts against. */
  layers: readonly LayerName[];
  /** Set if the finding has no bearing on what was signed, so that tracked files are still judged. */
  filesStand?: true;
  words(finding: FindingOf<Code>): Words;
}

export const FINDINGS: { readonly [Code in FindingCode]: Row<Code> } = {
  altered: { exit: 1, layers: ['chain', 'authenticity'], words: segments.altered },
  'bad-mac': { exit: 1, layers: ['chain', 'authenticity'], words: segments.badMac },
  'bad-attestation': { exit: 1, layers: ['authenticity'], words: segments.badAttestation },
  'bad-archive': { exit: 1, layers: ['chain', 'authenticity'], words: segments.badArchive },
  'unsafe-file': { exit: 1, layers: ['chain', 'authenticity'], words: segments.unsafeFile },
  'journal-damaged': { exit: 1, layers: ['chain'], words: segments.journalDamaged },
  removed: { exit: 1, layers: ['chain'], words: segments.removed },
  'bad-key': { exit: 1, layers: ['authenticity'], words: keys.badKey },
  'bad-project': { exit: 1, layers: ['chain', 'authenticity'], words: keys.badProject },
  'untrusted-key': { exit: 1, layers: ['authenticity'], words: keys.untrustedKey },
  'revoked-key': { exit: 1, layers: ['authenticity'], words: keys.revokedKey },
  'rival-rotations': { exit: 1, layers: ['authenticity'], words: keys.rivalRotations },
  'project-mismatch': { exit: 1, layers: ['authenticity'], words: keys.projectMismatch },
  'project-replaced': { exit: 1, layers: ['authenticity'], words: keys.projectReplaced },
  'anchor-mismatch': { exit: 1, layers: ['anchors'], words: anchors.anchorMismatch },
  'anchor-lost': { exit: 1, layers: ['anchors'], words: anchors.anchorLost },
  'anchor-postdated': { exit: 1, layers: ['anchors'], words: anchors.anchorPostdated },
  'bad-anchor': { exit: 1, layers: ['anchors'], words: anchors.badAnchor },
  'unnamed-project': { exit: 3, layers: ['authenticity'], words: keys.unnamedProject },
  unattested: { exit: 3, layers: ['authenticity'], words: segments.unattested },
  unreadable: { exit: 3, layers: ['chain', 'authenticity'], words: segments.unreadable },
  'newer-format': { exit: 3, layers: ['chain', 'authenticity'], words: segments.newerFormat },
  'cherry-picked': { exit: 3, layers: ['chain'], filesStand: true, words: segments.cherryPicked },
  'bad-settings': { exit: 3, layers: [], filesStand: true, words: segments.badSettings },
  'submodule-unchecked': { exit: 3, layers: [], filesStand: true, words: segments.submoduleUnchecked },
  'witness-unavailable': { exit: 3, layers: ['chain'], filesStand: true, words: segments.witnessUnavailable },
  'anchor-unchecked': { exit: 3, layers: ['anchors'], filesStand: true, words: anchors.anchorUnchecked },
  'anchor-behind': { exit: 3, layers: ['anchors'], filesStand: true, words: anchors.anchorBehind },
  'anchor-uncommitted': { exit: 3, layers: ['anchors'], filesStand: true, words: anchors.anchorUncommitted },
  'anchor-missing': { exit: 3, layers: ['anchors'], filesStand: true, words: anchors.anchorMissing },
  'anchor-unconfirmed': { exit: 3, layers: ['anchors'], filesStand: true, words: anchors.anchorUnconfirmed },
};

export function isBreak({ code }: Pick<Finding, 'code'>): boolean {
  return FINDINGS[code].exit === 1;
}

export function leavesFilesInDoubt({ code }: Pick<Finding, 'code'>): boolean {
  return !FINDINGS[code].filesStand;
}

export function describeFinding<Code extends FindingCode>(finding: FindingOf<Code>): Words {
  const row: Row<Code> = FINDINGS[finding.code];
  return row.words(finding);
}
