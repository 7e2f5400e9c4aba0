/** What a member's approval has to add to a trail after a revert, a reset or a cherry-pick. Nothing is written here. */

import type { LinkData, RevokeData, RotateData } from '../chain/kinds.ts';
import type { JudgedSegments } from '../verify/judge-segments.ts';
import type { AuthorityEvent } from '../write/sealer.ts';

export interface Mending {
  /** Trail files to put back, by path. In a working folder, any seal does that. */
  files: ReadonlyMap<string, Uint8Array>;
  /** To seal in an authority segment that follows `sealHeads`. */
  events: AuthorityEvent[];
}

export function mendingOf({ trail, recovered }: JudgedSegments): Mending {
  const event = <Data extends AuthorityEvent['data']>(kind: string, data: Data): AuthorityEvent => ({ kind, data });
  const events = [
    ...trail.unexcused.map((link) => event<LinkData>('link', link)),
    ...recovered.revocations.map(({ key, keep }) => event<RevokeData>('revoke', { key, keep })),
    ...recovered.rotations.map((rotation) => event<RotateData>('rotate', { rotation })),
  ];
  return { files: recovered.files, events };
}
