/** Who may do what: the tests of a key's role and standing. */
import type { Certificate, Role } from '../auth/certificate.ts';
import type { Event } from '../chain/event.ts';
import { AUTHORITY_KINDS } from '../chain/kinds.ts';
import type { Policy } from '../memory/policy.ts';
import type { SoundSegment } from './segment.ts';
import type { JudgedTrail } from './trail.ts';

export type ProjectKeys = Pick<JudgedTrail, 'keyring' | 'revocations'>;

/** The role with which a `sign` event counts. */
export function signingRole(data: { unattended?: unknown }, { role }: Pick<Certificate, 'role'>): Role {
  return data.unattended ? 'agent' : role;
}

/** Whether a certificate counts for new segments. */
export function mayWrite({ keyring, revocations }: ProjectKeys, certificate: Certificate): boolean {
  return keyring.issued(certificate) && keyring.counts(certificate) && !revocations.cuts(certificate.key.fingerprint);
}

/** Whether an event has no authority where it stands. `sealed` is its segment; a pending event has none. */
export function isVoid(
  { kind, data }: Event,
  sealed: Pick<SoundSegment, 'sort' | 'certificate'> | undefined,
  policy: () => Policy,
): boolean {
  const approves = AUTHORITY_KINDS.includes(kind);
  if (!sealed || sealed.sort === 'activity') return approves;
  if (!approves) return kind === 'write';
  if (kind !== 'sign') return sealed.sort === 'local' || sealed.certificate.role !== 'member';
  return signingRole(data, sealed.certificate) !== 'member' && policy().classOf(String(data.path)) !== 'normal';
}
