/** The time-stamp receipts in a bundle, checked with no network and nothing pinned. */
import { compareText } from '../../base/collections.ts';
import type { Tree } from '../../base/tree.ts';
import { readReceiptsOffline, rootCertificates } from '../../proofs/offline.ts';
import { Remains } from '../../verify/anchors/coverage.ts';
import type { Anchor, Reading } from '../../verify/anchors/evidence.ts';
import { type KnownProvider, knownProviders } from '../../verify/anchors/known-providers.ts';
import { receiptsIn } from '../../verify/anchors/receipts.ts';
import { verifyAnchors } from '../../verify/anchors/witness.ts';
import type { Outcome } from '../../verify/outcome.ts';
import type { JudgedTrail } from '../../verify/trail.ts';
import type { Verification } from '../../verify/verify.ts';

/** What one authority's receipts prove. */
export interface TimeProof {
  address: string;
  /** This many events existed by `at`. The earliest of them existed by `first`. */
  events: number;
  at: string;
  first: string;
  /** The project chose these. Any of them can have vouched for the time. */
  roots: { name: string; fingerprint: string }[];
}

interface CheckedReceipts {
  outcome: Outcome;
  timeProofs: TimeProof[];
  unproven: number;
  ofAbsent: number;
}

export async function checkReceipts(tree: Tree, verification: Verification): Promise<CheckedReceipts> {
  const { basis } = verification;
  const stamps = receiptsIn(tree);
  if (!basis || stamps.length === 0)
    return { outcome: verification, timeProofs: [], unproven: stamps.length, ofAbsent: 0 };
  const { trail } = basis;
  const known = knownProviders(trail, [], []);
  const proven: Anchor[] = [];
  const read = async ({ id, config }: KnownProvider): Promise<Reading> => {
    const own = stamps.flatMap(({ statement, paths }) =>
      statement?.provider === id && statement.project === trail.keyring.project.id ? { statement, paths } : [],
    );
    const reading = await readReceiptsOffline(config, tree, own);
    proven.push(...reading.anchors.filter(({ standing }) => standing === 'verified'));
    return reading;
  };
  const evidence = { known, named: [], pins: [], confirmed: [], tree, receipts: () => stamps, read };
  const { outcome } = await verifyAnchors(verification, basis, {
    ...evidence,
    reach: 'offline',
    hasGained: () => false,
  });
  const remains = new Remains(trail);
  return {
    outcome,
    timeProofs: (await Promise.all(known.map((provider) => timeProofOf(provider, trail, outcome)))).flat(),
    unproven: stamps.length - proven.length,
    ofAbsent: proven.filter((anchor) => remains.missingHeads(anchor).length > 0).length,
  };
}

async function timeProofOf({ config }: KnownProvider, trail: JudgedTrail, outcome: Outcome): Promise<TimeProof[]> {
  const proven = trail.attested
    .flatMap(({ root, count }) => {
      const time = outcome.provenTimes?.get(root);
      return time?.address === config.url && time.provider === config.provider ? { at: time.at, count } : [];
    })
    .sort((a, b) => compareText(a.at, b.at));
  const [first, last] = [proven[0], proven.at(-1)];
  if (!first || !last) return [];
  const events = proven.reduce((sum, { count }) => sum + count, 0);
  return [{ address: config.url, events, at: last.at, first: first.at, roots: await rootCertificates(config) }];
}
