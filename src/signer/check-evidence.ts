/** What a caller's evidence proves, by the same verifier as any trail, from the project key that the signer knows. */
import type { Keyring } from '../auth/keyring.ts';
import { attestationPath, KEYS, segmentOfPath, segmentPath } from '../base/layout.ts';
import type { HmacKey } from '../chain/event.ts';
import type { ProjectStore } from '../home/project-store.ts';
import type { SignRequest } from '../identity/signer-protocol.ts';
import type { Ledger } from '../memory/ledger.ts';
import { contentDigest } from '../memory/version.ts';
import { buildLedger } from '../verify/build-ledger.ts';
import { inspect } from '../verify/inspect.ts';
import { judgeTrail } from '../verify/trail.ts';
import { EXPORT_AGAIN, Refusal } from './refusal.ts';

export interface CheckedEvidence {
  keyring: Keyring;
  ledger: Ledger;
  /** Bytes that the signer has itself hashed to that digest. */
  content(path: string, digest: string): Uint8Array | undefined;
}

/** Evidence is a part of a trail, so what is missing from it is no fault. What does not verify is left out. */
export function checkEvidence(
  evidence: SignRequest['evidence'],
  store: ProjectStore,
  hmacs: readonly HmacKey[],
): CheckedEvidence {
  const project = store.knowledge.project();
  if (!project) throw new Refusal('failed', "the signer has lost its copy of the project's public key", EXPORT_AGAIN);
  const keyFiles = new Map([...evidence].filter(([name]) => name.startsWith(`${KEYS}/`)));
  const segments = [...new Set([...evidence.keys()].flatMap((name) => segmentOfPath(name) ?? []))];
  const absent = { unreadable: 'missing' } as const;
  const inspections = new Map(
    segments.map((name) => {
      const [segment = absent, attestation = absent] = [segmentPath(name), attestationPath(name)].map((path) =>
        evidence.get(path),
      );
      return [name, inspect({ segment, attestation }, hmacs)];
    }),
  );
  const listing = { segments, keyFiles, findings: [] };
  const trail = judgeTrail({ project, listing, inspections, known: store.knowledge.read() });
  // A rival would bring back the keys that a rotation has retired.
  if (trail.keyring.rivals.length > 0) {
    const remedy = "Settle them as the signer's user: mnema project trust <id>";
    throw new Refusal('unsignable', 'the trail has rival rotations', remedy);
  }
  return {
    keyring: trail.keyring,
    ledger: buildLedger(trail),
    content(path, digest) {
      const sent = evidence.get(digest);
      return sent && contentDigest(path, sent) === digest ? sent : store.content.read(path, digest);
    },
  };
}
