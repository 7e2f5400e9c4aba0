/** The providers that count for a trail on this machine, and the way to each. */

import { join } from 'node:path';
import { openProvider } from '../anchor/open.ts';
import type { Provider } from '../anchor/provider.ts';
import { once } from '../base/collections.ts';
import type { Tree } from '../base/tree.ts';
import { withSafePath } from '../disk/programs.ts';
import { ifHomeWritable } from '../disk/state-file.ts';
import { anchorFolder, ReceiptCache } from '../home/anchor-files.ts';
import { AnchorPins } from '../home/anchor-pins.ts';
import type { ProviderConfig } from '../memory/providers.ts';
import { provesTime } from '../memory/providers.ts';
import { timesFrom } from '../verify/anchors/coverage.ts';
import type { Anchor, Reach, Reading } from '../verify/anchors/evidence.ts';
import type { KnownProvider } from '../verify/anchors/known-providers.ts';
import { knownProviders, signedProviders } from '../verify/anchors/known-providers.ts';
import { type ReceiptFiles, receiptsIn, type StampFiles } from '../verify/anchors/receipts.ts';
import type { ProvenTime } from '../verify/outcome.ts';
import type { Workspace } from '../workspace/workspace.ts';
import type { LoadedTrail } from './read-heads.ts';

export type StoredTrail = Pick<LoadedTrail, 'store' | 'trail'>;

export function pinProviders({ store, trail }: StoredTrail): Promise<void> {
  return ifHomeWritable(() => new AnchorPins(store).addProviders(signedProviders(trail), 'first-use'));
}

export class Providers {
  readonly known: KnownProvider[];
  /** Those that the verifier knows of from outside the trail. */
  readonly named: readonly ProviderConfig[];
  readonly pins: AnchorPins;
  readonly cache: () => ReceiptCache;
  readonly receipts: () => ReceiptFiles[];
  private readonly workspace: Workspace;
  private readonly seen: StoredTrail;
  private readonly tree: Tree;
  private readonly fromScratch: boolean;

  constructor(
    workspace: Workspace,
    seen: StoredTrail,
    options: { tree?: Tree; fromScratch?: boolean; named?: readonly ProviderConfig[] } = {},
  ) {
    this.workspace = workspace;
    this.seen = seen;
    this.tree = options.tree ?? workspace.tree;
    this.pins = new AnchorPins(seen.store);
    this.cache = once(() => new ReceiptCache(seen.store));
    this.fromScratch = options.fromScratch ?? false;
    this.receipts = once(() => receiptsIn(this.tree));
    this.named = options.named ?? [];
    this.known = knownProviders(seen.trail, this.pins.read().providers, this.named);
  }

  async read(known: KnownProvider, reach: Reach): Promise<Reading> {
    const reading = await (await this.open(known)).read(reach);
    this.cache().save();
    return reading;
  }

  open({ id, config }: KnownProvider): Promise<Provider> {
    const { store, trail } = this.seen;
    const receipts = (): StampFiles[] =>
      this.receipts().flatMap(({ statement, paths }) =>
        statement?.provider === id && statement.project === store.project ? { statement, paths } : [],
      );
    return openProvider(config, {
      env: withSafePath(this.workspace.env, [this.workspace.root]),
      folder: join(anchorFolder(store), id),
      keyring: trail.keyring,
      tree: this.tree,
      receipts,
      facts: this.cache(),
      fromScratch: this.fromScratch,
    });
  }
}

/** By when each segment provably existed, by its root. It asks no network, and passes over a receipt that fails. */
export async function provenTimes(workspace: Workspace, seen: StoredTrail): Promise<Map<string, ProvenTime>> {
  const providers = new Providers(workspace, seen);
  const anchors: Anchor[][] = [];
  for (const known of providers.known.filter(({ config }) => provesTime(config))) {
    anchors.push((await providers.read(known, 'offline')).anchors);
  }
  return timesFrom(seen.trail, providers.known, anchors.flat());
}
