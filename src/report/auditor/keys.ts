/** Who could sign for a project, and what its members decided about keys and faults. */
import type { Role } from '../../auth/certificate.ts';
import { groupBy } from '../../base/collections.ts';
import { mayWrite } from '../../verify/authority.ts';
import type { JudgedTrail } from '../../verify/trail.ts';

export interface KeyHolder {
  /** The name in the key's certificate, which nobody outside the project has checked. */
  holder: string;
  role: Role;
  fingerprint: string;
  /** `retired` is a key that was not revoked, and that a rotation left behind. */
  status: 'active' | 'revoked' | 'retired';
  /** How many of the events that count it signed. */
  events: number;
}

export type RecordedDecision = { at: string; by: string; byKey: string } & (
  | { kind: 'revoke'; key: string; holder?: string }
  | { kind: 'rotate' }
  | { kind: 'accept'; code: string; reason: string }
  | { kind: 'repair'; paths: string[] }
);

export function keyHolders(trail: JudgedTrail): KeyHolder[] {
  const signedBy = groupBy(trail.attested, ({ key }) => key);
  const holders = trail.keyring.certificates.map((certificate): KeyHolder => {
    const { actor: holder, role, key } = certificate;
    const { fingerprint } = key;
    const own = (signedBy.get(fingerprint) ?? []).filter((segment) => segment.certificate.id === certificate.id);
    const status = mayWrite(trail, certificate)
      ? 'active'
      : trail.revocations.cuts(fingerprint)
        ? 'revoked'
        : 'retired';
    return { holder, role, fingerprint, status, events: own.reduce((sum, { count }) => sum + count, 0) };
  });
  // A key can be certified again after a rotation. Under another name or role it gets another row.
  const rows = groupBy(holders, ({ holder, role, fingerprint }) => JSON.stringify([holder, role, fingerprint]));
  return [...rows.values()].map((same) =>
    same.reduce((a, b) => ({ ...(b.status === 'active' ? b : a), events: a.events + b.events })),
  );
}

/** In seal order. Only a member's revocations, rotations and acceptances count. */
export function decisionsIn({ attested, keyring }: JudgedTrail): RecordedDecision[] {
  return attested.flatMap(({ certificate, contents, key: byKey }): RecordedDecision[] => {
    const by = { by: certificate.actor, byKey };
    const { revokes = [], rotates = [], accepts = [] } = certificate.role === 'member' ? contents : {};
    const holderOf = (key: string): string | undefined => keyring.certificatesOf(key)[0]?.actor;
    return [
      ...revokes.map(({ at, key }): RecordedDecision => ({ kind: 'revoke', at, ...by, key, holder: holderOf(key) })),
      ...rotates.map(({ at }): RecordedDecision => ({ kind: 'rotate', at, ...by })),
      ...accepts.map(({ at, code, reason }): RecordedDecision => ({ kind: 'accept', at, ...by, code, reason })),
      ...(contents.repairs ?? []).map(({ at, paths }): RecordedDecision => ({ kind: 'repair', at, ...by, paths })),
    ];
  });
}
