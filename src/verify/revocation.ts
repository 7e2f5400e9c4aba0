import * as v from 'valibot';
import type { Keyring } from '../auth/keyring.ts';
import { groupBy } from '../base/collections.ts';
import { Hex32 } from '../base/json.ts';
import { RevokeData } from '../chain/kinds.ts';
import type { SoundSegment } from './segment.ts';

/** A `revoke` event, with what it takes to decide again, on any branch, whether it counts. */
export const Revocation = v.object({
  ...RevokeData.entries,
  segment: Hex32,
  by: v.object({ id: Hex32, issuer: Hex32 }),
});
export type Revocation = v.InferOutput<typeof Revocation>;

export function revocationsIn({ root, certificate, contents }: SoundSegment): Revocation[] {
  if (certificate.role !== 'member') return [];
  const by = { id: certificate.id, issuer: certificate.issuer };
  return (contents.revokes ?? []).map(({ key, keep }) => ({ key, keep, segment: root, by }));
}

/**
 * The revocations that count. Only a rotation can take a member's standing away, so a revoked
 * member cannot answer by revoking the others.
 */
export class Revocations {
  readonly all: Revocation[];
  private readonly kept = new Map<string, Set<string>[]>();

  constructor(candidates: readonly Revocation[], keyring: Keyring) {
    const distinct = new Map(candidates.map((it) => [`${it.segment}:${it.key}`, it]));
    this.all = [...distinct.values()].filter(({ by, segment }) => keyring.counts(by, segment));
    for (const [key, revocations] of groupBy(this.all, (it) => it.key)) {
      this.kept.set(
        key,
        revocations.map(({ keep }) => new Set(keep)),
      );
    }
  }

  /** Whether a key's segment has lost its standing; with no root, whether the key is revoked. */
  cuts(key: string, root?: string): boolean {
    return this.kept.get(key)?.some((kept) => root === undefined || !kept.has(root)) ?? false;
  }
}
