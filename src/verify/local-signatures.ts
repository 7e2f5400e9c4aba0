/** Signatures of files that only one working folder has. They are checked like any other. */

import { attests } from '../auth/attestation.ts';
import { compareText } from '../base/collections.ts';
import { Ledger } from '../memory/ledger.ts';
import { mayWrite } from './authority.ts';
import { inspect } from './inspect.ts';
import type { JudgedSegments } from './judge-segments.ts';
import type { SoundSegment } from './segment.ts';
import { addSignatures } from './signed.ts';

export interface LocalSegment extends Pick<SoundSegment, 'name' | 'root' | 'certificate' | 'contents'> {
  bytes: Uint8Array;
}

/** The sound ones, oldest first. One that fails vouches for nothing, so its file reads as new. */
export function localSegments({ trail, keys, folder }: JudgedSegments): LocalSegment[] {
  const stored = folder?.local.segments() ?? [];
  if (!folder || stored.length === 0) return [];
  const certificates = [...trail.keyring.certificates, ...folder.local.certificates()];
  const sound = stored.flatMap(({ name, ...files }) => {
    const { attestation, segment, contents } = inspect(files, keys);
    if (!('root' in attestation) || !segment || !('root' in segment) || !contents) return [];
    if (
      !attests(attestation, segment) ||
      attestation.sort !== 'local' ||
      attestation.project !== trail.keyring.project.id
    )
      return [];
    const certificate = certificates.find((it) => it.key.fingerprint === attestation.key && mayWrite(trail, it));
    return certificate ? [{ name, bytes: files.segment, root: segment.root, certificate, contents }] : [];
  });
  return sound.sort((a, b) => compareText(a.contents.span[0], b.contents.span[0]));
}

export function localLedger(segments: JudgedSegments): Ledger {
  const ledger = new Ledger(() => false);
  for (const segment of localSegments(segments)) addSignatures(ledger, segment);
  for (const [path, before, after] of segments.folder?.local.steps() ?? []) ledger.addStep(path, { before, after });
  return ledger;
}
