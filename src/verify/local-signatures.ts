/** Signatures of files that only one working folder has. They are checked like any other. */

import { attests } from '../auth/attestation.ts';
import type { Certificate } from '../auth/certificate.ts';
import { compareText, once } from '../base/collections.ts';
import { Ledger } from '../memory/ledger.ts';
import { mayWrite } from './authority.ts';
import type { JudgedSegments } from './judge-segments.ts';
import type { SoundSegment } from './segment.ts';
import { addSignatures } from './signed.ts';

export interface LocalSegment extends Pick<SoundSegment, 'name' | 'root' | 'certificate' | 'contents'> {
  bytes: Uint8Array;
}

/** The sound ones, oldest first. One that fails vouches for nothing, so its file reads as new. */
export function localSegments({ trail, folder }: JudgedSegments): LocalSegment[] {
  if (!folder) return [];
  const ofMachine = once(() => folder.local.certificates());
  const sound = folder.local.segments().flatMap(({ name, bytes, inspection: { attestation, segment, contents } }) => {
    if (!('root' in attestation) || !segment || !('root' in segment) || !contents) return [];
    if (
      !attests(attestation, segment) ||
      attestation.sort !== 'local' ||
      attestation.project !== trail.keyring.project.id
    )
      return [];
    const fits = (it: Certificate): boolean => it.key.fingerprint === attestation.key && mayWrite(trail, it);
    const certificate = trail.keyring.certificates.find(fits) ?? ofMachine().find(fits);
    return certificate ? [{ name, bytes, root: segment.root, certificate, contents }] : [];
  });
  return sound.sort((a, b) => compareText(a.contents.span[0], b.contents.span[0]));
}

export function localLedger(segments: JudgedSegments): Ledger {
  const ledger = new Ledger(() => false);
  for (const segment of localSegments(segments)) addSignatures(ledger, segment);
  for (const [path, before, after] of segments.folder?.local.steps() ?? []) ledger.addStep(path, { before, after });
  return ledger;
}
