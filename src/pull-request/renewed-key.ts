import { certificateFiles, type KeyFile } from '../auth/certificate.ts';
import { rotationPath } from '../auth/rotation.ts';
import type { Identity } from '../identity/credentials.ts';
import type { JudgedTrail } from '../verify/trail.ts';

/**
 * The files that make this machine's earlier segments count again, after a rotation that did not know
 * its key: the certificate that it has since been given, and the rotations behind that. Otherwise none.
 */
export function renewedKeyFiles({ segments, keyring }: JudgedTrail, { certificate }: Identity): KeyFile[] {
  const own = certificate.key.fingerprint;
  if (!segments.some(({ finding }) => finding?.code === 'revoked-key' && finding.key === own)) return [];
  const rotations = keyring.rotations.map(({ id, text }): KeyFile => [rotationPath(id), text]);
  return [...rotations, ...certificateFiles(certificate, keyring.project)];
}
