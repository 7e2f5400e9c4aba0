import { earliestAnchors } from '../anchor/coverage.ts';
import { provesTime } from '../anchor/open.ts';
import type { Anchor } from '../anchor/provider.ts';
import type { ProvenTime } from '../verify/outcome.ts';
import type { JudgedTrail } from '../verify/trail.ts';
import { type KnownProvider, Providers, type Seen } from './anchor-providers.ts';
import type { Workspace } from './workspace.ts';

/** By when each segment provably existed, by its root. It asks no network, and passes over a receipt that fails. */
export async function provenTimes(workspace: Workspace, seen: Seen): Promise<Map<string, ProvenTime>> {
  const providers = new Providers(workspace, seen);
  const anchors: Anchor[][] = [];
  for (const known of providers.known.filter(({ config }) => provesTime(config))) {
    anchors.push((await (await providers.open(known)).read('offline')).anchors);
    providers.cache().save();
  }
  return timesFrom(seen.trail, providers.known, anchors.flat());
}

/** The time of a commit on a witness is its signer's own word, so it proves nothing. */
export function timesFrom(
  trail: JudgedTrail,
  known: readonly KnownProvider[],
  anchors: readonly Anchor[],
): Map<string, ProvenTime> {
  const provers = new Map(known.filter(({ config }) => provesTime(config)).map(({ id, config }) => [id, config]));
  const proofs = anchors.filter(({ statement }) => provers.has(statement.provider));
  const times = new Map<string, ProvenTime>();
  for (const [root, { at, statement }] of earliestAnchors(trail, proofs)) {
    const config = provers.get(statement.provider);
    if (config) times.set(root, { at, provider: config.provider, address: config.url });
  }
  return times;
}
